/* Maps each column type to its SQL name and its rowtap_type, and the labels of an ENUM or SET to their numbers. */
#include "drivers/mysql/schema/model_edit.h"

typedef struct type_info {
    const char *name;
    rowtap_type type;
    /* The same for the kind's other variety, if it has one: unsigned for a number, binary for a string. */
    const char *other_name;
    rowtap_type other_type;
} type_info;

static const type_info kinds[COLUMN_KIND_COUNT] = {
    [COLUMN_TINYINT] = {"tinyint", ROWTAP_TYPE_INT16, "tinyint unsigned", ROWTAP_TYPE_INT16},
    [COLUMN_SMALLINT] = {"smallint", ROWTAP_TYPE_INT16, "smallint unsigned", ROWTAP_TYPE_INT32},
    [COLUMN_MEDIUMINT] = {"mediumint", ROWTAP_TYPE_INT32, "mediumint unsigned", ROWTAP_TYPE_INT32},
    [COLUMN_INT] = {"int", ROWTAP_TYPE_INT32, "int unsigned", ROWTAP_TYPE_INT64},
    [COLUMN_BIGINT] = {"bigint", ROWTAP_TYPE_INT64, "bigint unsigned", ROWTAP_TYPE_UINT64},
    [COLUMN_DECIMAL] = {"decimal", ROWTAP_TYPE_DECIMAL, "decimal unsigned", ROWTAP_TYPE_DECIMAL},
    [COLUMN_FLOAT] = {"float", ROWTAP_TYPE_FLOAT32, "float unsigned", ROWTAP_TYPE_FLOAT32},
    [COLUMN_DOUBLE] = {"double", ROWTAP_TYPE_FLOAT64, "double unsigned", ROWTAP_TYPE_FLOAT64},
    [COLUMN_BIT] = {.name = "bit", .type = ROWTAP_TYPE_UINT64},
    [COLUMN_YEAR] = {.name = "year", .type = ROWTAP_TYPE_INT16},
    [COLUMN_DATE] = {.name = "date", .type = ROWTAP_TYPE_DATE},
    [COLUMN_TIME] = {.name = "time", .type = ROWTAP_TYPE_TIME},
    [COLUMN_DATETIME] = {.name = "datetime", .type = ROWTAP_TYPE_TIMESTAMP},
    [COLUMN_TIMESTAMP] = {.name = "timestamp", .type = ROWTAP_TYPE_TIMESTAMP_UTC},
    [COLUMN_CHAR] = {"char", ROWTAP_TYPE_TEXT, "binary", ROWTAP_TYPE_BYTES},
    [COLUMN_VARCHAR] = {"varchar", ROWTAP_TYPE_TEXT, "varbinary", ROWTAP_TYPE_BYTES},
    [COLUMN_TINYTEXT] = {"tinytext", ROWTAP_TYPE_TEXT, "tinyblob", ROWTAP_TYPE_BYTES},
    [COLUMN_TEXT] = {"text", ROWTAP_TYPE_TEXT, "blob", ROWTAP_TYPE_BYTES},
    [COLUMN_MEDIUMTEXT] = {"mediumtext", ROWTAP_TYPE_TEXT, "mediumblob", ROWTAP_TYPE_BYTES},
    [COLUMN_LONGTEXT] = {"longtext", ROWTAP_TYPE_TEXT, "longblob", ROWTAP_TYPE_BYTES},
    [COLUMN_ENUM] = {"enum", ROWTAP_TYPE_TEXT, "enum", ROWTAP_TYPE_BYTES},
    [COLUMN_SET] = {"set", ROWTAP_TYPE_TEXT, "set", ROWTAP_TYPE_BYTES},
    [COLUMN_JSON] = {.name = "json", .type = ROWTAP_TYPE_TEXT},
    [COLUMN_VECTOR] = {.name = "vector", .type = ROWTAP_TYPE_BYTES},
    [COLUMN_UUID] = {.name = "uuid", .type = ROWTAP_TYPE_TEXT},
    [COLUMN_INET4] = {.name = "inet4", .type = ROWTAP_TYPE_TEXT},
    [COLUMN_INET6] = {.name = "inet6", .type = ROWTAP_TYPE_TEXT},
    [COLUMN_GEOMETRY] = {.name = "geometry", .type = ROWTAP_TYPE_BYTES},
    [COLUMN_POINT] = {.name = "point", .type = ROWTAP_TYPE_BYTES},
    [COLUMN_LINESTRING] = {.name = "linestring", .type = ROWTAP_TYPE_BYTES},
    [COLUMN_POLYGON] = {.name = "polygon", .type = ROWTAP_TYPE_BYTES},
    [COLUMN_MULTIPOINT] = {.name = "multipoint", .type = ROWTAP_TYPE_BYTES},
    [COLUMN_MULTILINESTRING] = {.name = "multilinestring", .type = ROWTAP_TYPE_BYTES},
    [COLUMN_MULTIPOLYGON] = {.name = "multipolygon", .type = ROWTAP_TYPE_BYTES},
    [COLUMN_GEOMETRYCOLLECTION] = {.name = "geometrycollection", .type = ROWTAP_TYPE_BYTES},
};

