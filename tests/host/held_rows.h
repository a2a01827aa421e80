/* Copies of a read's rows, kept while the read itself is already over. */
#ifndef ROWTAP_TESTS_HELD_ROWS_H
#define ROWTAP_TESTS_HELD_ROWS_H

#include <rowtap/schema.h>

/* Zeroed, it is empty. */
typedef struct held_rows {
    struct held_row *first;
    struct held_row *last;
    struct held_row *taken;
} held_rows;

/* Returns false if there is no memory. */
bool held_rows_add(held_rows *rows, const rowtap_schema *schema, const rowtap_value *values);

/* The oldest row not yet taken, which lives until the next call; NULL after the last. */
const rowtap_value *held_rows_take(held_rows *rows);

void held_rows_clear(held_rows *rows);

#endif
