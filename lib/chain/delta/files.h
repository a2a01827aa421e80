/* The files of the delta log. Each holds one period, begins between two transactions, and opens with all that is needed
 * to read it, so the oldest may be deleted at any time. */
#ifndef ROWTAP_CHAIN_DELTA_FILES_H
#define ROWTAP_CHAIN_DELTA_FILES_H

#include "chain/delta/store.h"

/* The end of a commit. All zero before the first. */
typedef struct delta_mark {
    uint64_t file; /* its number */
    uint64_t size; /* of that file, up to here */
    uint64_t commit;
    uint64_t position;
    uint64_t settled; /* the last position up to here that lies between transactions */
} delta_mark;

/* The newest commit that is durable, and that recovery therefore keeps. It costs a few system calls. */
rowtap_status delta_find_end(const chain_store *store, delta_mark *out, rowtap_error **error);

typedef struct delta_file {
    uint64_t number;
    char period[CHAIN_PERIOD_SIZE];
    uint64_t position; /* where it begins; the rest of it is the next file's beginning, or the end of the log */
    uint64_t end_position;
    uint64_t commit; /* the last before it: a commit that is split between files counts in the later */
    uint64_t end_commit;
    int64_t created_us;
    uint64_t bytes;
} delta_file;

/* The files that hold the log up to `end`, oldest first, with none missing between. The caller frees *out with
 * memory_free. */
rowtap_status delta_list(const chain_store *store, const delta_mark *end, delta_file **out, size_t *count,
                         rowtap_error **error);

/* Deletes the files before the one numbered `first_kept`, oldest first, and never the one that the log ends in. */
rowtap_status delta_expire(const chain_store *store, uint64_t first_kept, rowtap_error **error);

/* Opens a file, as for pages that a cursor passed. Fails with ROWTAP_HISTORY_LOST if it has expired. */
rowtap_status delta_file_open(const chain_store *store, uint64_t number, chain_file **out, rowtap_error **error);

#endif
