/* The chain store, in librowtap-chain: a directory that one capture writes, and any number of processes read as a
 * source. docs/chain.md is its manual, and docs/chain-format.md gives its bytes. */
#ifndef ROWTAP_CHAIN_H
#define ROWTAP_CHAIN_H

#include <rowtap/batch.h>
#include <rowtap/config.h>

ROWTAP_BEGIN_DECLS

/* The writer of a store. Made only by the library, so it may grow at its end. Read-only. */
typedef struct rowtap_chain {
    const rowtap_offset *offset; /* of the last commit, or NULL in a new store; it lives until the next append */
} rowtap_chain;

/* Opens the store in `directory`, which is made if it is missing (its parent is not), recovers it, and locks it against
 * other writers. `config` is the capture's, whose delta.* options apply. The caller closes *out. Fails with
 * ROWTAP_BAD_USAGE if it is open elsewhere, and with ROWTAP_BAD_OFFSET if it is damaged or too new. */
ROWTAP_API rowtap_status rowtap_chain_open(const char *directory, const rowtap_config *config, rowtap_chain **out,
                                           rowtap_error **error);

/* Writes the capture's next batch and its offset as one commit, without waiting for the disk. `period` is NULL to
 * follow the delta.period option, or a label of 1 to 64 characters of [A-Za-z0-9._:-] that does not start with a dot
 * or sort before the last. A wrong argument changes nothing; after any other failure, only sync and close are left. */
ROWTAP_API rowtap_status rowtap_chain_append(rowtap_chain *chain, const rowtap_batch *batch, const char *period,
                                             rowtap_error **error);

/* Makes every commit so far durable, and shows it to readers. Any threads may call it at once, also during an append,
 * and then share one fsync. Unless `durable` is NULL, sets it to the offset to acknowledge, which the caller frees, or
 * to NULL if there is none. A failure is final. */
ROWTAP_API rowtap_status rowtap_chain_sync(rowtap_chain *chain, rowtap_offset **durable, rowtap_error **error);

/* Counts are since the writer was opened. */
typedef struct rowtap_chain_stats {
    size_t size;
    uint64_t commits;
    uint64_t events;
    uint64_t records; /* each holds one table's changes, or a run of its read rows */
    uint64_t cells;
    uint64_t bytes; /* as stored */
    uint64_t files; /* that were begun */
    uint64_t append_us;
    uint64_t sync_requests;
    uint64_t syncs; /* the fsyncs that served those */
    uint64_t sync_us;
    uint64_t longest_sync_us;
} rowtap_chain_stats;

/* Fills a struct whose `size` the caller has set. Any thread may call it. */
ROWTAP_API void rowtap_chain_measure(rowtap_chain *chain, rowtap_chain_stats *stats);

/* Ends the last file and lets go of the store. A commit that was not synced may be kept or not. */
ROWTAP_API void rowtap_chain_close(rowtap_chain *chain);

ROWTAP_END_DECLS
#endif
