/* A capture on the in-memory driver, with a host that applies its events strictly. Tables are test.t0, test.t1 and so
 * on, with an integer key below RIG_KEYS, a positive number and a text. */
#ifndef ROWTAP_TESTS_RIG_H
#define ROWTAP_TESTS_RIG_H

#include <rowtap/memory.h>
#include <rowtap/rowtap.h>

#include <stdatomic.h>

enum {
    RIG_TABLES = 4,
    RIG_KEYS = 4096,
    RIG_OPS = 32,
};

typedef struct rig_table {
    int64_t source[RIG_KEYS]; /* each key's number, or 0 for no row */
    int64_t copy[RIG_KEYS];
    bool has_schema;
    size_t columns;         /* in the last schema event */
    size_t rows_at_schema;  /* in the copy when that came */
    size_t events[RIG_OPS]; /* by op */
} rig_table;

typedef struct rig {
    rowtap_memory *database;
    _Atomic uint64_t position; /* after the last rig_write */
    rowtap_driver driver;      /* a copy, so that a test may replace a function before rig_open */
    rowtap_config *config;
    rowtap_capture *capture;
    rowtap_offset *offset; /* of the last batch that was applied */
    const char *text;      /* for the rows that are written */
    rig_table tables[RIG_TABLES];
    size_t events[RIG_OPS]; /* by op */
    bool in_transaction;
    bool (*selects)(int64_t key, int64_t number); /* the rows that the copy should have; NULL for all */
    atomic_size_t warnings;
} rig;

/* Starts with one empty table, captured by `test.*` in chunks of 10. `adapt` may change the driver, or be NULL. */
rig *rig_new(void (*adapt)(rowtap_driver *driver));
void rig_free(rig *test);

void rig_set(rig *test, const char *key, const char *value);
void rig_set_comparator(rig *test, const rowtap_comparator *comparator);
void rig_create_table(rig *test, size_t table);

/* In one transaction, gives keys `from` up to `to` this number; 0 deletes them. */
void rig_write(rig *test, size_t table, int64_t from, int64_t to, int64_t number);

/* Opens the capture from `offset`, closing any that is open. */
void rig_open(rig *test);
void rig_close(rig *test);

/* Polls once, and applies and acknowledges the batch if there is one. A failure leaves its error in test_error. */
rowtap_status rig_poll(rig *test, int timeout_ms);

/* Polls until the count has reached `wanted`, or until a poll returns something else than a batch. */
void rig_await(rig *test, const size_t *count, size_t wanted);
rowtap_status rig_drain(rig *test);

/* Polls until the copy of the table equals its source. */
void rig_await_match(rig *test, size_t table);
bool rig_matches(const rig *test, size_t table);

#endif
