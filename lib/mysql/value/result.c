/* A value points into its cell where it can, and otherwise into its column's scratch space. */
#include "mysql/value/result.h"

#include "base/number.h"
#include "mysql/value/slot.h"
#include "mysql/value/temporal.h"

typedef struct result_field {
    const column_model *model;
    const charset *encoding;
    bool is_utf8;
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
        reader->fields[i].is_utf8 = charset_is_utf8(reader->fields[i].encoding);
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

static bool parse_bits(rowtap_bytes cell, rowtap_value *value)
{
    cursor in = cursor_over(cell);
    value->unsigned_integer = cursor_be(&in, cell.size);
    return cursor_done(&in);
}

static bool parse_time(rowtap_bytes cell, rowtap_value *value)
{
    cursor in = cursor_over(cell);
    value->integer = temporal_parse_time_us(&in);
    return cursor_done(&in);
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
    switch (value->type) {
    case ROWTAP_TYPE_TEXT:
    case ROWTAP_TYPE_BYTES:
        if (column->is_utf8)
            return slot_set_utf8(column->model, cell, value);
        return slot_set_string(column->model, column->encoding, cell, &column->scratch, value);
    case ROWTAP_TYPE_DECIMAL:
        value->bytes = trim_decimal(cell);
        return true;
    case ROWTAP_TYPE_FLOAT32:
    case ROWTAP_TYPE_FLOAT64:
        return number_parse_double(cell, &value->real);
    case ROWTAP_TYPE_TIME:
        return parse_time(cell, value);
    case ROWTAP_TYPE_DATE:
    case ROWTAP_TYPE_TIMESTAMP:
    case ROWTAP_TYPE_TIMESTAMP_UTC:
        return temporal_parse_datetime(cell, &column->scratch, value);
    default:
        return column->model->kind == COLUMN_BIT ? parse_bits(cell, value) : parse_integer(cell, value);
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
