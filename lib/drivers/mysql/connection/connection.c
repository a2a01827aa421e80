/* Opens and closes connections, and runs statements on them. A connection that has logged out logs in again by itself
 * at its next statement. */
#include "drivers/mysql/connection/client.h"

#include "base/number.h"

#include <stdio.h>

enum {
    STOP_SECONDS = 1,
    MIN_SILENCE_SECONDS = LOCK_WAIT_SECONDS + 2,
};

static rowtap_status query_for_catalog(void *handle, const char *statement, catalog_visitor *visit, void *context,
                                       rowtap_error **error)
{
    sql_connection *connection = handle;
    TRY(sql_query(connection, statement, NULL, error));
    size_t cell_count = connection->cell_count;
    const rowtap_bytes *row = NULL;
    rowtap_status status = ROWTAP_OK;
    while ((status = sql_next(connection, cell_count, &row, error)) == ROWTAP_OK)
        if (visit)
            TRY(visit(context, row, cell_count, error));
    return status == ROWTAP_END ? ROWTAP_OK : status;
}

static rowtap_status connection_new(sql_source *source, unsigned silence_seconds, sql_connection **out,
                                    rowtap_error **error)
{
    *out = NULL;
    sql_connection *connection = memory_new(1, sizeof *connection);
    if (!connection)
        return FAIL_NO_MEMORY(error);
    connection->source = source;
    connection->silence_seconds = silence_seconds;
    connection->socket = -1;
    rowtap_status status = catalog_new(query_for_catalog, connection, &connection->catalog, error);
    if (status != ROWTAP_OK) {
        sql_connection_close(connection);
        return status;
    }
    catalog_accept(connection->catalog, rowtap_config_accepts(source->config, ROWTAP_OP_DELETE_WHERE),
                   rowtap_config_accepts(source->config, ROWTAP_OP_UPDATE_WHERE));
    *out = connection;
    return ROWTAP_OK;
}

rowtap_status sql_connection_open_with(sql_source *source, unsigned silence_seconds, sql_connection **out,
                                       rowtap_error **error)
{
    TRY(connection_new(source, silence_seconds, out, error));
    rowtap_status status = client_admit(*out, error);
    if (status != ROWTAP_OK) {
        sql_connection_close(*out);
        *out = NULL;
    }
    return status;
}

rowtap_status sql_connection_open(sql_source *source, sql_connection **out, rowtap_error **error)
{
    return sql_connection_open_with(source, (unsigned)MAX(source->timeout_ms / 1000, MIN_SILENCE_SECONDS), out, error);
}

rowtap_status sql_connection_take(sql_connection **owner, sql_connection **out, rowtap_error **error)
{
    sql_connection *taken = *owner;
    sql_connection *later = NULL;
    *out = NULL;
    TRY(connection_new(taken->source, taken->silence_seconds, &later, error));
    const sql_server *server = &taken->source->server;
    catalog_set_server(later->catalog, server->mariadb, server->version, server->ignores_case);
    *owner = later;
    *out = taken;
    return ROWTAP_OK;
}

rowtap_status sql_connection_open_secondary(const sql_connection *busy, sql_connection **out, rowtap_error **error)
{
    TRY(connection_new(busy->source, busy->silence_seconds, out, error));
    (*out)->is_secondary = true;
    return ROWTAP_OK;
}

void sql_connection_close(sql_connection *connection)
{
    if (!connection)
        return;
    client_mark_busy(connection);
    sql_connection_discard_result(connection);
    client_logout(connection);
    client_unpin(connection);
    catalog_free(connection->catalog);
    buffer_free(&connection->statement);
    memory_free(connection->cells);
    memory_free(connection->binary.formats);
    memory_free(connection);
}

/* The server notices that a client has gone only when it has something to send, which after a long scan or sort is
 * late. The interrupted source makes no further connection, so KILL goes through a source of its own, which must find
 * the same server. Any account may kill its own sessions. */
void sql_connection_stop_statement(const sql_connection *connection)
{
    sql_source *spare = NULL;
    if (!connection->session_id || sql_source_open(connection->source->config, &spare, NULL) != ROWTAP_OK)
        return;
    spare->server = connection->source->server;
    spare->has_server = true;
    spare->timeout_ms = STOP_SECONDS * 1000;
    char statement[sizeof "KILL QUERY " + NUMBER_TEXT_SIZE];
    (void)snprintf(statement, sizeof statement, "KILL QUERY %lu", connection->session_id);
    sql_connection *killer = NULL;
    if (sql_connection_open_with(spare, STOP_SECONDS, &killer, NULL) == ROWTAP_OK)
        sql_query(killer, statement, NULL, NULL);
    sql_connection_close(killer);
    sql_source_close(spare);
}

