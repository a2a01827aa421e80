/* Opens a read between its two watermarks. The low one is proved visible before the read's view is fixed, and the high
 * one is the end of the binlog after that. The view is fixed by the snapshot or, for an engine without snapshots, by
 * the SELECT's table lock.
 *
 * For a table without a key the window is made as short as can be, and tried again until it is free of the table's
 * changes. The merge checks that too, so inspecting the window here only spares a scan that would be thrown away. */
#include "drivers/mysql/snapshot/window.h"

#include "base/error.h"
#include "drivers/mysql/connection/visibility.h"
#include "drivers/mysql/protocol/event.h"
#include "drivers/mysql/protocol/position_codec.h"
#include "drivers/mysql/schema/collation_cache.h"
#include "drivers/mysql/schema/ddl/show_create.h"
#include "drivers/mysql/stream/xa_visibility.h"

#include <inttypes.h>

#define START_SQL "START TRANSACTION READ ONLY"
#define TOUCH_HEAD_SQL "SELECT 1 FROM "
#define TOUCH_TAIL_SQL " LIMIT 1"

enum {
    FLOOR_WAIT_MS = 1000,
    FAILURES_PER_WARNING = 10,
    QUIET_SEARCH_MS = 250,
    FAILURES_BEFORE_LOCK = 2,
    MAX_WINDOW_EVENTS = 2000,
    POSITION_READINGS = 5,
};

static rowtap_status query_table(chunk_reader *reader, sql_connection *connection, const char *head,
                                 const rowtap_table *table, const char *tail, rowtap_error **error)
{
    buffer_clear(&reader->statement);
    buffer_append_text(&reader->statement, head);
    sql_append_table(&reader->statement, table->space, table->local_name);
    buffer_append_text(&reader->statement, tail);
    return sql_query_untimed(connection, buffer_text(&reader->statement), error);
}

static rowtap_status begin_with(chunk_reader *reader, const char *start, const rowtap_table *table,
                                rowtap_error **error)
{
    TRY(sql_query(reader->connection, start, NULL, error));
    reader->ending = "COMMIT";
    TRY(query_table(reader, reader->connection, TOUCH_HEAD_SQL, table, TOUCH_TAIL_SQL, error));
    const rowtap_bytes *row = NULL;
    rowtap_status status = sql_next(reader->connection, 1, &row, error);
    return status == ROWTAP_END ? ROWTAP_OK : status;
}

void window_predict(chunk_reader *reader, sql_prefetch *batch, const rowtap_table *table, bool with_watermark)
{
    buffer *statement = &reader->statement;
    buffer_clear(statement);
    sql_prefetch_add_text(batch, START_SQL);
    buffer_append_text(statement, TOUCH_HEAD_SQL);
    sql_append_table(statement, table->space, table->local_name);
    buffer_append_text(statement, TOUCH_TAIL_SQL);
    sql_prefetch_add(batch, statement);
    if (with_watermark)
        sql_prefetch_add_text(batch, log_end_statement(reader->connection));
    show_create_write(statement, table->space, table->local_name);
    sql_prefetch_add(batch, statement);
}

rowtap_status window_prefetch(chunk_reader *reader, const rowtap_table *table, bool with_watermark,
                              rowtap_error **error)
{
    if (reader->is_replaying)
        return ROWTAP_OK;
    buffer_clear(&reader->statement);
    if (collation_cache_write_query(sql_connection_catalog(reader->connection), &reader->statement))
        sql_prefetch_add(&reader->opening, &reader->statement);
    window_predict(reader, &reader->opening, table, with_watermark);
    if (reader->foreseen.size)
        sql_prefetch_add_scan(&reader->opening, buffer_text(&reader->foreseen), !reader->foresees_keys);
    rowtap_status status = sql_prefetch_run(reader->connection, &reader->opening, PREFETCH_MAX_BYTES, error);
    reader->is_replaying = reader->opening.is_streaming;
    return status;
}

/* WITH CONSISTENT SNAPSHOT would take the snapshot before the lock, and a table could be swapped in between. */
rowtap_status window_begin_transaction(chunk_reader *reader, const rowtap_table *table, rowtap_error **error)
{
    return begin_with(reader, START_SQL, table, error);
}

static bool is_due_a_warning(unsigned failures)
{
    return failures % FAILURES_PER_WARNING == FAILURES_PER_WARNING - 1;
}

/* `gtids` is as for visibility_await. */
static rowtap_status await_point(chunk_reader *reader, rowtap_point point, const char *gtids, rowtap_error **error)
{
    TRY(visibility_await(reader->connection, point, gtids, FLOOR_WAIT_MS, error));
    TRY(xa_visibility_await(reader->connection, reader->proved, point, FLOOR_WAIT_MS, error));
    reader->proved = point;
    return ROWTAP_OK;
}

