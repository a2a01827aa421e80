/* Sends a prefetch's statements as one multi-statement query, and stores the results in it. A scan at its end
 * follows as a prepared statement where it can, since rows in text cost the server half as much again. */
#include "drivers/mysql/connection/client.h"

enum {
    TAIL_COUNT = 2 /* the scan and its COMMIT */
};

static rowtap_status send_all(sql_connection *connection, const sql_prefetch *batch, bool is_pipeline,
                              rowtap_error **error)
{
    buffer query = {0};
    size_t count = batch->count - (is_pipeline ? TAIL_COUNT : 0);
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(&query, i ? ";" : "");
        buffer_append_text(&query, sql_prefetch_statement(batch, i));
    }
    rowtap_status status =
        buffer_text(&query) ? client_send_statement(connection, query.data, error) : FAIL_NO_MEMORY(error);
    buffer_free(&query);
    TRY(status);
    return is_pipeline ? binary_protocol_send_ahead(connection, sql_prefetch_statement(batch, count), error)
                       : ROWTAP_OK;
}

static rowtap_status store_rows(sql_connection *connection, buffer *rows, size_t max_bytes, rowtap_error **error)
{
    const rowtap_bytes *row = NULL;
    rowtap_status status = ROWTAP_OK;
    while (rows->size <= max_bytes && (status = sql_next(connection, 0, &row, error)) == ROWTAP_OK) {
        for (size_t i = 0; i < connection->cell_count; i++) {
            buffer_append_varint(rows, row[i].data ? row[i].size + 1 : 0);
            buffer_append(rows, row[i].data, row[i].data ? row[i].size + 1 : 0);
        }
        if (rows->failed)
            return FAIL_NO_MEMORY(error);
    }
    return status == ROWTAP_END ? ROWTAP_OK : status;
}

static rowtap_status open_answer(sql_connection *connection, const sql_prefetch *batch, rowtap_error **error)
{
    return batch->answered ? client_open_next_result(connection, error) : client_open_result(connection, error);
}

static rowtap_status await_scan(sql_connection *connection, sql_prefetch *batch, bool is_pipeline, rowtap_error **error)
{
    if (is_pipeline) {
        TRY(binary_protocol_await_ahead(connection, error));
    } else {
        TRY(open_answer(connection, batch, error));
        connection->tail = (scan_tail){true, connection->result, connection->cell_count, .awaits_commit = true};
        connection->result = NULL;
    }
    batch->is_streaming = batch->is_exclusive = true;
    batch->answered++;
    return ROWTAP_OK;
}

/* Returns ROWTAP_END if the server has no further result. */
static rowtap_status store_answers(sql_connection *connection, sql_prefetch *batch, bool is_pipeline, size_t max_bytes,
                                   rowtap_error **error)
{
    for (; batch->answered < batch->count && batch->rows.size <= max_bytes; batch->answered++) {
        sql_answer *answer = &batch->answers[batch->answered];
        if (batch->ends_in_scan && batch->answered + TAIL_COUNT == batch->count)
            return await_scan(connection, batch, is_pipeline, error);
        TRY(open_answer(connection, batch, error));
        answer->cell_count = connection->cell_count;
        answer->rows_start = batch->rows.size;
        TRY(store_rows(connection, &batch->rows, max_bytes, error));
        answer->rows_end = batch->rows.size;
    }
    return ROWTAP_OK;
}

rowtap_status client_prefetch(sql_connection *connection, sql_prefetch *batch, size_t max_bytes, rowtap_error **error)
{
    if (batch->statements.failed)
        return FAIL_NO_MEMORY(error);
    client_forget_result(connection);
    bool is_pipeline =
        batch->may_scan_in_binary && !connection->avoids_pipeline && client_shows_packets(connection->client);
    rowtap_status status = send_all(connection, batch, is_pipeline, error);
    if (status != ROWTAP_OK && is_pipeline)
        client_logout(connection);
    TRY(status);
    status = store_answers(connection, batch, is_pipeline, max_bytes, &batch->error);
    bool is_broken = status == ROWTAP_DISCONNECTED || status == ROWTAP_NO_MEMORY;
    /* A pipeline runs on after a failure, so its session must end. The statements are then sent again, one by one. */
    bool is_given_up = batch->rows.size > max_bytes || (is_pipeline && status != ROWTAP_OK);
    if (is_broken || is_given_up) {
        connection->avoids_pipeline |= is_pipeline && status != STATUS_NOT_NOW && status != ROWTAP_TABLE_CHANGED;
        client_logout(connection);
        batch->answered = 0;
    }
    if (is_broken) {
        error_copy(error, batch->error);
        return batch->error ? status : FAIL_NO_MEMORY(error);
    }
    if (is_given_up)
        return ROWTAP_OK;
    /* A proxy may refuse a query of several statements, or answer only the first. The rest are then sent one by one. */
    bool is_refused = status == ROWTAP_END || (status == ROWTAP_SYSTEM_FAILED && !batch->answered);
    /* It may have run them all the same, and so ended the transaction that the first one began. */
    if (status == ROWTAP_END && batch->ends_in_scan) {
        batch->answered = 0;
        connection->avoids_prefetch = true;
    }
    batch->failure = is_refused ? ROWTAP_OK : status;
    batch->error_number = connection->error_number;
    batch->end = batch->answered + (batch->failure != ROWTAP_OK);
    connection->prefetch = batch;
    return ROWTAP_OK;
}
