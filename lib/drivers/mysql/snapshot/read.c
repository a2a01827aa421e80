/* Reads one chunk in one read-only transaction. It waits until the floor, the position up to which the binlog has been
 * read, is visible; takes the table's metadata lock and then the snapshot; compares the definition with the expected
 * one; notes the end of the binlog; and selects. So the snapshot lies between the floor and that end, and is of the
 * very table whose definition was compared.
 *
 * The server runs those statements in that order even where they are sent together. Then the SELECT is written from the
 * expected definition, and no row of it is taken unless the comparison succeeds. */
#include "drivers/mysql/snapshot/read.h"

#include "base/assert.h"
#include "base/error.h"
#include "drivers/mysql/schema/ddl/show_create.h"
#include "drivers/mysql/schema/dictionary/tables.h"
#include "drivers/mysql/snapshot/restriction.h"
#include "drivers/mysql/snapshot/window.h"

enum {
    MAX_SURPRISES = 2 /* the first may only have been a character set that was not cached yet */
};

static void forget_scan(chunk_reader *reader)
{
    result_reader_free(reader->decoder);
    model_free(reader->model);
    reader->decoder = NULL;
    reader->model = NULL;
}

void chunk_reader_free(chunk_reader *reader)
{
    forget_scan(reader);
    sql_prefetch_free(reader->connection, &reader->opening);
    read_ahead_run(reader, NULL, 0, 0, NULL);
    sql_connection_close(reader->side_connection);
    buffer_free(&reader->statement);
    buffer_free(&reader->foreseen);
    rowtap_schema_free(reader->surprising);
    buffer_free(&reader->restriction);
    buffer_free(&reader->key_bytes);
}

rowtap_status chunk_reader_end(chunk_reader *reader, rowtap_error **error)
{
    forget_scan(reader);
    buffer_clear(&reader->foreseen);
    sql_prefetch_free(reader->connection, &reader->opening);
    sql_prefetch_stop(reader->connection);
    bool is_open = sql_connection_discard_result(reader->connection) && !reader->is_replaying;
    const char *ending = is_open ? reader->ending : NULL;
    reader->is_replaying = false;
    reader->ending = NULL;
    rowtap_status status = ending ? sql_query(reader->connection, ending, NULL, error) : ROWTAP_OK;
    sql_connection_mark_idle(reader->connection);
    return status;
}

/* Ends a scan whose outcome is `status`, which a failure to end it replaces unless it is a failure itself. */
static rowtap_status end_with(chunk_reader *reader, const rowtap_schema *schema, rowtap_status status,
                              rowtap_error **error)
{
    if (status == ROWTAP_TABLE_CHANGED || status == ROWTAP_BAD_DATA ||
        sql_connection_table_was_denied(reader->connection))
        rowtap_error_locate(error, rowtap_schema_table(schema)->name, NULL);
    rowtap_status ended = chunk_reader_end(reader, status_failed(status) ? NULL : error);
    return status_failed(status) || ended == ROWTAP_OK ? status : ended;
}

static rowtap_status compare_definition(chunk_reader *reader, const rowtap_schema *schema, rowtap_error **error)
{
    const rowtap_table *table = rowtap_schema_table(schema);
    rowtap_status status = show_create_table(sql_connection_catalog(reader->connection), table->space,
                                             table->local_name, &reader->model, error);
    if (!reader->opening.ends_in_scan)
        sql_prefetch_free(reader->connection, &reader->opening);
    if (status == ROWTAP_BAD_SETUP && !sql_connection_table_was_denied(reader->connection)) {
        error_clear(error);
        return FAIL(error, ROWTAP_TABLE_CHANGED, "%s is no longer a table that can be captured", table->name);
    }
    TRY(status);
    table_model *expected = NULL;
    TRY(model_from_schema(schema, &expected, error));
    bool same = model_same(expected, reader->model);
    model_free(expected);
    return same ? ROWTAP_OK : FAIL(error, ROWTAP_TABLE_CHANGED, "the table %s was altered", table->name);
}

static rowtap_status open_table(chunk_reader *reader, const rowtap_schema *schema, rowtap_error **error)
{
    TRY(window_prefetch(reader, rowtap_schema_table(schema), false, error));
    TRY(window_begin_transaction(reader, rowtap_schema_table(schema), error));
    return compare_definition(reader, schema, error);
}

/* With `keys_only` the rows are the table's keys. */
static rowtap_status choose_columns(chunk_reader *reader, const scan_order *order, bool keys_only, range_scan *scan,
                                    rowtap_error **error)
{
    TRY(order_check_key(order, scan->range.from.key, error));
    TRY(order_check_key(order, scan->range.to.key, error));
    for (size_t i = 0; i < order->part_count; i++)
        reader->columns[i] = order->index->parts[i].column;
    scan->order = order;
    scan->columns = keys_only ? reader->columns : NULL;
    scan->column_count = keys_only ? order->part_count : order->model->column_count;
    return ROWTAP_OK;
}

