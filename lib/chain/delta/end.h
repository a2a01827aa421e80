/* Where the delta log ends. After each fsync the writer rewrites the file `mark`, which it keeps locked, and readers go
 * no further than that says. The mark itself is not synced, and a killed writer leaves whole commits after it. So where
 * no writer holds it, readers look for the end as recovery does, and sync what they find before they use it. */
#ifndef ROWTAP_CHAIN_DELTA_END_H
#define ROWTAP_CHAIN_DELTA_END_H

#include "chain/delta/files.h"

#define DELTA_MARK_NAME "mark"

/* `floor` is 0 unless commits that readers could see were lost: then no event may be given a position below it. A mark
 * that cannot be read is all zero. */
rowtap_status delta_mark_read(const chain_file *from, delta_mark *out, uint64_t *floor, rowtap_error **error);
rowtap_status delta_mark_write(chain_writer *writer, const delta_mark *mark, uint64_t floor, rowtap_error **error);

/* The last whole commit, given that all up to `durable` was synced. What follows it is a torn tail if it lies in the
 * last file, and either after `durable` or in a block that the file's end cuts. Any other fault is a failure. */
rowtap_status delta_find_last_commit(const chain_store *store, const delta_mark *durable, delta_mark *out,
                                     rowtap_error **error);

/* Moves *end, which is zero or an earlier result, on to the newest durable commit. With `look_further`, it does so as
 * if there were no writer. */
rowtap_status delta_follow_end(const chain_store *store, bool look_further, delta_mark *end, rowtap_error **error);

#endif
