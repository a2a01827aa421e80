/* A queue of rows. Each is one allocation: its values, then the bytes that they point to. */
#include "held_rows.h"

#include <stdlib.h>
#include <string.h>

typedef struct held_row {
    struct held_row *next;
    rowtap_value values[];
} held_row;

/* A driver sets `bytes` only where it means something. */
static size_t byte_count(const rowtap_schema *schema, size_t column, const rowtap_value *value)
{
    rowtap_type type = rowtap_schema_column(schema, column)->type;
    bool is_bytes = type == ROWTAP_TYPE_DECIMAL || type == ROWTAP_TYPE_BYTES || type == ROWTAP_TYPE_TEXT;
    bool has_bytes = value->state == ROWTAP_VALUE_SPELLED || (value->state == ROWTAP_VALUE_PRESENT && is_bytes);
    return has_bytes ? value->bytes.size : 0;
}

bool held_rows_add(held_rows *rows, const rowtap_schema *schema, const rowtap_value *values)
{
    size_t count = rowtap_schema_table(schema)->column_count;
    size_t size = sizeof(held_row) + count * sizeof *values;
    for (size_t column = 0; column < count; column++)
        size += byte_count(schema, column, &values[column]);
    held_row *row = calloc(1, size);
    if (!row)
        return false;

    char *room = (char *)&row->values[count];
    for (size_t column = 0; column < count; column++) {
        size_t used = byte_count(schema, column, &values[column]);
        row->values[column] = values[column];
        row->values[column].bytes = (rowtap_bytes){room, used};
        if (used)
            memcpy(room, values[column].bytes.data, used);
        room += used;
    }
    *(rows->first ? &rows->last->next : &rows->first) = row;
    rows->last = row;
    return true;
}

const rowtap_value *held_rows_take(held_rows *rows)
{
    free(rows->taken);
    rows->taken = rows->first;
    if (!rows->taken)
        return NULL;
    rows->first = rows->taken->next;
    return rows->taken->values;
}

void held_rows_clear(held_rows *rows)
{
    while (held_rows_take(rows))
        continue;
}