/* Writes the SELECT in advance, so that the whole read takes one round trip. It must not depend on an answer, and must
 * walk an index, since the wait for its first row is then limited by link.timeout_ms. */
static rowtap_status foresee_scan(chunk_reader *reader, const rowtap_schema *schema, range_scan scan, bool keys_only,
                                  rowtap_error **error)
{
    if (!rowtap_schema_table(schema)->key_count || reader->rows || scan.unordered || scan.sample_one_in ||
        (schema == reader->surprising && reader->surprises >= MAX_SURPRISES))
        return ROWTAP_OK;
    table_model *expected = NULL;
    TRY(model_from_schema(schema, &expected, error));
    scan_order order;
    order_of_schema(&order, expected, schema);
    if (engine_kind_of(expected) == ENGINE_WITH_SNAPSHOTS && order.index && order_follows_index(&order) &&
        !order_has_prefix(&order) && choose_columns(reader, &order, keys_only, &scan, NULL) == ROWTAP_OK)
        select_write(&reader->foreseen, &scan);
    reader->foresees_keys = keys_only;
    model_free(expected);
    if (!reader->foreseen.failed)
        return ROWTAP_OK;
    buffer_clear(&reader->foreseen);
    return FAIL_NO_MEMORY(error);
}

/* Whether the read needed a statement that was not sent with the others. Its transaction cannot take another, so the
 * caller ends it, and makes it anew step by step. */
static bool was_surprised(chunk_reader *reader, const rowtap_schema *schema, rowtap_error **error)
{
    if (!reader->is_replaying ||
        !(reader->opening.is_streaming ? reader->opening.has_refused : reader->ahead.has_refused))
        return false;
    error_clear(error);
    reader->surprises = schema == reader->surprising ? reader->surprises + 1 : 1;
    rowtap_schema *before = reader->surprising;
    reader->surprising = rowtap_schema_retain(schema);
    rowtap_schema_free(before);
    return true;
}

static rowtap_status start_scan(chunk_reader *reader, const rowtap_schema *schema, range_scan scan, bool keys_only,
                                rowtap_error **error)
{
    scan_order order;
    order_of_schema(&order, reader->model, schema);
    TRY(choose_columns(reader, &order, keys_only, &scan, error));
    if (reader->rows) {
        buffer_clear(&reader->restriction);
        TRY(restriction_write(&reader->restriction, reader->model, reader->rows, error));
        scan.restriction = buffer_text(&reader->restriction);
    } else if (order_has_prefix(&order) && !scan.backward && !scan.unordered && !scan.sample_one_in) {
        TRY(tables_stored_in_order(reader->connection, &order, &scan.in_stored_order, error));
    }
    TRY(result_reader_new(sql_connection_catalog(reader->connection), reader->model, scan.columns, scan.column_count,
                          &reader->decoder, error));

    reader->has_row_status = select_has_row_status(&scan);
    placement_start(&reader->placing, &scan);
    reader->place = scan.selects_place ? &scan.unordered->place : NULL;
    reader->cell_count = scan.column_count + reader->has_row_status + (reader->place != NULL);
    buffer_clear(&reader->statement);
    select_write(&reader->statement, &scan);
    const char *statement = buffer_text(&reader->statement);
    if (keys_only)
        return sql_query_untimed(reader->connection, statement, error);
    const cell_format *formats = NULL;
    TRY(sql_query_binary(reader->connection, statement, reader->cell_count, &formats, error));
    result_reader_expect(reader->decoder, formats);
    return ROWTAP_OK;
}

static range_scan scan_of(const rowtap_read_request *request)
{
    return (range_scan){.range = request->range,
                        .unwanted = request->unwanted,
                        .max_rows = request->max_rows,
                        .sample_one_in = request->sample_one_in,
                        .unordered = request->stored};
}

static rowtap_status start_read(chunk_reader *reader, const rowtap_read_request *request, rowtap_watermark *watermark,
                                rowtap_error **error)
{
    if (request->floor) {
        TRY(window_open(reader, request, watermark, error));
        TRY(compare_definition(reader, request->schema, error));
        TRY(tables_require_loggable(reader->model, request->unwanted, error));
    } else {
        TRY(open_table(reader, request->schema, error));
    }
    TRY(start_scan(reader, request->schema, scan_of(request), false, error));
    return request->floor ? window_close(reader, request, watermark, error) : ROWTAP_OK;
}

