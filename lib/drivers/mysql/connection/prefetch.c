/* Lists the statements of a prefetch, and gives out their stored answers. A stored cell is its size plus one, or 0 for
 * NULL, and then its bytes and a terminator. */
#include "drivers/mysql/connection/client.h"

void sql_prefetch_add_text(sql_prefetch *batch, const char *statement)
{
    if (!statement || !ARRAY_RESERVE(batch->answers, batch->capacity, batch->count + 1)) {
        batch->statements.failed = true;
        return;
    }
    batch->answers[batch->count++] = (sql_answer){.statement = batch->statements.size};
    buffer_append(&batch->statements, statement, strlen(statement) + 1);
}

void sql_prefetch_add(sql_prefetch *batch, buffer *statement)
{
    sql_prefetch_add_text(batch, buffer_text(statement));
    buffer_clear(statement);
}

void sql_prefetch_add_scan(sql_prefetch *batch, const char *scan, bool may_be_binary)
{
    sql_prefetch_add_text(batch, scan);
    sql_prefetch_add_text(batch, "COMMIT");
    batch->ends_in_scan = true;
    batch->may_scan_in_binary = may_be_binary;
}

const char *sql_prefetch_statement(const sql_prefetch *batch, size_t index)
{
    return batch->statements.data + batch->answers[index].statement;
}

void sql_prefetch_use_only(sql_connection *connection, sql_prefetch *batch, size_t first, size_t count)
{
    batch->first = batch->last_found = first;
    batch->end = first + count;
    batch->is_exclusive = true;
    batch->has_refused = false;
    connection->prefetch = batch;
}

void sql_prefetch_stop(sql_connection *connection)
{
    connection->prefetch = NULL;
    connection->stored_rows = (cursor){0};
}

void sql_prefetch_free(sql_connection *connection, sql_prefetch *batch)
{
    if (connection->prefetch == batch)
        sql_prefetch_stop(connection);
    buffer_free(&batch->statements);
    buffer_free(&batch->rows);
    memory_free(batch->answers);
    rowtap_error_free(batch->error);
    *batch = (sql_prefetch){0};
}

static rowtap_status report_failure(sql_connection *connection, sql_prefetch *batch, rowtap_error **error)
{
    connection->error_number = batch->error_number;
    batch->end = batch->answered; /* so that another try reaches the server */
    if (batch->error)
        error_copy(error, batch->error);
    return batch->failure;
}

void client_open_scan(sql_connection *connection)
{
    connection->stored_rows = (cursor){0};
    connection->result = connection->tail.rows;
    connection->cell_count = connection->tail.cell_count;
    connection->binary.has_rows = connection->tail.is_binary;
    connection->tail.rows = NULL;
    connection->tail.is_waiting = false;
}

rowtap_status client_take_prefetched(sql_connection *connection, const char *statement, rowtap_error **error)
{
    sql_prefetch *batch = connection->prefetch;
    if (!batch || !statement)
        return STATUS_NOT_FOUND;
    size_t count = batch->end - batch->first;
    for (size_t i = 0; i < count; i++) {
        size_t index = batch->first + (batch->last_found - batch->first + i) % count;
        if (!text_equal(statement, sql_prefetch_statement(batch, index)))
            continue;
        batch->last_found = index;
        if (index == batch->answered)
            return report_failure(connection, batch, error);
        if (batch->is_streaming && index + 1 == batch->answered) {
            client_open_scan(connection);
            return ROWTAP_OK;
        }
        const sql_answer *answer = &batch->answers[index];
        connection->cell_count = answer->cell_count;
        if (answer->rows_end > answer->rows_start)
            connection->stored_rows =
                cursor_over(bytes_of(batch->rows.data + answer->rows_start, answer->rows_end - answer->rows_start));
        return ROWTAP_OK;
    }
    batch->has_refused = batch->is_exclusive;
    return batch->is_exclusive ? STATUS_NOT_NOW : STATUS_NOT_FOUND;
}

void client_next_prefetched(sql_connection *connection)
{
    cursor *in = &connection->stored_rows;
    for (size_t i = 0; i < connection->cell_count; i++) {
        rowtap_bytes cell = cursor_sized(in);
        connection->cells[i] = cell.size ? bytes_of(cell.data, cell.size - 1) : bytes_of(NULL, 0);
    }
}
