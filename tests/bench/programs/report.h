/* What a client of the benchmark counts, and the line of JSON in which it says so. See measure.py. */
#ifndef ROWTAP_TESTS_REPORT_H
#define ROWTAP_TESTS_REPORT_H

#include <stddef.h>
#include <stdint.h>

typedef struct tally {
    uint64_t rows;
    uint64_t id_sum;
    uint64_t checksum; /* of values or of output: it keeps the work from being optimized away */
    int64_t *delays_us;
    size_t delay_count;
} tally;

void tally_row(tally *totals, uint64_t id);

/* Notes how long ago a commit was, from its time in microseconds since 1970. Exits if memory runs out. */
void tally_commit(tally *totals, int64_t commit_time_us);

/* For the integers of the wire formats. */
uint64_t big_endian(const void *bytes, size_t size);
uint64_t little_endian(const void *bytes, size_t size);

/* Says that the client follows the log, so the writes may start. */
void report_ready(void);

/* Prints the tally, and frees what it holds. */
void report(tally *totals);

#endif
