/* What became of a table between two definitions, and whether the log shows all that it did to the rows. Where the
 * catalogue cannot prove that, the answer is ROWTAP_COPY_AGAIN. There is no I/O here. */
#ifndef ROWTAP_POSTGRES_CHANGE_H
#define ROWTAP_POSTGRES_CHANGE_H

#include "postgres/catalog/table.h"

/* Fails with ROWTAP_COPY_AGAIN. `what` follows the table's name, and may name a `column`. */
rowtap_status pg_change_refuse(const pg_table *table, const char *what, const char *column, rowtap_error **error);

/* `seen` is the later definition, or NULL for a table that is gone. */
rowtap_status pg_change_judge_name(const pg_table *known, const pg_table *seen, rowtap_error **error);
rowtap_status pg_change_judge_membership(const pg_table *known, const pg_table *seen, rowtap_error **error);

/* Partitions and rewrites. Unless `before_xid` is 0, a rewrite that may be later than it is left for another time,
 * since the log may yet show it to be a truncation. */
rowtap_status pg_change_judge_storage(const pg_table *known, const pg_table *seen, uint32_t before_xid,
                                      rowtap_error **error);

/* Gives the columns of a draft their fills and previous names. `seen` was described with fills, and is no older than
 * the draft. */
rowtap_status pg_change_annotate(const pg_table *known, const pg_table *seen, pg_table *draft, rowtap_error **error);

/* All of the above, once the log has reached `seen`. Sets *next, which the caller frees, or NULL if nothing changed. */
rowtap_status pg_change_apply(const pg_table *known, const pg_table *seen, pg_table **next, rowtap_error **error);

#endif