static bool is_proved(const chunk_reader *reader, rowtap_point point)
{
    return point.epoch == reader->proved.epoch && rowtap_point_compare(point, reader->proved) <= 0;
}

rowtap_status window_await_floor(chunk_reader *reader, const rowtap_position *floor, rowtap_error **error)
{
    if (is_proved(reader, floor->point))
        return ROWTAP_OK;
    const sql_server *server = &sql_connection_source(reader->connection)->server;
    gtid_set set = {0};
    buffer text = {0};
    rowtap_status status = server->gtids && !server->mariadb ? position_codec_gtids(floor, &set, error) : ROWTAP_OK;
    gtid_set_print(&set, &text);
    /* Without the text the proof is only slower. */
    if (status == ROWTAP_OK)
        status = await_point(reader, floor->point, set.count ? buffer_text(&text) : NULL, error);
    reader->failed_waits = status == STATUS_NOT_NOW ? reader->failed_waits + 1 : 0;
    if (is_due_a_warning(reader->failed_waits))
        rowtap_config_log(sql_connection_source(reader->connection)->config, ROWTAP_SEVERITY_WARNING,
                          "the copy is waiting for commits before %s to become visible. Look for a session that is "
                          "stuck in its commit, or that has set gtid_next.",
                          floor->text);
    gtid_set_free(&set);
    buffer_free(&text);
    return status;
}

static rowtap_status find_end(sql_connection *connection, const rowtap_watermark *watermark, log_end *end,
                              rowtap_error **error)
{
    TRY(log_end_read(connection, end, error));
    end->point.epoch = watermark->low.epoch;
    if (rowtap_point_compare(end->point, watermark->low) < 0)
        return FAIL(error, ROWTAP_DISCONNECTED, "the server's log now ends before a place that it had reached");
    return ROWTAP_OK;
}

static rowtap_status raise_low(chunk_reader *reader, rowtap_watermark *watermark, rowtap_error **error)
{
    log_end end;
    TRY(find_end(reader->connection, watermark, &end, error));
    watermark->low = end.point;
    return is_proved(reader, end.point) ? ROWTAP_OK : await_point(reader, end.point, NULL, error);
}

typedef enum window_content {
    WINDOW_QUIET,
    WINDOW_WITH_ROWS, /* of the table, and otherwise only ordinary transactions */
    WINDOW_UNCLEAR,
} window_content;

/* A table map is described as "table_id: 22 (shop.t)". */
static window_content content_of_event(const rowtap_bytes *row, const rowtap_table *table)
{
    const char *type = row[2].data;
    const char *description = row[5].data ? row[5].data : "";
    if (text_equal(type, "Table_map")) {
        const char *name = text_after(text_after(text_after(strchr(description, '('), "("), table->space), ".");
        return text_equal(text_after(name, table->local_name), ")") ? WINDOW_WITH_ROWS : WINDOW_QUIET;
    }
    bool is_statement = text_after(type, "Query") || text_equal(type, "Execute_load_query");
    return is_statement && !text_equal(description, "BEGIN") && !text_equal(description, "COMMIT") ? WINDOW_UNCLEAR
                                                                                                   : WINDOW_QUIET;
}

static rowtap_status inspect_window(sql_connection *connection, const rowtap_table *table, rowtap_point low,
                                    const log_end *high, window_content *content, rowtap_error **error)
{
    *content = low.file == high->point.file ? WINDOW_QUIET : WINDOW_UNCLEAR;
    if (*content == WINDOW_UNCLEAR || low.offset == high->point.offset)
        return ROWTAP_OK;
    /* No event is shorter than a header. */
    uint64_t limit = MIN((high->point.offset - low.offset) / EVENT_HEADER_SIZE + 1, MAX_WINDOW_EVENTS);
    TRY(log_end_show_events(connection, high, low.offset, limit, error));
    const rowtap_bytes *row = NULL;
    rowtap_status status = sql_next(connection, 6, &row, error);
    uint64_t count = 0;
    for (; status == ROWTAP_OK && sql_number(row[1]) < high->point.offset; count++) {
        *content = MAX(*content, content_of_event(row, table));
        status = sql_next(connection, 6, &row, error);
    }
    if (count == limit)
        *content = WINDOW_UNCLEAR;
    return status == ROWTAP_END ? ROWTAP_OK : status;
}

/* MariaDB says where in the log a consistent snapshot lies. All sessions report that through one variable, so a reading
 * can be another session's; several in a row must agree, and lie in the window. The window must hold no statement,
 * which rules out a swap of the table before its lock was taken, and an XA COMMIT, which shows too early there. */