static bool is_other_variety(const column_model *column)
{
    return kinds[column->kind].other_name && (column->is_unsigned || column_is_binary(column));
}

rowtap_type column_value_type(const column_model *column)
{
    return is_other_variety(column) ? kinds[column->kind].other_type : kinds[column->kind].type;
}

const char *column_type_name(const column_model *column)
{
    return is_other_variety(column) ? kinds[column->kind].other_name : kinds[column->kind].name;
}

/* Nine digits take four bytes. */
static uint32_t digit_bytes(uint32_t digits)
{
    return digits / 9 * 4 + (digits % 9 + 1) / 2;
}

uint32_t column_key_length(const column_model *column)
{
    static const uint8_t fixed[COLUMN_KIND_COUNT] = {
        [COLUMN_TINYINT] = 1, [COLUMN_SMALLINT] = 2, [COLUMN_MEDIUMINT] = 3, [COLUMN_INT] = 4,
        [COLUMN_BIGINT] = 8,  [COLUMN_FLOAT] = 4,    [COLUMN_DOUBLE] = 8,    [COLUMN_YEAR] = 1,
        [COLUMN_DATE] = 3,    [COLUMN_TIME] = 3,     [COLUMN_DATETIME] = 5,  [COLUMN_TIMESTAMP] = 4,
        [COLUMN_UUID] = 16,   [COLUMN_INET4] = 4,    [COLUMN_INET6] = 16,    [COLUMN_POINT] = 25};
    switch (column->kind) {
    case COLUMN_CHAR:
    case COLUMN_VARCHAR:
        return column->length;
    case COLUMN_BIT:
        return (column->length + 7) / 8;
    case COLUMN_DECIMAL:
        return digit_bytes(column->length - column->scale) + digit_bytes(column->scale);
    case COLUMN_TIME:
    case COLUMN_DATETIME:
    case COLUMN_TIMESTAMP:
        return fixed[column->kind] + (column->scale + 1) / 2;
    default:
        return fixed[column->kind];
    }
}

bool column_is_sound(const column_model *column)
{
    switch (column->kind) {
    case COLUMN_DECIMAL:
        return column->length >= 1 && column->length <= 65 && column->scale <= column->length;
    case COLUMN_BIT:
        return column->length >= 1 && column->length <= 64;
    case COLUMN_TIME:
    case COLUMN_DATETIME:
    case COLUMN_TIMESTAMP:
        return column->scale <= 6;
    case COLUMN_CHAR:
        return column->length <= 255;
    case COLUMN_ENUM:
        return column->label_count >= 1 && column->label_count <= MODEL_MAX_LABELS;
    case COLUMN_SET:
        return column->label_count >= 1 && column->label_count <= 64;
    default:
        return column->kind < COLUMN_KIND_COUNT && column->length <= 65535 && column->scale <= 255;
    }
}

uint32_t column_find_label(const column_model *column, rowtap_bytes label)
{
    cursor in = cursor_over(buffer_bytes(&column->labels));
    for (uint32_t position = 1; position <= column->label_count; position++) {
        if (bytes_equal(cursor_sized(&in), label))
            return position;
    }
    return 0;
}

bool column_label_number(const column_model *column, rowtap_bytes value, uint64_t *number)
{
    *number = column->kind == COLUMN_ENUM ? column_find_label(column, value) : 0;
    if (column->kind == COLUMN_ENUM || !value.size)
        return *number || !value.size;

    cursor in = cursor_over(value);
    do {
        const char *comma = memchr(in.at, ',', in.left);
        uint32_t position = column_find_label(column, cursor_bytes(&in, comma ? (size_t)(comma - in.at) : in.left));
        if (!position)
            return false;
        *number |= UINT64_C(1) << (position - 1);
    } while (cursor_byte(&in));
    return true;
}
