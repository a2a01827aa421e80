/* Opens, steps and closes the binlog reader for the engine. Besides its dump, the reader has a connection of its own
 * for queries. */
#include "drivers/mysql/stream/log.h"

#include "base/assert.h"
#include "drivers/mysql/connection/visibility.h"
#include "drivers/mysql/preflight/check.h"
#include "drivers/mysql/stream/ancestor_lists.h"
#include "drivers/mysql/stream/crash.h"
#include "drivers/mysql/stream/definitions.h"
#include "drivers/mysql/stream/history.h"
#include "drivers/mysql/stream/partition_lookup.h"
#include "drivers/mysql/stream/position_search.h"
#include "drivers/mysql/stream/reader.h"
#include "drivers/mysql/stream/stale.h"
#include "drivers/mysql/stream/table_renames.h"
#include "drivers/mysql/stream/takeover.h"
#include "drivers/mysql/stream/xa_visibility.h"

enum {
    MEMORY_SHARES = 32, /* of memory.max_bytes: one for the current group, and one for prepared transactions */
    MAX_BUFFERED_BYTES = 64 << 20,
    STEPS_PER_CLOCK_READ = 64,
    XA_WAIT_MS = 5000,
};

void log_close(void *log)
{
    log_reader *reader = log;
    if (!reader)
        return;
    event_stream_close(&reader->replay);
    event_stream_close(&reader->stream);
    delivery_free(&reader->delivered);
    transaction_free(&reader->gathered);
    unlogged_free(&reader->unlogged);
    prepared_xa_free(&reader->prepared);
    table_list_free(&reader->tables);
    binlog_position_free(&reader->position);
    gtid_set_free(&reader->until.gtids);
    buffer_free(&reader->state);
    memory_free(reader->unfinished.label);
    memory_free(reader->lacks_ancestors);
    sql_connection_close(reader->connection);
    memory_free(reader);
}

static rowtap_status list_tables(log_reader *reader, const rowtap_chosen_table *tables, size_t count,
                                 rowtap_error **error)
{
    bool ignores_case = sql_connection_source(reader->connection)->server.ignores_case;
    return table_list_fill(&reader->tables, tables, count, ignores_case, error);
}

static rowtap_status start_at(log_reader *reader, const named_position *target, rowtap_chosen_table *tables,
                              size_t count, rowtap_error **error)
{
    sql_connection *connection = reader->connection;
    TRY(position_search_start(connection, target, &reader->position, &reader->prepared, error));
    if (target->kind == NAMED_NOTHING)
        TRY(definitions_load_new(connection, &reader->position, reader->first_start, tables, count,
                                 reader->lacks_ancestors, error));
    else
        TRY(definitions_load_current(connection, tables, count, NULL, error));
    TRY(list_tables(reader, tables, count, error));
    if (target->kind != NAMED_NOTHING)
        TRY(definitions_check_past(connection, &reader->position, &reader->tables, error));
    return event_stream_resume(&reader->stream, sql_connection_source(connection), &reader->position, error);
}

static rowtap_status start(log_reader *reader, rowtap_chosen_table *tables, size_t count, rowtap_error **error)
{
    named_position target = {0};
    rowtap_status status = named_position_parse(sql_connection_source(reader->connection), "start", &target, error);
    takeover from = {0};
    if (status == ROWTAP_OK)
        status = takeover_find_start(reader->connection, &from, &target, error);
    if (status == ROWTAP_OK)
        status = start_at(reader, &target, tables, count, error);
    if (status == ROWTAP_OK)
        status = takeover_skip(reader, &from, error);
    gtid_set_free(&target.gtids);
    return takeover_reword_error(&from, status, error);
}

static rowtap_status expect_unfinished(log_reader *reader, const rowtap_head *head, rowtap_error **error)
{
    log_end end;
    TRY(log_end_read(reader->connection, &end, error));
    const rowtap_point *point = &head->position.point;
    reader->unfinished =
        (unfinished_transaction){.label = memory_copy_text(head->transaction),
                                 .ordinal = head->ordinal,
                                 .has_no_point = point->epoch != reader->position.epoch || point->file == 0,
                                 .search_end = end.point};
    return reader->unfinished.label ? ROWTAP_OK : FAIL_NO_MEMORY(error);
}

static rowtap_status refuse_until(const log_reader *reader, const char *why, rowtap_error **error)
{
    char text[POINT_TEXT_SIZE];
    return FAIL(error, ROWTAP_BAD_USAGE,
                "until=position=%s names a place in one server's binary log, but %s\n"
                "Give a GTID set, which means the same on every server, or until=caught-up.",
                position_codec_print_point(reader->until.base_name, reader->until.point, text), why);
}

static rowtap_status check_until_server(const log_reader *reader, rowtap_error **error)
{
    char server[SERVER_NAME_SIZE];
    history_server_name(&sql_connection_source(reader->connection)->server, server);
    if (reader->until.kind == NAMED_POINT && reader->position.server[0] && !text_equal(server, reader->position.server))
        return refuse_until(reader, "the capture is moving to another server", error);
    return ROWTAP_OK;
}

