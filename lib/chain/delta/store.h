/* A chain store is a directory with an append-only log of a capture's events (the delta log), and snapshots of its
 * tables that compaction makes from that log:
 *   store        its identity, and the version of the format that it needs
 *   writer.lock  held by the one writer
 *   mark         how far the delta log is durable
 *   delta/       the log's files, numbered from 1
 *   snapshot/    the snapshot files, in one folder for each table
 *
 * A position is the number of events before a point in the delta log. A period is a label such as 2026-03-01, by
 * which both the log and the snapshots are partitioned. Readers never block the writer, and write nothing. */
#ifndef ROWTAP_CHAIN_DELTA_STORE_H
#define ROWTAP_CHAIN_DELTA_STORE_H

#include <rowtap/config.h>

#include "chain/delta/period.h"
#include "chain/format/block.h"

enum {
    CHAIN_IDENTITY_SIZE = 33,
    CHAIN_DRIVER_SIZE = 65,
};

/* Only its writer ever changes it, so any thread of a reader may use it. */
typedef struct chain_store {
    folder root;
    char identity[CHAIN_IDENTITY_SIZE]; /* random, in hexadecimal */
    char driver[CHAIN_DRIVER_SIZE];     /* of the source that it was made for */
    chain_version version;              /* the oldest that can read all of it */
} chain_store;

/* The caller closes *out. Fails with ROWTAP_BAD_USAGE if `directory` holds no store. */
rowtap_status chain_store_open(const char *directory, chain_store **out, rowtap_error **error);

/* Opens the store that the `source` option names. The caller closes *out. */
rowtap_status chain_store_open_source(const rowtap_config *config, chain_store **out, rowtap_error **error);

/* Opens the store for its one writer: takes `lock`, which the caller closes, and creates what is missing. */
rowtap_status chain_store_claim(const char *directory, const char *driver, file *lock, chain_store **out,
                                rowtap_error **error);

/* For the writer: durably marks the store as one that only readers of this version may open. */
rowtap_status chain_store_upgrade(chain_store *store, chain_version version, rowtap_error **error);
void chain_store_close(chain_store *store);

/* Removes a store that has had no append, and its directory. The caller is its writer. */
void chain_store_unmake(const char *path);

#endif
