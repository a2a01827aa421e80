/* A capture's statistics. They outlast reconnects, and every function is safe from any thread. */
#ifndef ROWTAP_RUNTIME_PROGRESS_H
#define ROWTAP_RUNTIME_PROGRESS_H

#include <rowtap/capture.h>
#include <rowtap/driver.h>

#include "base/byte_set.h"
#include "base/thread.h"

#include <stdatomic.h>

typedef struct progress {
    monitor lock;
    byte_set names; /* of every table that was ever captured; `records` is in the same order */
    rowtap_table_stats *records;
    size_t record_capacity;
    size_t *tables; /* the record of each table that is captured now */
    size_t table_count;
    /* The lag. Times are by the wall clock, in microseconds. */
    rowtap_point position;
    rowtap_log_extent extent;
    int64_t measured_us; /* when `extent` was asked for; 0 before that */
    int64_t current_us;  /* the latest moment whose commits have all been delivered */
    int64_t delay_us;    /* of the last transaction since `measured_us` */
    uint64_t replay_pauses;
    atomic_uint_least64_t chunk_retries;
    atomic_uint_least64_t reconnects;
    atomic_uint_least64_t order_mismatches;
} progress;

/* Starts from a zeroed struct. Call progress_close only if this succeeds. */
rowtap_status progress_open(progress *stats, rowtap_error **error);
void progress_close(progress *stats);

/* Numbers the tables as `offset` does from now on. */
rowtap_status progress_set_tables(progress *stats, const rowtap_offset *offset, rowtap_error **error);

void progress_set_estimate(progress *stats, size_t table, uint64_t rows);
void progress_set_extent(progress *stats, const rowtap_log_extent *extent, int64_t measured_us);
void progress_count(progress *stats, const rowtap_batch *batch);

void progress_get(progress *stats, rowtap_stats *out);
bool progress_get_table(progress *stats, size_t table, rowtap_table_stats *out);

#endif
