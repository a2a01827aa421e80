/* What the suite's files share: the source under test, and the suite's own record of what it holds. */
#ifndef ROWTAP_CONFORMANCE_SUITE_H
#define ROWTAP_CONFORMANCE_SUITE_H

#include "conformance.h"

enum {
    SAMPLE_ROWS = 32, /* rows are numbered from 0, and the number decides the key */
    TEXT_SIZE = 64,
    WAIT_MS = 60000, /* for what must come */
};

#define ONLY(table) (1U << (table))
#define EVERY_TABLE (ONLY(SAMPLE_COUNT) - 1)

/* suite.c */

extern const fixture *tested;
extern fixture_source source;

/* Options for those of the tables that the fixture has. The caller frees the result. */
rowtap_config *config_for(unsigned tables);

/* Registers a test once for each table that the fixture has, below `end`, as the loop index. */
void add_for_tables(TCase *tests, const TTest *test, sample end);

/* Repeats a call for as long as the driver answers "not now". */
#define PATIENTLY(status, call)                                                                                        \
    for (int tries = 0; ((status) = (call)) == ROWTAP_TIMEOUT && tries < WAIT_MS / 10; tries++)                        \
    pause_ms(10)

void pause_ms(int milliseconds);

/* samples.c */

/* The truth: each row's amount, or 0 if it is absent. Every write goes through the functions below. */
extern int64_t amounts[SAMPLE_COUNT][SAMPLE_ROWS];

void samples_reset(void);

/* Fills one value for each column, and returns how many. */
size_t sample_row(sample table, int number, int64_t amount, rowtap_value values[SAMPLE_MAX_COLUMNS]);

/* Values as one text, so that they can be compared and shown. */
typedef struct row_text {
    char text[TEXT_SIZE];
} row_text;

row_text text_of_values(const rowtap_schema *schema, const rowtap_value *values, size_t count);
row_text text_of_sample(sample table, int number);
sample sample_of(const rowtap_schema *schema);

/* Moves row `from` to `to` with a new amount; NO_ROW on either side makes that an insert or a delete. */
enum {
    NO_ROW = -1
};
void change_row(int session, sample table, int from, int to);
void change_at_random(int session, unsigned tables);
void fill_table(sample table, int step);
void truncate_table(sample table);
void add_column(sample table);

/* Each of these registers its tests. */
void add_read_tests(TCase *tests);
void add_log_tests(TCase *tests);
void add_watermark_tests(TCase *tests);
void add_capture_tests(TCase *tests);
void add_replay_tests(TCase *tests);

#endif