static rowtap_status narrow_to_snapshot(chunk_reader *reader, rowtap_watermark *watermark, bool *is_exact,
                                        rowtap_error **error)
{
    rowtap_point point = watermark->low;
    *is_exact = true;
    for (int i = 0; i < POSITION_READINGS && *is_exact; i++) {
        const rowtap_bytes *row = NULL;
        TRY(sql_query_row(reader->connection, "SHOW STATUS LIKE 'binlog\\_snapshot\\_position'", NULL, 2, &row, error));
        *is_exact = i == 0 || sql_number(row[1]) == point.offset;
        point.offset = sql_number(row[1]);
    }
    *is_exact &= point.offset >= watermark->low.offset && point.offset <= watermark->high.offset;
    if (*is_exact)
        watermark->low = watermark->high = point;
    return ROWTAP_OK;
}

static rowtap_status try_quiet_snapshot(chunk_reader *reader, const rowtap_table *table, rowtap_watermark *watermark,
                                        bool *is_quiet, rowtap_error **error)
{
    bool mariadb = sql_connection_source(reader->connection)->server.mariadb;
    TRY(raise_low(reader, watermark, error));
    TRY(mariadb ? begin_with(reader, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY", table, error)
                : window_begin_transaction(reader, table, error));
    log_end end;
    window_content content;
    TRY(find_end(reader->connection, watermark, &end, error));
    TRY(inspect_window(reader->connection, table, watermark->low, &end, &content, error));
    watermark->high = end.point;
    *is_quiet = content == WINDOW_QUIET;
    if (mariadb && content == WINDOW_WITH_ROWS)
        TRY(narrow_to_snapshot(reader, watermark, is_quiet, error));
    return *is_quiet ? ROWTAP_OK : sql_query(reader->connection, "COMMIT", NULL, error);
}

static rowtap_status open_side_connection(chunk_reader *reader, rowtap_error **error)
{
    return reader->side_connection ? ROWTAP_OK
                                   : sql_connection_open_secondary(reader->connection, &reader->side_connection, error);
}

/* The last resort for a table that is never quiet. It needs a privilege that nothing else does. */
static rowtap_status try_lock(chunk_reader *reader, sql_connection *connection, const rowtap_table *table,
                              bool *is_locked, rowtap_error **error)
{
    /* A session may use a locked table only under the names that it was locked by, and the scan calls it t. */
    buffer tail = {0};
    buffer_append_text(&tail, " READ");
    if (!text_equal(table->local_name, "t")) {
        buffer_append_text(&tail, ", ");
        sql_append_table(&tail, table->space, table->local_name);
        buffer_append_text(&tail, " AS t READ");
    }
    rowtap_status status = buffer_text(&tail) ? query_table(reader, connection, "LOCK TABLES ", table, tail.data, error)
                                              : FAIL_NO_MEMORY(error);
    buffer_free(&tail);
    *is_locked = status == ROWTAP_OK;
    if (status != ROWTAP_BAD_SETUP && status != STATUS_NOT_NOW)
        return status;
    error_clear(error);
    return ROWTAP_OK;
}

static rowtap_status give_up_for_now(chunk_reader *reader, const rowtap_table *table)
{
    if (is_due_a_warning(++reader->busy_reads))
        rowtap_config_log_table(
            sql_connection_source(reader->connection)->config, ROWTAP_SEVERITY_WARNING, table->name,
            "%s has no key, and its copy is waiting for a moment with no write to it. Give it a primary "
            "key, or grant the account LOCK TABLES on its database, to hold its writers for that moment.",
            table->name);
    return STATUS_NOT_NOW;
}

static rowtap_status search_quiet_snapshot(chunk_reader *reader, const rowtap_table *table, rowtap_watermark *watermark,
                                           int duration_ms, bool *is_quiet, rowtap_error **error)
{
    int64_t deadline_ms = clock_now_ms() + duration_ms;
    do
        TRY(try_quiet_snapshot(reader, table, watermark, is_quiet, error));
    while (!*is_quiet && clock_now_ms() < deadline_ms);
    return ROWTAP_OK;
}

/* MySQL's table lock waits for the table's open transactions without holding up new ones, and is kept only while the
 * snapshot is taken. */
static rowtap_status snapshot_under_lock(chunk_reader *reader, const rowtap_table *table, rowtap_watermark *watermark,
                                         bool *is_locked, rowtap_error **error)
{
    TRY(open_side_connection(reader, error));
    TRY(try_lock(reader, reader->side_connection, table, is_locked, error));
    if (!*is_locked)
        return ROWTAP_OK;
    log_end end = {0};
    rowtap_status status = window_begin_transaction(reader, table, error);
    if (status == ROWTAP_OK)
        status = find_end(reader->connection, watermark, &end, error);
    /* Under the lock the table has no transaction in flight, so the snapshot holds all of its logged changes. */
    watermark->low = watermark->high = end.point;
    rowtap_status unlocked =
        sql_query(reader->side_connection, "UNLOCK TABLES", NULL, status_failed(status) ? NULL : error);
    return status_failed(status) || unlocked == ROWTAP_OK ? status : unlocked;
}

static rowtap_status open_keyless_snapshot(chunk_reader *reader, const rowtap_table *table, rowtap_watermark *watermark,
                                           rowtap_error **error)
{
    bool is_quiet = false;
    TRY(search_quiet_snapshot(reader, table, watermark, QUIET_SEARCH_MS, &is_quiet, error));
    if (!is_quiet && reader->busy_reads >= FAILURES_BEFORE_LOCK &&
        !sql_connection_source(reader->connection)->server.mariadb)
        TRY(snapshot_under_lock(reader, table, watermark, &is_quiet, error));
    if (!is_quiet)
        return give_up_for_now(reader, table);
    reader->busy_reads = 0;
    return ROWTAP_OK;
}

/* A concurrent insert shares the table with a SELECT, and its rows show only when it lets go of its lock, which is
 * after they are logged. This statement waits for such inserts and needs only SELECT; with these options it reads no
 * row of a sound table. It reports a failure as a row. */
static rowtap_status await_concurrent_inserts(chunk_reader *reader, const rowtap_table *table, rowtap_error **error)
{
    TRY(query_table(reader, reader->connection, "CHECK TABLE ", table, " FOR UPGRADE FAST QUICK", error));
    const rowtap_bytes *row = NULL;
    rowtap_status status;
    bool has_failed = false;
    while ((status = sql_next(reader->connection, 4, &row, error)) == ROWTAP_OK)
        has_failed |= text_equal(row[2].data, "Error");
    if (status != ROWTAP_END)
        return status;
    /* A table that is gone fails here in the usual way; one that was locked is tried again. */
    TRY(window_begin_transaction(reader, table, error));
    return has_failed ? STATUS_NOT_NOW : ROWTAP_OK;
}

static rowtap_status open_with_table_locks(chunk_reader *reader, const rowtap_table *table, rowtap_watermark *watermark,
                                           rowtap_error **error)
{
    bool is_locked = false;
    if (!table->key_count && reader->busy_reads >= FAILURES_BEFORE_LOCK)
        TRY(try_lock(reader, reader->connection, table, &is_locked, error));
    if (is_locked) {
        log_end end;
        reader->ending = "UNLOCK TABLES";
        reader->busy_reads = 0;
        TRY(find_end(reader->connection, watermark, &end, error));
        watermark->low = watermark->high = end.point;
        return ROWTAP_OK;
    }
    reader->window_is_open = true;
    TRY(open_side_connection(reader, error));
    /* Both connect now, and not inside the window. The one that may give up comes second. */
    TRY(sql_query(reader->connection, "DO 0", NULL, error));
    TRY(sql_query(reader->side_connection, "DO 0", NULL, error));
    if (!table->key_count)
        TRY(raise_low(reader, watermark, error));
    return await_concurrent_inserts(reader, table, error);
}

rowtap_status window_open(chunk_reader *reader, const rowtap_read_request *request, rowtap_watermark *watermark,
                          rowtap_error **error)
{
    const rowtap_table *table = rowtap_schema_table(request->schema);
    table_model *expected = NULL;
    TRY(model_from_schema(request->schema, &expected, error));
    reader->engine = engine_kind_of(expected);
    reader->window_is_open = false;
    model_free(expected);

    TRY(window_await_floor(reader, request->floor, error));
    watermark->exact = false;
    watermark->low = request->floor->point;
    if (reader->engine != ENGINE_WITH_SNAPSHOTS)
        return open_with_table_locks(reader, table, watermark, error);
    if (!table->key_count)
        return open_keyless_snapshot(reader, table, watermark, error);
    log_end end;
    TRY(window_prefetch(reader, table, true, error));
    TRY(window_begin_transaction(reader, table, error));
    TRY(find_end(reader->connection, watermark, &end, error));
    watermark->high = end.point;
    return ROWTAP_OK;
}

rowtap_status window_close(chunk_reader *reader, const rowtap_read_request *request, rowtap_watermark *watermark,
                           rowtap_error **error)
{
    const rowtap_table *table = rowtap_schema_table(request->schema);
    if (engine_kind_of(reader->model) != reader->engine)
        return FAIL(error, ROWTAP_TABLE_CHANGED, "the table %s was given another engine", table->name);
    if (!reader->window_is_open)
        return ROWTAP_OK;
    log_end end;
    TRY(find_end(reader->side_connection, watermark, &end, error));
    watermark->high = end.point;
    window_content content = WINDOW_QUIET;
    if (!table->key_count)
        TRY(inspect_window(reader->side_connection, table, watermark->low, &end, &content, error));
    if (content != WINDOW_QUIET)
        return give_up_for_now(reader, table);
    reader->busy_reads = 0;
    return ROWTAP_OK;
}