sql_source *sql_connection_source(const sql_connection *connection)
{
    return connection->source;
}

catalog *sql_connection_catalog(const sql_connection *connection)
{
    return connection->catalog;
}

static const char *fill_in(buffer *out, const char *statement, const char *const *arguments)
{
    buffer_clear(out);
    for (const char *placeholder = strchr(statement, '?'); placeholder; placeholder = strchr(statement, '?')) {
        buffer_append(out, statement, (size_t)(placeholder - statement));
        sql_append_text(out, bytes_of_text(*arguments++));
        statement = placeholder + 1;
    }
    buffer_append_text(out, statement);
    return buffer_text(out);
}

static rowtap_status make_ready(sql_connection *connection, rowtap_error **error)
{
    client_mark_busy(connection);
    client_forget_result(connection);
    return connection->client ? ROWTAP_OK : client_admit(connection, error);
}

static rowtap_status query_text(sql_connection *connection, const char *statement, bool is_timed, rowtap_error **error)
{
    client_mark_busy(connection);
    client_forget_result(connection);
    rowtap_status status = client_take_prefetched(connection, statement, error);
    if (status != STATUS_NOT_FOUND)
        return status;
    TRY(make_ready(connection, error));
    TRY(statement ? client_send_statement(connection, statement, error) : FAIL_NO_MEMORY(error));
    if (!is_timed)
        client_await_answer(connection);
    return client_open_result(connection, error);
}

rowtap_status sql_query(sql_connection *connection, const char *statement, const char *const *arguments,
                        rowtap_error **error)
{
    if (statement && arguments)
        statement = fill_in(&connection->statement, statement, arguments);
    return query_text(connection, statement, true, error);
}

rowtap_status sql_query_untimed(sql_connection *connection, const char *statement, rowtap_error **error)
{
    return query_text(connection, statement, false, error);
}

rowtap_status sql_query_binary(sql_connection *connection, const char *statement, size_t cell_count,
                               const cell_format **formats, rowtap_error **error)
{
    *formats = NULL;
    rowtap_status status = STATUS_USE_TEXT;
    if (statement && !connection->prefetch) {
        TRY(make_ready(connection, error));
        status = binary_protocol_query(connection, statement, error);
    }
    TRY(status == STATUS_USE_TEXT ? sql_query_untimed(connection, statement, error) : status);
    if (!connection->binary.has_rows)
        return ROWTAP_OK;
    TRY(client_require_cells(connection, cell_count, error));
    *formats = connection->binary.formats;
    return ROWTAP_OK;
}

rowtap_status sql_query_row(sql_connection *connection, const char *statement, const char *const *arguments,
                            size_t cell_count, const rowtap_bytes **row, rowtap_error **error)
{
    *row = NULL;
    TRY(sql_query(connection, statement, arguments, error));
    rowtap_status status = sql_next(connection, cell_count, row, error);
    return status == ROWTAP_END ? STATUS_NOT_FOUND : status;
}

/* The library times the wait for each result, so a slow statement looks like a lost connection. It is then sent on its
 * own, which lets the caller wait without a limit. */
rowtap_status sql_prefetch_run(sql_connection *connection, sql_prefetch *batch, size_t max_bytes, rowtap_error **error)
{
    sql_prefetch_stop(connection);
    if (batch->statements.failed)
        return FAIL_NO_MEMORY(error);
    if (batch->count < 2 || connection->avoids_prefetch)
        return ROWTAP_OK;
    TRY(make_ready(connection, error));
    int64_t slow_ms = clock_now_ms() + (int64_t)connection->silence_seconds * 1000 * 9 / 10;
    rowtap_status status = client_prefetch(connection, batch, max_bytes, error);
    if (status != ROWTAP_DISCONNECTED || clock_now_ms() < slow_ms)
        return status;
    connection->avoids_prefetch = true;
    error_clear(error);
    return ROWTAP_OK;
}

rowtap_status sql_prefetch_list(sql_connection *connection, sql_prefetch *batch, const char *const *statements,
                                rowtap_error **error)
{
    if (connection->prefetch)
        return ROWTAP_OK;
    while (*statements)
        sql_prefetch_add_text(batch, *statements++);
    TRY(make_ready(connection, error));
    return client_prefetch(connection, batch, SIZE_MAX, error);
}
