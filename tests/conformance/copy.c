/* The strict oracle: no key is inserted twice, none that is absent is changed, and no position comes again. */
#include "copy.h"

#include <stdio.h>
#include <string.h>

static copied_row row_of_values(const rowtap_schema *schema, const rowtap_value *values)
{
    const rowtap_table *table = rowtap_schema_table(schema);
    return (copied_row){text_of_values(schema, values, table->key_count ? table->key_count : table->column_count),
                        text_of_values(schema, values, table->column_count)};
}

static void values_of(const rowtap_schema *schema, rowtap_row row, rowtap_value values[SAMPLE_MAX_COLUMNS])
{
    ck_assert_ptr_nonnull(row.block);
    for (size_t i = 0; i < SAMPLE_MAX_COLUMNS; i++)
        values[i] = rowtap_schema_column(schema, i) ? rowtap_row_value(row, i) : (rowtap_value){0};
}

static copied_row *find(copied_table *table, const copied_row *wanted)
{
    for (size_t i = 0; i < table->row_count; i++) {
        if (strcmp(table->rows[i].key.text, wanted->key.text) == 0)
            return &table->rows[i];
    }
    return NULL;
}

void copy_add_row(copy *host, const rowtap_schema *schema, const rowtap_value *values)
{
    copied_table *table = &host->tables[sample_of(schema)];
    copied_row row = row_of_values(schema, values);
    ck_assert_msg(rowtap_schema_table(schema)->key_count == 0 || !find(table, &row), "%s came twice", row.key.text);
    ck_assert_uint_lt(table->row_count, COPY_MAX_ROWS);
    table->rows[table->row_count++] = row;
}

static void apply_row(copy *host, const rowtap_event *event)
{
    copied_table *table = &host->tables[sample_of(event->schema)];
    rowtap_value values[SAMPLE_MAX_COLUMNS];
    if (event->op == ROWTAP_OP_UPDATE || event->op == ROWTAP_OP_DELETE) {
        values_of(event->schema, event->before.block ? event->before : event->after, values);
        copied_row old = row_of_values(event->schema, values);
        copied_row *held = find(table, &old);
        ck_assert_msg(held != NULL, "%s was changed, but never came", old.key.text);
        if (event->before.block && !event->before_is_key)
            ck_assert_str_eq(old.whole.text, held->whole.text);
        *held = table->rows[--table->row_count];
    }
    if (event->op != ROWTAP_OP_DELETE) {
        values_of(event->schema, event->after, values);
        copy_add_row(host, event->schema, values);
    }
}

static void apply_schema(copied_table *table, const rowtap_schema *schema)
{
    size_t count = rowtap_schema_table(schema)->column_count;
    if (table->column_count) {
        ck_assert_uint_eq(count, table->column_count + 1);
        const rowtap_value *fill = rowtap_schema_column(schema, count - 1)->fill;
        ck_assert_msg(fill && fill->state == ROWTAP_VALUE_PRESENT, "the added column has no fill");
        row_text added = text_of_values(NULL, fill, 1);
        for (copied_row *row = table->rows; row < table->rows + table->row_count; row++) {
            size_t size = strlen(row->whole.text);
            (void)snprintf(row->whole.text + size, TEXT_SIZE - size, "%s", added.text);
            if (rowtap_schema_table(schema)->key_count == 0)
                row->key = row->whole;
        }
    }
    table->column_count = count;
}

static void apply_to_table(copy *host, const rowtap_event *event)
{
    copied_table *table = &host->tables[sample_of(event->schema)];
    if (event->op == ROWTAP_OP_SCHEMA) {
        apply_schema(table, event->schema);
        return;
    }
    ck_assert_uint_eq(table->column_count, rowtap_schema_table(event->schema)->column_count);
    if (event->op == ROWTAP_OP_READ || event->op == ROWTAP_OP_SNAPSHOT_DONE)
        ck_assert_msg(!table->done && !host->transaction[0], "a read or snapshot-done is out of place");
    if (event->op == ROWTAP_OP_SNAPSHOT_DONE)
        table->done = true;
    else if (event->op == ROWTAP_OP_TRUNCATE)
        table->row_count = 0;
    else
        apply_row(host, event);
}

static void apply_position(copy *host, const rowtap_event *event)
{
    ck_assert_str_eq(host->transaction, event->op == ROWTAP_OP_BEGIN ? "" : event->transaction);
    (void)snprintf(host->transaction, sizeof host->transaction, "%s",
                   event->op == ROWTAP_OP_COMMIT ? "" : event->transaction);
    if (event->op == ROWTAP_OP_COMMIT)
        return;

    uint64_t hash = event->ordinal * UINT64_C(0x9e3779b97f4a7c15);
    for (const char *at = event->transaction; *at; at++)
        hash = (hash ^ (unsigned char)*at) * UINT64_C(0x100000001b3);
    bool repeats = false;
    for (size_t i = 0; i < host->position_count; i++)
        repeats |= host->positions[i] == hash;
    ck_assert_msg(!repeats, "a position of %s came twice", event->transaction);
    ck_assert_uint_lt(host->position_count, COPY_MAX_POSITIONS);
    host->positions[host->position_count++] = hash;
}

void copy_apply(copy *host, const rowtap_batch *batch)
{
    rowtap_event event = {.size = sizeof event};
    for (size_t i = 0; rowtap_batch_event(batch, i, &event); i++) {
        if (event.op > ROWTAP_OP_CAUGHT_UP)
            continue;
        host->counts[event.op]++;
        if (event.transaction)
            apply_position(host, &event);
        if (event.schema)
            apply_to_table(host, &event);
    }
}

void copy_check(const copy *host, sample table)
{
    copied_table left = host->tables[table];
    for (int number = 0; number < SAMPLE_ROWS; number++) {
        if (!amounts[table][number])
            continue;
        row_text wanted = text_of_sample(table, number);
        size_t at = 0;
        while (at < left.row_count && strcmp(left.rows[at].whole.text, wanted.text) != 0)
            at++;
        ck_assert_msg(at < left.row_count, "the copy of %s lacks %s", tested->tables[table], wanted.text);
        left.rows[at] = left.rows[--left.row_count];
    }
    ck_assert_msg(left.row_count == 0, "the copy of %s has %s, and the source does not", tested->tables[table],
                  left.rows[0].whole.text);
}
