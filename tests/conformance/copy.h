/* A copy that applies events strictly, and is compared with the suite's record. A zeroed one is empty. */
#ifndef ROWTAP_CONFORMANCE_COPY_H
#define ROWTAP_CONFORMANCE_COPY_H

#include "suite.h"

enum {
    COPY_MAX_ROWS = 2 * SAMPLE_ROWS,
    COPY_MAX_POSITIONS = 2000,
};

typedef struct copied_row {
    row_text key; /* the whole row, without one */
    row_text whole;
} copied_row;

typedef struct copied_table {
    size_t column_count; /* 0 before its schema */
    bool done;
    size_t row_count;
    copied_row rows[COPY_MAX_ROWS];
} copied_table;

typedef struct copy {
    copied_table tables[SAMPLE_COUNT];
    char transaction[2 * TEXT_SIZE]; /* the label of the open one */
    size_t position_count;
    uint64_t positions[COPY_MAX_POSITIONS]; /* hashes of those that came */
    size_t counts[ROWTAP_OP_CAUGHT_UP + 1]; /* of events, by op */
} copy;

void copy_add_row(copy *host, const rowtap_schema *schema, const rowtap_value *values);
void copy_apply(copy *host, const rowtap_batch *batch);

/* Asserts that the table holds exactly what the suite has written. */
void copy_check(const copy *host, sample table);

#endif
