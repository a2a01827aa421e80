/* What the decoders of the log and of a SELECT share: the rules that give a string one form, and one way to fail. */
#ifndef ROWTAP_MYSQL_VALUE_SLOT_H
#define ROWTAP_MYSQL_VALUE_SLOT_H

#include "base/error.h"
#include "mysql/value/charset.h"

enum {
    SLOT_KEPT_BYTES = 64 * 1024
};

/* Empties a column's scratch space, and lets go of room that an earlier, much larger value took. */
static inline buffer *slot_reuse(buffer *scratch)
{
    if (scratch->capacity > SLOT_KEPT_BYTES && scratch->size < scratch->capacity / 4)
        buffer_free(scratch);
    buffer_clear(scratch);
    return scratch;
}

/* Sets `value` to stored bytes, as UTF-8 unless `encoding` is NULL. A CHAR has no trailing spaces. */
static inline bool slot_set_string(const column_model *column, const charset *encoding, rowtap_bytes stored,
                                   buffer *scratch, rowtap_value *value)
{
    value->bytes = stored;
    if (!encoding)
        return true;
    if (!charset_convert(encoding, stored, slot_reuse(scratch), &value->bytes))
        return false;
    while (column->kind == COLUMN_CHAR && value->bytes.size && value->bytes.data[value->bytes.size - 1] == ' ')
        value->bytes.size--;
    return true;
}

/* The error for a value that could not be decoded. */
rowtap_status slot_fail(const table_model *model, const column_model *column, bool out_of_memory, rowtap_error **error);

#endif
