/* One table's snapshot branch. A group's anchor is the newest file that holds it, or that shows it to have been empty.
 * The table's rows at a position are those of its anchors, overlaid in order with the delta log from the oldest on. */
#ifndef ROWTAP_CHAIN_SNAPSHOT_BRANCH_H
#define ROWTAP_CHAIN_SNAPSHOT_BRANCH_H

#include "chain/delta/catalog.h"
#include "chain/snapshot/file.h"

typedef struct branch {
    snapshot *parts; /* by position, and then by serial */
    size_t count;
    size_t capacity;
    /* Set by branch_find_anchors. */
    bool *is_anchor;
    uint64_t floor;  /* the delta log is needed from here */
    bool is_covered; /* every group has an anchor */
} branch;

/* Call branch_free whatever this returns. */
rowtap_status branch_list(const chain_store *store, size_t table, branch *out, rowtap_error **error);
void branch_free(branch *files);

/* `table` is the catalogue's entry at `position`. */
void branch_find_anchors(branch *files, const chain_table *table, uint64_t position);

/* The newest anchor, or NULL. */
const snapshot *branch_newest_anchor(const branch *files);

/* Whether the snapshot of `period` exists, in one file or in several. It looks at those up to *position, where that
 * period ends, and if so sets it to the snapshot's own. */
bool branch_has_period(branch *files, const char *period, uint64_t *position);

/* Whether a later file of the same period holds this group, or for NULL all that this one does. */
bool branch_is_overwritten(const branch *files, size_t index, const char *label);

/* Takes the lock that compactions and expiries share, and waits for it. The caller closes *lock. */
rowtap_status branch_lock(const chain_store *store, file *lock, rowtap_error **error);

#endif
