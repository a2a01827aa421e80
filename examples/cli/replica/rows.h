/* Applying row events to a replica, strictly. */
#ifndef CLI_REPLICA_ROWS_H
#define CLI_REPLICA_ROWS_H

#include "replica/catalog.h"

#include <rowtap/batch.h>

/* Takes a read, insert, update or delete. Fails with ROWTAP_COPY_AGAIN if the row is not where it should be. */
rowtap_status rows_apply(catalog *tables, replica_table *table, const rowtap_event *event, rowtap_error **error);

/* Frees the table's statements. Call it before its layout changes, and before the catalog is freed. */
void rows_forget(replica_table *table);

#endif
