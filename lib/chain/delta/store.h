/* A store's directory:
 *   store        its identity, written once
 *   writer.lock  held by the one writer
 *   mark         how far the delta log is durable
 *   delta/       the log's files, numbered from 1
 *   snapshot/    the snapshot branch
 *
 * A position is the number of events before a place in the delta log. Readers take no lock and write nothing. */
#ifndef ROWTAP_CHAIN_DELTA_STORE_H
#define ROWTAP_CHAIN_DELTA_STORE_H

#include "chain/format/block.h"

enum {
    CHAIN_IDENTITY_SIZE = 33,
    CHAIN_PERIOD_SIZE = 65,
    CHAIN_DRIVER_SIZE = 65,
};

/* Immutable, so any thread may use it. */
typedef struct chain_store {
    folder root;
    char identity[CHAIN_IDENTITY_SIZE]; /* random, in hexadecimal */
    char driver[CHAIN_DRIVER_SIZE];     /* of the source that it was made for */
} chain_store;

/* The caller closes *out. Fails with ROWTAP_BAD_USAGE if `directory` holds no store. */
rowtap_status chain_store_open(const char *directory, chain_store **out, rowtap_error **error);

/* The same for the writer: takes `lock`, which the caller closes, and makes what is missing. */
rowtap_status chain_store_claim(const char *directory, const char *driver, file *lock, chain_store **out,
                                rowtap_error **error);
void chain_store_close(chain_store *store);

/* Whether `label` may name a period: it is then safe as a file's name. Periods are ordered by strcmp. */
bool chain_period_is_valid(const char *label);

#endif
