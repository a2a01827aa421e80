/* Which columns a row from the log has. The log names them but does not number them, and its shape may lie anywhere
 * between the known definition and today's, so a renamed column must be told from one that was dropped and another
 * added. There is no I/O here. */
#ifndef ROWTAP_POSTGRES_ALIGN_H
#define ROWTAP_POSTGRES_ALIGN_H

#include "postgres/catalog/table.h"
#include "postgres/decode/pgoutput.h"

typedef struct pg_alignment {
    const pg_table *known; /* no later than the row; NULL if there is no such definition */
    const pg_table *seen;  /* no earlier than the row */
    uint32_t xid;          /* the row's transaction */
    pg_wire_column *columns;
    size_t count;
} pg_alignment;

/* Puts the columns of a partition, which has an order of its own, in that of its table. */
void pg_align_sort(const pg_alignment *given, uint32_t *numbers);

/* Sets numbers[i] to the attnum of column i. Returns ROWTAP_END if no history, or more than one, explains them. */
rowtap_status pg_align(const pg_alignment *given, uint32_t *numbers, rowtap_error **error);

#endif
