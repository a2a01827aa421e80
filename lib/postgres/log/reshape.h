/* A table's definition at a row whose shape is not the known one. */
#ifndef ROWTAP_POSTGRES_RESHAPE_H
#define ROWTAP_POSTGRES_RESHAPE_H

#include "postgres/log/relation.h"
#include "postgres/log/watch.h"

/* The table was polled after the row's transaction became visible. With `backdated`, the row is older than the known
 * definition. The caller frees *out. */
rowtap_status pg_reshape(pg_watch *watch, pg_relation *relation, uint32_t xid, bool backdated, pg_table **out,
                         rowtap_error **error);

#endif
