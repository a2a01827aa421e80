/* The rig's source and its strict host. */
#include "support/rig.h"

#include "support/suite.h"
#include "support/values.h"
#include "support/writes.h"

#include <stdlib.h>

enum {
    PATIENCE_MS = 120000
};

static const char *const names[RIG_TABLES] = {"test.t0", "test.t1", "test.t2", "test.t3"};

static void count_warning(void *test, rowtap_severity severity, const char *message)
{
    (void)message;
    atomic_fetch_add(&((rig *)test)->warnings, severity == ROWTAP_SEVERITY_WARNING);
}

void rig_set_comparator(rig *test, const rowtap_comparator *comparator)
{
    rowtap_hooks hooks = {.size = sizeof hooks, .context = test, .log = count_warning, .comparator = comparator};
    rowtap_config_set_hooks(test->config, &hooks);
}

rig *rig_new(void (*adapt)(rowtap_driver *driver))
{
    rig *test = calloc(1, sizeof *test);
    ck_assert_ptr_nonnull(test);
    test->text = "text";
    assert_ok(rowtap_memory_new("db", &test->database, &test_error));
    test->driver = *rowtap_memory_driver(test->database);
    if (adapt)
        adapt(&test->driver);
    assert_ok(rowtap_config_new(&test->driver, &test->config, &test_error));
    rig_set_comparator(test, NULL);
    rig_set(test, "tables", "test.*");
    rig_set(test, "chunk.rows", "10");
    rig_create_table(test, 0);
    return test;
}

void rig_free(rig *test)
{
    rig_close(test);
    rowtap_offset_free(test->offset);
    rowtap_config_free(test->config);
    rowtap_memory_free(test->database);
    free(test);
}

void rig_set(rig *test, const char *key, const char *value)
{
    assert_ok(rowtap_config_set(test->config, key, value, &test_error));
}

void rig_create_table(rig *test, size_t table)
{
    static const rowtap_type types[] = {ROWTAP_TYPE_INT64, ROWTAP_TYPE_INT64, ROWTAP_TYPE_TEXT};
    rowtap_schema *schema = schema_of(strchr(names[table], '.') + 1, types, COUNT_OF(types), 1);
    assert_ok(rowtap_memory_create_table(test->database, schema, NULL, &test_error));
    rowtap_schema_free(schema);
}

void rig_write(rig *test, size_t table, int64_t from, int64_t to, int64_t number)
{
    write_list writes = {0};
    for (int64_t key = from; key < to; key++) {
        int64_t *stored = &test->tables[table].source[key];
        rowtap_value row[] = {{.integer = key}, {.integer = number}, bytes_value(ROWTAP_TYPE_TEXT, test->text)};
        rowtap_op op = !number ? ROWTAP_OP_DELETE : *stored ? ROWTAP_OP_UPDATE : ROWTAP_OP_INSERT;
        if (*stored || number)
            writes_add_row(&writes, op, names[table], row, COUNT_OF(row));
        *stored = number;
    }
    uint64_t position = 0;
    assert_ok(writes_commit(&writes, test->database, &position, &test_error));
    test->position = position;
}

void rig_close(rig *test)
{
    rowtap_capture_close(test->capture);
    test->capture = NULL;
}

void rig_open(rig *test)
{
    rig_close(test);
    assert_ok(rowtap_capture_open(test->config, test->offset, &test->capture, &test_error));
}

static void apply_row(rig_table *table, const rowtap_event *event)
{
    int64_t key = rowtap_row_value(event->after.block ? event->after : event->before, 0).integer;
    bool adds = event->op == ROWTAP_OP_READ || event->op == ROWTAP_OP_INSERT;
    if (!table->has_schema || adds == (table->copy[key] != 0))
        ck_abort_msg("op %d does not fit key %lld", event->op, (long long)key);
    table->copy[key] = event->after.block ? rowtap_row_value(event->after, 1).integer : 0;
}

static void apply(rig *test, const rowtap_event *event)
{
    test->events[event->op]++;
    if (event->op == ROWTAP_OP_BEGIN || event->op == ROWTAP_OP_COMMIT) {
        ck_assert(test->in_transaction == (event->op == ROWTAP_OP_COMMIT));
        test->in_transaction = !test->in_transaction;
    }
    test->in_transaction &= event->op != ROWTAP_OP_HISTORY_LOST;
    if (!event->schema)
        return;
    rig_table *table = &test->tables[rowtap_schema_table(event->schema)->local_name[1] - '0'];
    table->events[event->op]++;
    table->has_schema |= event->op == ROWTAP_OP_SCHEMA;
    if (event->op == ROWTAP_OP_SCHEMA) {
        table->columns = rowtap_schema_table(event->schema)->column_count;
        table->rows_at_schema = 0;
        for (size_t key = 0; key < RIG_KEYS; key++)
            table->rows_at_schema += table->copy[key] != 0;
    }
    if (event->after.block && table->columns != rowtap_schema_table(event->schema)->column_count)
        ck_abort_msg("a row does not have the last schema's columns");
    if (event->op == ROWTAP_OP_TRUNCATE)
        memset(table->copy, 0, sizeof table->copy);
    if (event->before.block || event->after.block)
        apply_row(table, event);
}

rowtap_status rig_poll(rig *test, int timeout_ms)
{
    rowtap_batch *batch = NULL;
    rowtap_status status = rowtap_capture_poll(test->capture, timeout_ms, &batch, &test_error);
    if (status != ROWTAP_OK)
        return status;
    rowtap_event event = {.size = sizeof event};
    for (size_t i = 0; rowtap_batch_event(batch, i, &event); i++)
        apply(test, &event);
    rowtap_offset_free(test->offset);
    test->offset = rowtap_offset_retain(rowtap_batch_offset(batch));
    rowtap_batch_free(batch);
    return rowtap_capture_ack(test->capture, test->offset, &test_error);
}

void rig_await(rig *test, const size_t *count, size_t wanted)
{
    while (*count < wanted)
        assert_ok(rig_poll(test, PATIENCE_MS));
}

rowtap_status rig_drain(rig *test)
{
    rowtap_status status = ROWTAP_OK;
    while (status == ROWTAP_OK)
        status = rig_poll(test, PATIENCE_MS);
    return status;
}

bool rig_matches(const rig *test, size_t table)
{
    for (int64_t key = 0; key < RIG_KEYS; key++) {
        int64_t number = test->tables[table].source[key];
        if (test->tables[table].copy[key] != (!test->selects || test->selects(key, number) ? number : 0))
            return false;
    }
    return true;
}

void rig_await_match(rig *test, size_t table)
{
    while (!rig_matches(test, table))
        assert_ok(rig_poll(test, PATIENCE_MS));
}
