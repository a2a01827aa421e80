/* What a change of definition does to the rows that a table already has. The log shows none of it, so a change is
 * followed only where every value provably stays as it was, and every added column holds one known value. */
#ifndef ROWTAP_MYSQL_SCHEMA_CARRY_H
#define ROWTAP_MYSQL_SCHEMA_CARRY_H

#include "mysql/schema/ddl.h"

typedef struct carry {
    catalog *server;
    const table_model *before;
    const table_model *after; /* each column's news say where it came from */
    /* The ALTER. It is NULL if a tool copied the rows, which it does with INSERT IGNORE; defaults are then as the
     * catalogue shows them. */
    const ddl_event *event;
    bool transcoded;
} carry;

/* Fails with ROWTAP_COPY_AGAIN unless the rows and the columns that stay keep their values. */
rowtap_status carry_check(const carry *change, rowtap_error **error);

/* The value of an added column in those rows, with its bytes in `storage`. Fails with ROWTAP_COPY_AGAIN if the rows do
 * not all hold one value that the definition gives. */
rowtap_status carry_fill(const carry *change, size_t column, buffer *storage, rowtap_value *value,
                         rowtap_error **error);

#endif