static rowtap_status check_until_base_name(const log_reader *reader, rowtap_error **error)
{
    if (reader->until.kind == NAMED_POINT && !text_equal(reader->until.base_name, reader->position.base_name))
        return refuse_until(reader, "this server's files have another name", error);
    return ROWTAP_OK;
}

static rowtap_status resume_at(log_reader *reader, const rowtap_head *head, rowtap_chosen_table *tables, size_t count,
                               rowtap_error **error)
{
    binlog_position *position = &reader->position;
    TRY(position_codec_parse(position, &head->position, error));
    TRY(check_until_server(reader, error));
    TRY(position_search_resume(reader->connection, position, &reader->prepared, error));
    TRY(event_stream_resume(&reader->stream, sql_connection_source(reader->connection), position, error));
    if (position->epoch == head->position.point.epoch)
        TRY(prepared_xa_restore(&reader->prepared, reader->connection, position, error));
    if (head->transaction)
        TRY(expect_unfinished(reader, head, error));
    TRY(definitions_load_new(reader->connection, position, NULL, tables, count, reader->lacks_ancestors, error));
    return list_tables(reader, tables, count, error);
}

/* After a failover the position's GTIDs may include transactions that lie beyond its point in the new binlog. On
 * MariaDB a chunk waits for visibility by the point alone, so those transactions are waited for here. */
static rowtap_status await_ahead(log_reader *reader, rowtap_error **error)
{
    if (!sql_connection_source(reader->connection)->server.mariadb ||
        (!reader->position.ahead.count && !reader->unfinished.has_no_point))
        return ROWTAP_OK;
    log_end end;
    TRY(log_end_read(reader->connection, &end, error));
    TRY(visibility_await_untimed(reader->connection, end.point, error));
    rowtap_status status;
    while ((status = xa_visibility_await(reader->connection, (rowtap_point){0}, end.point, XA_WAIT_MS, error)) ==
           STATUS_NOT_NOW)
        rowtap_config_log(sql_connection_source(reader->connection)->config, ROWTAP_SEVERITY_INFO,
                          "waiting for an XA COMMIT that is in the binary log to finish");
    return status;
}

static rowtap_status set_up(log_reader *reader, sql_connection **connection, rowtap_error **error)
{
    sql_source *source = sql_connection_source(*connection);
    int64_t share = rowtap_config_get_number(source->config, "memory.max_bytes") / MEMORY_SHARES;
    reader->max_buffered_bytes = (size_t)MIN(share, MAX_BUFFERED_BYTES);
    TRY(named_position_parse(source, "until", &reader->until, error));
    TRY(sql_connection_take(connection, &reader->connection, error));
    reader->delivered =
        (delivery){.connection = reader->connection, .position = &reader->position, .tables = &reader->tables};
    reader->gathered.max_copied_bytes = reader->max_buffered_bytes;
    reader->gathered.cascades = &reader->delivered.cascades;
    return ROWTAP_OK;
}

static bool starts_at_end(const sql_connection *connection, const rowtap_head *resume)
{
    const char *start_option = rowtap_config_get(sql_connection_source(connection)->config, "start");
    return !resume && (text_equal(start_option, "snapshot") || text_equal(start_option, "latest"));
}

static rowtap_status start_or_resume(log_reader *reader, const rowtap_head *resume, rowtap_chosen_table *tables,
                                     size_t count, rowtap_error **error)
{
    definition_origin *origins = memory_new(count, sizeof *origins);
    reader->lacks_ancestors = memory_new(count, sizeof *reader->lacks_ancestors);
    if (!origins || !reader->lacks_ancestors) {
        memory_free(origins);
        return FAIL_NO_MEMORY(error);
    }
    bool is_past = !resume && !reader->first_start;
    for (size_t i = 0; i < count; i++)
        origins[i] = tables[i].schema ? DEFINED_BY_OFFSET : is_past ? DEFINED_FOR_THE_PAST : DEFINED_NOW;
    rowtap_status status =
        resume ? resume_at(reader, resume, tables, count, error) : start(reader, tables, count, error);
    if (status == ROWTAP_OK)
        status = ancestor_lists_open(&reader->delivered, tables, origins, reader->lacks_ancestors, error);
    if (status == ROWTAP_OK && resume)
        status = partition_lookup_open(&reader->delivered, error);
    memory_free(origins);
    return status;
}

