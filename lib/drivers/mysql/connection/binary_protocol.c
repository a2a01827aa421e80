/* Runs a SELECT as a prepared statement, whose rows come in the binary protocol and cost the server much less than
 * text. The packets are parsed here, since the library's own calls copy each value, and cannot wait for the first row
 * without a time limit. */
#include "drivers/mysql/connection/client.h"

#include "base/assert.h"
#include "drivers/mysql/value/layout.h"
#include "drivers/mysql/value/length_encoded.h"

enum {
    COMMAND_QUERY = 3,
    COMMAND_PREPARE = 22,
    COMMAND_EXECUTE = 23,
    COMMAND_CLOSE = 25,
    ID_SIZE = 4,
    EXECUTE_SIZE = 9,
    PACKET_END = 0xfe,
    END_MAX_SIZE = 8,
    COLUMN_TAIL_SIZE = 6, /* a column's definition ends in its type, flags and decimals, and two zeros */
    FIRST_NULL_BIT = 2,
    SERVER_UNKNOWN_COMMAND = 1047,
};

static bool send_command(sql_connection *connection, unsigned command, rowtap_bytes arguments)
{
    sigset_t signals;
    sigpipe_hold(&signals);
    bool sent = client_send_command(connection->client, command, arguments);
    sigpipe_release(&signals);
    return sent;
}

/* Nothing more can be understood on this connection, so it ends. */
static rowtap_status fail_malformed(sql_connection *connection, rowtap_error **error)
{
    client_logout(connection);
    return FAIL(error, ROWTAP_BAD_DATA,
                "the server's answer to a prepared statement is malformed\nConnect to it without a proxy.");
}

/* Returns ROWTAP_END at the packet that ends a list of columns or rows. */
static rowtap_status read_packet(sql_connection *connection, rowtap_bytes *packet, rowtap_error **error)
{
    if (!client_read_packet(connection->client, packet))
        return client_failure(connection, error);
    return packet->size <= END_MAX_SIZE && (uint8_t)packet->data[0] == PACKET_END ? ROWTAP_END : ROWTAP_OK;
}

static cell_format format_of(unsigned type, unsigned flags)
{
    static const cell_format formats[] = {
        [LOGGED_TINY] = {CELL_SIGNED, 1},       [LOGGED_SHORT] = {CELL_SIGNED, 2},
        [LOGGED_YEAR] = {CELL_SIGNED, 2},       [LOGGED_INT24] = {CELL_SIGNED, 4},
        [LOGGED_LONG] = {CELL_SIGNED, 4},       [LOGGED_LONGLONG] = {CELL_SIGNED, 8},
        [LOGGED_FLOAT] = {CELL_REAL, 4},        [LOGGED_DOUBLE] = {CELL_REAL, 8},
        [LOGGED_DATE] = {CELL_DATETIME, 0},     [LOGGED_TIMESTAMP] = {CELL_DATETIME, 0},
        [LOGGED_DATETIME] = {CELL_DATETIME, 0}, [LOGGED_TIME] = {CELL_TIME, 0},
    };
    cell_format form = type < COUNT_OF(formats) ? formats[type] : (cell_format){CELL_TEXT, 0};
    if (form.kind == CELL_SIGNED && (flags & UNSIGNED_FLAG))
        form.kind = CELL_UNSIGNED;
    return form;
}

/* Both answers list the columns, except that MariaDB leaves the second list empty if it would be the same. */
static rowtap_status read_columns(sql_connection *connection, bool may_be_empty, rowtap_error **error)
{
    rowtap_bytes packet = {0};
    size_t count = 0;
    rowtap_status status = ROWTAP_OK;
    while ((status = read_packet(connection, &packet, error)) == ROWTAP_OK) {
        cursor in = cursor_over(packet);
        cursor_bytes(&in, (uint64_t)in.left - COLUMN_TAIL_SIZE);
        unsigned type = cursor_byte(&in);
        unsigned flags = (unsigned)cursor_le(&in, 2);
        if (in.failed || count == connection->cell_count)
            return fail_malformed(connection, error);
        connection->binary.formats[count++] = format_of(type, flags);
    }
    if (status != ROWTAP_END)
        return status;
    return count == connection->cell_count || (count == 0 && may_be_empty) ? ROWTAP_OK
                                                                           : fail_malformed(connection, error);
}

/* A server may be at max_prepared_stmt_count, or want the statement prepared again (error 1615), and a proxy may have
 * no such statements at all. Any other objection of no known kind will be raised again to the statement in text. */
static rowtap_status take_refusal(sql_connection *connection, rowtap_error **error)
{
    rowtap_status status = client_failure(connection, error);
    if (status != ROWTAP_SYSTEM_FAILED && connection->error_number != SERVER_UNKNOWN_COMMAND)
        return status;
    error_clear(error);
    return STATUS_USE_TEXT;
}

