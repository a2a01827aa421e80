/* The rules of every log: transactions nest, ordinals rise, and positions never go back and enclose each point. */
#include "transcript.h"

#include <stdio.h>
#include <string.h>

typedef struct log_reader {
    driver_link *link;
    transcript *out;
    bool inside;
    entry transaction; /* the open one, with its last ordinal */
    kept_position position;
} log_reader;

static entry *add_entry(log_reader *reader, const rowtap_record *record)
{
    ck_assert_uint_lt(reader->out->count, TRANSCRIPT_MAX_ENTRIES);
    entry *added = &reader->out->entries[reader->out->count++];
    *added = reader->transaction;
    added->kind = record->kind;
    return added;
}

static rowtap_chosen_table *table_of(const log_reader *reader, const rowtap_record *record)
{
    ck_assert_uint_lt(record->table, reader->link->table_count);
    return &reader->link->tables[record->table];
}

static void take_schema(log_reader *reader, const rowtap_record *record)
{
    rowtap_chosen_table *table = table_of(reader, record);
    size_t known = rowtap_schema_table(table->schema)->column_count;
    rowtap_schema *schema = rowtap_schema_retain(record->schema);
    rowtap_schema_free(table->schema);
    table->schema = schema;
    const rowtap_column *column = rowtap_schema_column(schema, known);
    if (!column)
        return;
    ck_assert_msg(column->fill != NULL, "an added column has no fill");
    entry *added = add_entry(reader, record);
    added->table = sample_of(schema);
    added->after = text_of_values(NULL, column->fill, 1);
}

static void take_change(log_reader *reader, const rowtap_record *record)
{
    ck_assert_msg(reader->inside, "a change stands outside a transaction");
    ck_assert_uint_gt(record->ordinal, reader->transaction.ordinal);
    reader->transaction.ordinal = record->ordinal;
    entry *added = add_entry(reader, record);
    if (record->kind == ROWTAP_RECORD_MESSAGE) {
        (void)snprintf(added->after.text, TEXT_SIZE, "%.*s: %.*s", (int)record->prefix.size, record->prefix.data,
                       (int)record->content.size, record->content.data);
        return;
    }
    const rowtap_schema *schema = table_of(reader, record)->schema;
    const rowtap_table *table = rowtap_schema_table(schema);
    const rowtap_value *before =
        record->kind == ROWTAP_RECORD_UPDATE && !record->before ? record->after : record->before;
    added->table = sample_of(schema);
    const rowtap_driver *driver = reader->link->driver;
    if (before && driver->logs_old_rows && driver->logs_old_rows(schema))
        ck_assert_msg(record->before && !record->before_is_key, "the whole old row was promised");
    if (before)
        added->before = text_of_values(schema, before, table->key_count ? table->key_count : table->column_count);
    if (record->after)
        added->after = text_of_values(schema, record->after, table->column_count);
}

static void take_begin(log_reader *reader, const rowtap_record *record)
{
    ck_assert_msg(!reader->inside && record->label && record->label[0], "a begin is nested, or has no label");
    ck_assert_str_ne(record->label, reader->transaction.label);
    ck_assert_int_ge(rowtap_point_compare(record->point, reader->position.point), 0);
    reader->transaction = (entry){.point = record->point, .xid = record->xid};
    (void)snprintf(reader->transaction.label, sizeof reader->transaction.label, "%s", record->label);
    reader->inside = true;
}

static void take_record(log_reader *reader, const rowtap_record *record)
{
    if (record->kind == ROWTAP_RECORD_BEGIN) {
        take_begin(reader, record);
    } else if (record->kind == ROWTAP_RECORD_COMMIT) {
        ck_assert_msg(reader->inside, "a commit has no begin");
        reader->inside = false;
    } else if (record->kind == ROWTAP_RECORD_SCHEMA) {
        take_schema(reader, record);
    } else if (record->kind == ROWTAP_RECORD_MARK || record->kind == ROWTAP_RECORD_UNTIL) {
        ck_assert_msg(!reader->inside, "a mark or an until stands inside a transaction");
        if (record->kind == ROWTAP_RECORD_UNTIL)
            add_entry(reader, record);
    } else {
        take_change(reader, record);
    }
}

static void check_position(log_reader *reader, rowtap_record_kind kind)
{
    kept_position position = link_position(reader->link);
    ck_assert_int_ge(rowtap_point_compare(position.point, reader->position.point), 0);
    if (reader->inside)
        ck_assert_int_le(rowtap_point_compare(position.point, reader->transaction.point), 0);
    if (kind == ROWTAP_RECORD_COMMIT)
        ck_assert_int_gt(rowtap_point_compare(position.point, reader->transaction.point), 0);
    reader->position = position;
}

void transcript_read(driver_link *link, transcript *out)
{
    log_reader reader = {.link = link, .out = out, .position = link_position(link)};
    out->count = 0;
    assert_ok(link->driver->log_mark(link->log, &failure));
    for (rowtap_record record = {0}; record.kind != ROWTAP_RECORD_MARK;) {
        rowtap_status status = ROWTAP_OK;
        record = (rowtap_record){0};
        PATIENTLY(status, link->driver->log_next(link->log, 10, &record, &failure));
        assert_ok(status);
        size_t known = out->count;
        take_record(&reader, &record);
        check_position(&reader, record.kind);
        if (out->count > known)
            out->entries[known].position = reader.position;
    }
}

void transcript_idle_until(const driver_link *link, rowtap_point point)
{
    for (int tries = 0; rowtap_point_compare(link_position(link).point, point) < 0; tries++) {
        ck_assert_msg(tries < WAIT_MS / 10, "the position does not advance");
        rowtap_record record = {0};
        rowtap_status status = link->driver->log_next(link->log, 10, &record, &failure);
        assert_status(status == ROWTAP_TIMEOUT ? ROWTAP_OK : status, ROWTAP_OK);
    }
}
