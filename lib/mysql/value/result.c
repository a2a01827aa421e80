/* A value points into its cell where it can, and otherwise into its column's scratch space. */
#include "mysql/value/result.h"

#include "base/number.h"
#include "mysql/value/slot.h"
#include "mysql/value/temporal.h"

typedef struct result_field {
    const column_model *model;
    const charset *encoding;
    buffer scratch;
} result_field;

struct result_reader {
    const table_model *model;
    size_t count;
    result_field *fields;
    rowtap_value *values;
};

/* The server prints a FLOAT with six digits, and a DOUBLE(M,D) with D decimals; a plain double it prints in full. */
void result_append_expression(buffer *sql, const column_model *column)
{
    buffer_append_quoted(sql, bytes_of_text(column->name), '`');
    if (column->kind == COLUMN_FLOAT || column->kind == COLUMN_DOUBLE)
        buffer_append_text(sql, " * 1e0");
}

rowtap_status result_reader_new(catalog *server, const table_model *model, const size_t *columns, size_t count,
                                result_reader **out, rowtap_error **error)
{
    *out = NULL;
    result_reader *reader = memory_new(1, sizeof *reader);
    if (!reader)
        return FAIL_NO_MEMORY(error);
    *reader = (result_reader){model, count, memory_new(count, sizeof *reader->fields),
                              memory_new(count, sizeof *reader->values)};
    rowtap_status status = reader->fields && reader->values ? ROWTAP_OK : FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < count && status == ROWTAP_OK; i++) {
        const column_model *column = &model->columns[columns ? columns[i] : i];
        reader->fields[i].model = column;
        reader->values[i].type = column_value_type(column);
        status = charset_find(server, column->encoding.charset, &reader->fields[i].encoding, error);
    }
    if (status == ROWTAP_OK)
        *out = reader;
    else
        result_reader_free(reader);
    return status;
}

void result_reader_free(result_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; reader->fields && i < reader->count; i++)
        buffer_free(&reader->fields[i].scratch);
    memory_free(reader->fields);
    memory_free(reader->values);
    memory_free(reader);
}

static bool parse_integer(rowtap_bytes cell, rowtap_value *value)
{
    bool negative = cell.size && cell.data[0] == '-';
    uint64_t magnitude = 0;
    for (size_t i = negative; i < cell.size; i++) {
        unsigned digit = (uint8_t)cell.data[i] - (unsigned)'0';
        if (digit > 9 || __builtin_mul_overflow(magnitude, 10, &magnitude) ||
            __builtin_add_overflow(magnitude, digit, &magnitude))
            return false;
    }
    value->unsigned_integer = negative ? 0 - magnitude : magnitude;
    return cell.size > (size_t)negative;
}

/* Drops ZEROFILL's padding, and the sign of a zero. */
static rowtap_bytes trim_decimal(rowtap_bytes cell)
{
    size_t start = 0;
    if (cell.size && cell.data[0] == '-') {
        size_t zeros = 1;
        while (zeros < cell.size && (cell.data[zeros] == '0' || cell.data[zeros] == '.'))
            zeros++;
        start = zeros == cell.size;
    }
    while (start + 1 < cell.size && cell.data[start] == '0' && cell.data[start + 1] != '.')
        start++;
    return bytes_of(cell.data + start, cell.size - start);
}

static bool parse_cell(result_field *column, rowtap_bytes cell, rowtap_value *value)
{
    cursor in = cursor_over(cell);
    switch (value->type) {
    case ROWTAP_TYPE_TEXT:
    case ROWTAP_TYPE_BYTES:
        return slot_set_string(column->model, column->encoding, cell, &column->scratch, value);
    case ROWTAP_TYPE_DECIMAL:
        value->bytes = trim_decimal(cell);
        return true;
    case ROWTAP_TYPE_FLOAT32:
    case ROWTAP_TYPE_FLOAT64:
        return number_parse_double(cell, &value->real);
    case ROWTAP_TYPE_TIME:
        value->integer = temporal_parse_time_us(&in);
        return cursor_done(&in);
    case ROWTAP_TYPE_DATE:
    case ROWTAP_TYPE_TIMESTAMP:
    case ROWTAP_TYPE_TIMESTAMP_UTC: {
        temporal moment = temporal_parse_datetime(&in);
        return cursor_done(&in) && temporal_to_value(&moment, &column->scratch, value);
    }
    default:
        if (column->model->kind != COLUMN_BIT)
            return parse_integer(cell, value);
        value->unsigned_integer = cursor_be(&in, cell.size);
        return cursor_done(&in);
    }
}

rowtap_status result_read(result_reader *reader, const rowtap_bytes *cells, const rowtap_value **row,
                          rowtap_error **error)
{
    *row = NULL;
    for (size_t i = 0; i < reader->count; i++) {
        result_field *column = &reader->fields[i];
        rowtap_value *value = &reader->values[i];
        *value = (rowtap_value){.type = value->type, .state = cells[i].data ? ROWTAP_VALUE_PRESENT : ROWTAP_VALUE_NULL};
        if (cells[i].data && !parse_cell(column, cells[i], value))
            return slot_fail(reader->model, column->model, column->scratch.failed, error);
    }
    *row = reader->values;
    return ROWTAP_OK;
}
