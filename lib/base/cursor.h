/* The one way to read bytes from a socket or a file. A read past the end sets `failed`, empties the cursor and yields
 * zero or nothing, so a parser checks once, before it trusts what it read. */
#ifndef ROWTAP_BASE_CURSOR_H
#define ROWTAP_BASE_CURSOR_H

#include "base/memory.h"

typedef struct cursor {
    const char *at;
    size_t left;
    bool failed;
} cursor;

static inline cursor cursor_over(rowtap_bytes bytes)
{
    return (cursor){bytes.data ? bytes.data : "", bytes.size, false};
}

static inline void cursor_fail(cursor *in)
{
    in->left = 0;
    in->failed = true;
}

/* Whether everything was read, and no more. */
static inline bool cursor_done(const cursor *in)
{
    return !in->failed && in->left == 0;
}

static inline rowtap_bytes cursor_bytes(cursor *in, uint64_t size)
{
    if (size > in->left) {
        cursor_fail(in);
        return bytes_of(in->at, 0);
    }
    rowtap_bytes bytes = bytes_of(in->at, (size_t)size);
    in->at += size;
    in->left -= (size_t)size;
    return bytes;
}

static inline rowtap_bytes cursor_rest(cursor *in)
{
    return cursor_bytes(in, in->left);
}

/* An unsigned integer of up to 8 bytes, least significant first. It loads a whole word where there is one, since a word
 * that is put together in memory stalls the CPU when it is read back. */
static inline uint64_t cursor_le(cursor *in, size_t width)
{
    if (width > in->left || width > sizeof(uint64_t)) {
        cursor_fail(in);
        return 0;
    }
    uint64_t value = 0;
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && width > 1 && in->left >= sizeof value) {
        memcpy(&value, in->at, sizeof value);
        value &= UINT64_MAX >> (64 - 8 * width);
    } else {
        for (size_t i = width; i-- > 0;)
            value = value << 8 | (uint8_t)in->at[i];
    }
    cursor_bytes(in, width);
    return value;
}

/* The same, most significant first. */
static inline uint64_t cursor_be(cursor *in, size_t width)
{
    uint64_t value = __builtin_bswap64(cursor_le(in, width));
    return width && width <= sizeof value ? value >> (64 - 8 * width) : 0;
}

static inline uint8_t cursor_byte(cursor *in)
{
    return (uint8_t)cursor_le(in, 1);
}

/* Text up to a zero byte, which is consumed. It is "" on failure. */
const char *cursor_text(cursor *in);

/* What buffer_append_varint and buffer_append_sized wrote. A varint longer than it need be is a failure. */
uint64_t cursor_varint(cursor *in);
rowtap_bytes cursor_sized(cursor *in);

#endif