rowtap_status log_open(sql_connection **connection, const rowtap_head *resume, rowtap_chosen_table *tables,
                       size_t count, void **log, rowtap_error **error)
{
    *log = NULL;
    log_reader *reader = memory_new(1, sizeof *reader);
    if (!reader)
        return FAIL_NO_MEMORY(error);
    rowtap_status status = starts_at_end(*connection, resume) ? preflight_open(*connection, &reader->first_start, error)
                                                              : preflight_enforce(*connection, tables, count, error);
    sql_connection_mark_idle(*connection);
    if (status == ROWTAP_OK)
        status = set_up(reader, connection, error);
    if (status == ROWTAP_OK)
        status = start_or_resume(reader, resume, tables, count, error);
    preflight_close(reader->first_start);
    reader->first_start = NULL;
    if (status == ROWTAP_OK)
        status = check_until_base_name(reader, error);
    if (status == ROWTAP_OK)
        status = await_ahead(reader, error);
    if (status == ROWTAP_OK)
        status = unlogged_open(&reader->unlogged, &reader->delivered, resume != NULL, error);
    if (status == ROWTAP_OK)
        status = crash_note_syncing(reader->connection, &reader->position, &(int64_t){0}, error);
    if (status != ROWTAP_OK) {
        log_close(reader);
        return status;
    }
    sql_connection_mark_idle(reader->connection);
    reader->no_statement_since = reader->position.point;
    *log = reader;
    return ROWTAP_OK;
}

/* Most calls give a record within a few steps, and never read the clock. */
rowtap_status log_next(void *log, int timeout_ms, rowtap_record *record, rowtap_error **error)
{
    log_reader *reader = log;
    int64_t deadline_ms = -1;
    int wait_ms = 0;
    for (unsigned steps = 1;; steps++) {
        rowtap_status status = reader_step(reader, wait_ms, record, error);
        sql_connection_mark_idle(reader->connection);
        wait_ms = 0;
        if (status != STATUS_NO_RECORD && status != ROWTAP_TIMEOUT)
            return status;
        if (status == STATUS_NO_RECORD && steps % STEPS_PER_CLOCK_READ)
            continue;

        int64_t now_ms = clock_now_ms();
        if (deadline_ms < 0)
            deadline_ms = now_ms + timeout_ms;
        if (status == ROWTAP_TIMEOUT ? now_ms >= deadline_ms : now_ms > deadline_ms)
            return ROWTAP_TIMEOUT;
        if (status == ROWTAP_TIMEOUT)
            wait_ms = (int)(deadline_ms - now_ms);
    }
}

rowtap_status log_position(void *log, rowtap_position *out, rowtap_error **error)
{
    log_reader *reader = log;
    binlog_position *position = &reader->position;
    position->oldest_prepare = prepared_xa_oldest(&reader->prepared);
    buffer_clear(&reader->state);
    position_codec_print_state(position, &reader->state);
    *out = (rowtap_position){.point = reader->unfinished.has_no_point ? (rowtap_point){0} : position->point,
                             .text = position_codec_print_point(position->base_name, position->point, reader->text),
                             .state = buffer_text(&reader->state)};
    out->point.epoch = position->epoch;
    return out->state ? ROWTAP_OK : FAIL_NO_MEMORY(error);
}

const char *log_started_inside(void *log, uint64_t *ordinal)
{
    const log_reader *reader = log;
    *ordinal = reader->unfinished.ordinal;
    return reader->unfinished.label;
}

void log_unfollow(void *log, size_t table)
{
    log_reader *reader = log;
    table_renames_decline(&reader->delivered, table);
    stale_unfollow(&reader->delivered, table);
}

static rowtap_status follow(log_reader *reader, size_t table, rowtap_schema **schema, rowtap_error **error)
{
    ASSERT(table < reader->tables.count);
    captured_table *item = &reader->tables.items[table];
    const rowtap_table *names = rowtap_schema_table(item->schema);
    rowtap_chosen_table chosen = {names->space, names->local_name, NULL};
    *schema = NULL;
    TRY(definitions_reload(reader->connection, &reader->position, &chosen, error));
    rowtap_status status = partition_lookup_follow(&reader->delivered, table, &chosen.schema, error);
    if (status == ROWTAP_OK)
        status = ancestor_lists_follow(&reader->delivered, table, &chosen.schema, error);
    if (status != ROWTAP_OK) {
        rowtap_schema_free(chosen.schema);
        return status;
    }
    captured_table_redefine(item, rowtap_schema_retain(chosen.schema));
    item->unfollowed = false;
    *schema = chosen.schema;
    return ROWTAP_OK;
}

rowtap_status log_follow(void *log, size_t table, rowtap_schema **schema, rowtap_error **error)
{
    log_reader *reader = log;
    rowtap_status status = follow(reader, table, schema, error);
    sql_connection_mark_idle(reader->connection);
    return status;
}

rowtap_status log_mark(void *log, rowtap_error **error)
{
    log_reader *reader = log;
    log_end end;
    TRY(log_end_read(reader->connection, &end, error));
    reader->mark_point = end.point;
    reader->wants_mark = true;
    if (!reader->unlogged.logs_replica_updates)
        reader->unlogged.next_poll_ms = 0;
    sql_connection_mark_idle(reader->connection);
    return ROWTAP_OK;
}
