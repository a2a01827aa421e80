/* Sends a statement on a connection that is logged in, and reads its rows. They are taken from the socket one at a
 * time, and no value is copied. */
#include "drivers/mysql/connection/client.h"

#include "base/assert.h"

enum {
    DRAIN_BYTES = 1 << 20 /* reading this much takes about as long as connecting again */
};

static void drop_result(sql_connection *connection)
{
    if (connection->result)
        mysql_free_result(connection->result);
    connection->result = NULL;
    connection->stored_rows = (cursor){0};
    binary_protocol_finish(connection);
}

void client_forget_result(sql_connection *connection)
{
    drop_result(connection);
    connection->error_number = 0;
}

rowtap_status client_send_statement(sql_connection *connection, const char *statement, rowtap_error **error)
{
    ASSERT(connection->client && !connection->result && !connection->binary.has_rows &&
           !connection->tail.awaits_commit);
    connection->sent_us = clock_now_us();
    sigset_t signals;
    sigpipe_hold(&signals);
    int failed = mysql_send_query(connection->client, statement, strlen(statement));
    sigpipe_release(&signals);
    return failed ? client_failure(connection, error) : ROWTAP_OK;
}

static rowtap_status use_result(sql_connection *connection, rowtap_error **error)
{
    connection->cell_count = mysql_field_count(connection->client);
    if (connection->cell_count == 0)
        return ROWTAP_OK;
    connection->result = mysql_use_result(connection->client);
    if (!connection->result)
        return client_failure(connection, error);
    if (!ARRAY_RESERVE(connection->cells, connection->cell_capacity, connection->cell_count)) {
        client_logout(connection);
        return FAIL_NO_MEMORY(error);
    }
    return ROWTAP_OK;
}

rowtap_status client_open_result(sql_connection *connection, rowtap_error **error)
{
    if (mysql_read_query_result(connection->client))
        return client_failure(connection, error);
    sql_source_note_round_trip(connection->source, clock_now_us() - connection->sent_us);
    return use_result(connection, error);
}

rowtap_status client_open_next_result(sql_connection *connection, rowtap_error **error)
{
    int outcome = mysql_next_result(connection->client);
    if (outcome < 0)
        return ROWTAP_END;
    return outcome ? client_failure(connection, error) : use_result(connection, error);
}

rowtap_status client_query(sql_connection *connection, const char *statement, rowtap_error **error)
{
    client_forget_result(connection);
    rowtap_status status = client_take_prefetched(connection, statement, error);
    if (status != STATUS_NOT_FOUND)
        return status;
    TRY(client_send_statement(connection, statement, error));
    return client_open_result(connection, error);
}

size_t sql_column_count(const sql_connection *connection)
{
    return connection->cell_count;
}

rowtap_status client_require_cells(const sql_connection *connection, size_t cell_count, rowtap_error **error)
{
    if (connection->cell_count < cell_count)
        return FAIL(error, ROWTAP_BAD_DATA, "the server answered with fewer columns than the statement has");
    return ROWTAP_OK;
}

static rowtap_status text_next(sql_connection *connection, rowtap_error **error)
{
    if (!connection->result)
        return ROWTAP_END;
    MYSQL_ROW cells = mysql_fetch_row(connection->result);
    if (!cells) {
        rowtap_status status = mysql_errno(connection->client) ? client_failure(connection, error) : ROWTAP_END;
        drop_result(connection);
        /* The server skips the COMMIT after a scan that failed. */
        if (status != ROWTAP_END && connection->tail.awaits_commit)
            client_logout(connection);
        return status;
    }
    const unsigned long *sizes = mysql_fetch_lengths(connection->result);
    for (size_t i = 0; i < connection->cell_count; i++)
        connection->cells[i] = bytes_of(cells[i], sizes[i]);
    return ROWTAP_OK;
}

rowtap_status sql_next(sql_connection *connection, size_t cell_count, const rowtap_bytes **row, rowtap_error **error)
{
    *row = NULL;
    if (connection->stored_rows.left)
        client_next_prefetched(connection);
    else
        TRY(connection->binary.has_rows ? binary_protocol_next(connection, error) : text_next(connection, error));
    TRY(client_require_cells(connection, cell_count, error));
    *row = connection->cells;
    return ROWTAP_OK;
}

/* After a scan in text, the COMMIT is the next result of the same query. Otherwise it is a query of its own. */
static bool read_commit(sql_connection *connection)
{
    if (!connection->tail.is_binary)
        return client_open_next_result(connection, NULL) == ROWTAP_OK;
    client_expect_answer(connection->client);
    return !mysql_read_query_result(connection->client);
}

bool sql_connection_discard_result(sql_connection *connection)
{
    if (connection->tail.is_waiting)
        client_open_scan(connection);
    size_t drained = 0;
    while ((connection->result || connection->binary.has_rows) && drained < DRAIN_BYTES) {
        const rowtap_bytes *row = NULL;
        rowtap_status status = sql_next(connection, connection->cell_count, &row, NULL);
        if (status != ROWTAP_OK) {
            drained = status == ROWTAP_END ? 0 : DRAIN_BYTES;
            break;
        }
        for (size_t i = 0; i < connection->cell_count; i++)
            drained += row[i].size + 1;
    }
    if (drained >= DRAIN_BYTES || (connection->tail.awaits_commit && !read_commit(connection)))
        client_logout(connection);
    connection->tail.awaits_commit = false;
    return connection->client != NULL;
}
