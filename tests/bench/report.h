/* The one line that each benchmark client prints, from which snapshot.py checks that every row arrived. */
#ifndef ROWTAP_TESTS_REPORT_H
#define ROWTAP_TESTS_REPORT_H

#include <stdint.h>

typedef struct tally {
    uint64_t rows;
    uint64_t id_sum;
    uint64_t bytes; /* of values or of output: it keeps the work from being optimized away */
} tally;

/* Prints the tally and the process's peak resident memory in KiB. */
void report(const tally *totals);

#endif
