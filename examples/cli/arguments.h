/* The command line, split into its parts. Whether the values make sense is for their users to say. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "fail.h"

typedef enum argument {
    ARGUMENT_FROM,
    ARGUMENT_FILE,
    ARGUMENT_SOURCE,
    ARGUMENT_TABLE,
    ARGUMENT_OPTION,
    ARGUMENT_STATE,
    ARGUMENT_TO,
    ARGUMENT_FORMAT,
    ARGUMENT_UNTIL,
    ARGUMENT_KINDS,
} argument;

/* A member of a set of arguments. */
#define WITH(name) (1U << ARGUMENT_##name)

typedef struct given_argument {
    argument kind;
    char *value;
} given_argument;

typedef struct arguments {
    given_argument *list; /* in the order given */
    size_t count;
} arguments;

/* Reads `words`, which end with NULL, and masks the passwords in them, so that ps does not show those. `allowed` and
 * `required` are sets. The caller frees *out, also on failure. */
rowtap_status arguments_parse(char **words, unsigned allowed, unsigned required, arguments *out, rowtap_error **error);
void arguments_free(arguments *given);

/* The first value of this kind, or NULL. */
const char *arguments_get(const arguments *given, argument kind);

#endif
