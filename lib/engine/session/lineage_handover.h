/* Keeps the rules with their rows while a session runs: a new copy gets its aliases, and a table that is dropped or
 * replaced leaves its own behind as a departed table. All but the last function run on the thread that reads the log,
 * between transactions and without the lock. */
#ifndef ROWTAP_ENGINE_SESSION_LINEAGE_HANDOVER_H
#define ROWTAP_ENGINE_SESSION_LINEAGE_HANDOVER_H

#include "engine/session/session.h"

/* Both texts go into the offset together with the drop or the new copy. The caller frees them. */
typedef struct handover {
    const char *aliases;
    const char *departed;
} handover;

void handover_free(handover *texts);

/* Before a stale table is dropped, or copied again with `schema`. With no `copy`, it only traces the departed tables.
 * Returns STATUS_NOT_NOW, or fails with ROWTAP_TABLE_CHANGED, for "not now". */
rowtap_status lineage_hand_over(session *run, const new_copy *copy, const rowtap_schema *schema, handover *out,
                                rowtap_error **error);

/* Traces the departed tables once in each file of the log, since the server purges the older files. */
rowtap_status lineage_keep_track(session *run, rowtap_error **error);

/* With the lock held. Whether DDL could put hidden data where this table's reads would deliver it, and leave the
 * definition that they check as it is: by swapping two of its columns, or its name with a table that has other rules.
 */
bool lineage_may_read_hidden_data(session *run, size_t table);

#endif
