/* Rows as cells. A row is its size and then one cell for each column; a cell is a lead byte, which is a size or a
 * state, and then the value. Equal values of one type have equal cells, so rows may be compared and copied as bytes. */
#ifndef ROWTAP_CHAIN_FORMAT_CELLS_H
#define ROWTAP_CHAIN_FORMAT_CELLS_H

#include <rowtap/schema.h>

#include "base/buffer.h"
#include "base/cursor.h"

/* Room for one row or key, with the `type` of each value set and the rest zero. The caller frees it with memory_free.
 * NULL without memory. */
rowtap_value *cells_new_row(const rowtap_schema *schema);
rowtap_value *cells_new_key(const rowtap_schema *schema);

/* These append the bare cells, and a row: the cells after their size. Every value's `type` must be set. */
void cells_write(buffer *out, const rowtap_value *values, size_t count);
void cells_write_row(buffer *out, const rowtap_value *values, size_t count);

/* Takes the next row's cells without decoding them. To copy it, give those to buffer_append_sized. */
static inline rowtap_bytes cells_next_row(cursor *in)
{
    if (in->left && (unsigned char)*in->at < 0x80)
        return cursor_bytes(in, cursor_byte(in));
    return cursor_sized(in);
}

/* Decodes exactly `count` cells into `values`, whose `type` the caller has set, and which then borrow from `cells`.
 * Returns false if they do not fit those types. */
bool cells_read(rowtap_bytes cells, rowtap_value *values, size_t count);

/* The same for the first `count` cells of a longer row. */
bool cells_read_first(rowtap_bytes cells, rowtap_value *values, size_t count);

#endif