rowtap_status chunk_reader_start(chunk_reader *reader, const rowtap_read_request *request, rowtap_watermark *watermark,
                                 rowtap_error **error)
{
    if (!read_ahead_replay(reader, request->schema))
        TRY(sql_connection_pin(reader->connection));
    rowtap_status status = ROWTAP_OK;
    if (!reader->is_replaying && sql_source_is_distant(sql_connection_source(reader->connection)))
        status = foresee_scan(reader, request->schema, scan_of(request), false, error);
    if (status == ROWTAP_OK)
        status = start_read(reader, request, watermark, error);
    if (was_surprised(reader, request->schema, error)) {
        TRY(chunk_reader_end(reader, error));
        TRY(sql_connection_pin(reader->connection));
        status = start_read(reader, request, watermark, error);
    }
    if (reader->side_connection)
        sql_connection_mark_idle(reader->side_connection);
    return status == ROWTAP_OK ? status : end_with(reader, request->schema, status, error);
}

static rowtap_status take_row(chunk_reader *reader, const rowtap_value **row, rowtap_error **error)
{
    ASSERT(reader->model && reader->decoder);
    *row = NULL;
    const rowtap_bytes *cells = NULL;
    rowtap_status status = sql_next(reader->connection, reader->cell_count, &cells, error);
    if (status == STATUS_NOT_NOW)
        return FAIL(error, ROWTAP_DISCONNECTED, "the server gave up a read of %s.%s", reader->model->space,
                    reader->model->name);
    TRY(status);
    const rowtap_bytes *extra = cells + reader->cell_count;
    if (reader->place)
        *reader->place = (size_t)sql_number(*--extra);
    uint64_t flag = reader->has_row_status ? sql_number(extra[-1]) : ROW_IN_RANGE;
    if (flag == ROW_KEY_LOSES_BYTES)
        return FAIL_TABLE(
            error, ROWTAP_BAD_SETUP, reader->model->shown_name,
            "a key of %s.%s has a character whose Unicode form does not say which of several codes is stored\n"
            "Set chunk.compare=binary, or convert the key's columns to utf8mb4.",
            reader->model->space, reader->model->name);
    return flag == ROW_PAST_RANGE ? ROWTAP_END : result_read(reader->decoder, cells, row, error);
}

rowtap_status chunk_reader_next(chunk_reader *reader, const rowtap_value **row, rowtap_error **error)
{
    do
        TRY(take_row(reader, row, error));
    while (reader->placing.scan && !placement_takes_row(&reader->placing, *row));
    return ROWTAP_OK;
}

static bool has_bytes(rowtap_type type, const rowtap_value *value)
{
    return value->state == ROWTAP_VALUE_SPELLED || type == ROWTAP_TYPE_DECIMAL || type == ROWTAP_TYPE_BYTES ||
           type == ROWTAP_TYPE_TEXT;
}

/* The key must outlive the transaction, which may not be left open. */
static rowtap_status keep_key(chunk_reader *reader, const rowtap_value *key, size_t count, rowtap_error **error)
{
    buffer_clear(&reader->key_bytes);
    for (size_t i = 0; i < count; i++) {
        reader->key[i] = key[i];
        reader->key[i].type = column_value_type(&reader->model->columns[reader->columns[i]]);
        if (!has_bytes(reader->key[i].type, &key[i]))
            reader->key[i].bytes.size = 0;
        buffer_append(&reader->key_bytes, key[i].bytes.data, reader->key[i].bytes.size);
    }
    const char *bytes = buffer_text(&reader->key_bytes);
    if (!bytes)
        return FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < count; bytes += reader->key[i++].bytes.size)
        reader->key[i].bytes.data = bytes;
    return ROWTAP_OK;
}

static rowtap_status start_key_scan(chunk_reader *reader, const rowtap_schema *schema, range_scan scan,
                                    rowtap_error **error)
{
    TRY(open_table(reader, schema, error));
    return start_scan(reader, schema, scan, true, error);
}

static rowtap_status find_key(chunk_reader *reader, const rowtap_schema *schema, range_scan scan, rowtap_error **error)
{
    TRY(foresee_scan(reader, schema, scan, true, error));
    rowtap_status status = start_key_scan(reader, schema, scan, error);
    if (was_surprised(reader, schema, error)) {
        TRY(chunk_reader_end(reader, error));
        status = start_key_scan(reader, schema, scan, error);
    }
    TRY(status);
    const rowtap_value *key = NULL;
    status = chunk_reader_next(reader, &key, error);
    if (status != ROWTAP_OK)
        return status == ROWTAP_END ? STATUS_NOT_FOUND : status;
    return keep_key(reader, key, rowtap_schema_table(schema)->key_count, error);
}

rowtap_status chunk_reader_find_key(chunk_reader *reader, const rowtap_schema *schema, const rowtap_range *range,
                                    uint64_t skip, bool backward, const rowtap_value **key, rowtap_error **error)
{
    range_scan scan = {.range = *range, .skip = skip, .max_rows = 1, .backward = backward};
    rowtap_status status = end_with(reader, schema, find_key(reader, schema, scan, error), error);
    *key = status == ROWTAP_OK ? reader->key : NULL;
    return status;
}
