/* Which tables the patterns choose. */
#ifndef ROWTAP_RUNTIME_CHOICE_H
#define ROWTAP_RUNTIME_CHOICE_H

#include "chunk/splitter.h"

/* The tables kept from an offset come first, in its order; then the new ones, by name. It owns names and schemas. */
typedef struct table_choice {
    rowtap_chosen_table *tables;
    size_t count;
    size_t capacity;
    size_t kept_count;
    size_t *origins; /* each kept table's index in the offset */
} table_choice;

/* Checks the `tables` and `copy_again` options, with no server. */
rowtap_status choice_check_options(const rowtap_config *config, rowtap_error **error);

/* A table of `offset`, which may be NULL, stays chosen while a pattern matches its name, even if the server no longer
 * lists it: the log has yet to say what became of it. One that matches `copy_again` counts as new. Fails if a pattern
 * matches nothing. Call choice_free whatever this returns. */
rowtap_status choice_make(driver_link link, const char *patterns, const char *copy_again, const rowtap_offset *offset,
                          table_choice *choice, rowtap_error **error);
void choice_free(table_choice *choice);

#endif
