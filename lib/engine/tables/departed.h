/* Departed tables: those with rules whose rows are still on the server, but under a name that the capture does not
 * follow. The offset's head keeps them, so that the rules still hold if the rows come back. */
#ifndef ROWTAP_ENGINE_TABLES_DEPARTED_H
#define ROWTAP_ENGINE_TABLES_DEPARTED_H

#include <rowtap/driver.h>

#include "base/buffer.h"

/* A table as it was at the point `since`. */
typedef struct ancestor {
    const rowtap_schema *schema;
    rowtap_point since;
    const char *aliases;    /* may be NULL */
    rowtap_kinship kinship; /* with the table that the rules name */
} ancestor;

typedef struct departed_list {
    ancestor *tables;
    size_t count;
    size_t capacity;
    buffer bytes; /* which the aliases point into */
} departed_list;

/* `text` is a head's `departed`, and may be NULL. Call departed_free whatever this returns. */
rowtap_status departed_parse(const char *text, departed_list *out, rowtap_error **error);
void departed_free(departed_list *list);

/* Adds a table to such text. */
void departed_append(buffer *text, const ancestor *table);

#endif