/* To execute, the id is followed by "no cursor" and "once". */
static bool send_for_id(sql_connection *connection, unsigned command, uint32_t id)
{
    uint8_t arguments[EXECUTE_SIZE] = {(uint8_t)id, (uint8_t)(id >> 8), (uint8_t)(id >> 16), (uint8_t)(id >> 24), 0, 1};
    return send_command(connection, command, bytes_of(arguments, command == COMMAND_EXECUTE ? EXECUTE_SIZE : ID_SIZE));
}

static rowtap_status read_preparation(sql_connection *connection, rowtap_error **error)
{
    rowtap_bytes packet = {0};
    if (!client_read_packet(connection->client, &packet))
        return take_refusal(connection, error);
    cursor in = cursor_over(packet);
    bool accepted = cursor_byte(&in) == 0;
    uint32_t id = (uint32_t)cursor_le(&in, ID_SIZE);
    connection->cell_count = (size_t)cursor_le(&in, 2);
    uint64_t parameter_count = cursor_le(&in, 2);
    if (!accepted || in.failed || !connection->cell_count || parameter_count)
        return fail_malformed(connection, error);
    connection->binary.id = id;
    connection->binary.is_prepared = true;
    if (ARRAY_RESERVE(connection->cells, connection->cell_capacity, connection->cell_count) &&
        ARRAY_RESERVE(connection->binary.formats, connection->binary.format_capacity, connection->cell_count))
        return read_columns(connection, false, error);
    client_logout(connection);
    return FAIL_NO_MEMORY(error);
}

static rowtap_status read_execution(sql_connection *connection, rowtap_error **error)
{
    rowtap_bytes packet = {0};
    if (!client_read_packet(connection->client, &packet))
        return take_refusal(connection, error);
    cursor in = cursor_over(packet);
    if (length_encoded_read(&in) != connection->cell_count)
        return fail_malformed(connection, error);
    return read_columns(connection, true, error);
}

rowtap_status binary_protocol_query(sql_connection *connection, const char *statement, rowtap_error **error)
{
    if (!client_shows_packets(connection->client))
        return STATUS_USE_TEXT;
    if (!send_command(connection, COMMAND_PREPARE, bytes_of_text(statement)))
        return take_refusal(connection, error);
    TRY(read_preparation(connection, error));
    if (!send_for_id(connection, COMMAND_EXECUTE, connection->binary.id))
        return client_failure(connection, error);
    client_await_answer(connection);
    TRY(read_execution(connection, error));
    connection->binary.has_rows = true;
    return ROWTAP_OK;
}

/* MariaDB has an id for "the statement just prepared", and MySQL counts a session's statements from 1. A wrong guess
 * can run no other statement, since each is closed before the next. */
rowtap_status binary_protocol_send_ahead(sql_connection *connection, const char *statement, rowtap_error **error)
{
    uint32_t id = connection->source->server.mariadb ? UINT32_MAX : connection->binary.id + 1;
    bool sent = send_command(connection, COMMAND_PREPARE, bytes_of_text(statement)) &&
                send_for_id(connection, COMMAND_EXECUTE, id) && send_for_id(connection, COMMAND_CLOSE, id) &&
                send_command(connection, COMMAND_QUERY, bytes_of_text("COMMIT"));
    return sent ? ROWTAP_OK : client_failure(connection, error);
}

rowtap_status binary_protocol_await_ahead(sql_connection *connection, rowtap_error **error)
{
    client_expect_answer(connection->client);
    TRY(read_preparation(connection, error));
    connection->binary.is_prepared = false;
    client_expect_answer(connection->client);
    TRY(read_execution(connection, error));
    connection->tail =
        (scan_tail){.is_waiting = true, .cell_count = connection->cell_count, .awaits_commit = true, .is_binary = true};
    return ROWTAP_OK;
}

rowtap_status binary_protocol_next(sql_connection *connection, rowtap_error **error)
{
    ASSERT(connection->binary.has_rows);
    rowtap_bytes packet = {0};
    rowtap_status status = read_packet(connection, &packet, error);
    connection->binary.has_rows = status == ROWTAP_OK;
    TRY(status);

    size_t count = connection->cell_count;
    cursor in = cursor_over(packet);
    bool is_row = cursor_byte(&in) == 0;
    rowtap_bytes nulls = cursor_bytes(&in, (FIRST_NULL_BIT + count + 7) / 8);
    if (!is_row || in.failed)
        return fail_malformed(connection, error);
    for (size_t i = 0; i < count; i++) {
        uint8_t width = connection->binary.formats[i].width;
        if (layout_bit(nulls, FIRST_NULL_BIT + i))
            connection->cells[i] = bytes_of(NULL, 0);
        else
            connection->cells[i] = cursor_bytes(&in, width ? width : length_encoded_read(&in));
    }
    return cursor_done(&in) ? ROWTAP_OK : fail_malformed(connection, error);
}

/* Closing has no answer. If it cannot be sent, neither can the next statement. */
void binary_protocol_finish(sql_connection *connection)
{
    while (connection->binary.has_rows)
        binary_protocol_next(connection, NULL);
    if (connection->binary.is_prepared)
        send_for_id(connection, COMMAND_CLOSE, connection->binary.id);
    connection->binary.is_prepared = false;
}
