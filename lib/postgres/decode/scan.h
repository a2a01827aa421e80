/* Pieces of the server's text, read through a cursor. What does not match fails the cursor. */
#ifndef ROWTAP_POSTGRES_SCAN_H
#define ROWTAP_POSTGRES_SCAN_H

#include "base/cursor.h"

/* Consumes `text` if it comes next. */
static inline bool pg_scan_optional(cursor *in, const char *text)
{
    size_t size = strlen(text);
    if (in->left < size || memcmp(in->at, text, size) != 0)
        return false;
    cursor_bytes(in, size);
    return true;
}

static inline void pg_scan_exactly(cursor *in, const char *text)
{
    if (!pg_scan_optional(in, text))
        cursor_fail(in);
}

/* From one to `max_digits` digits, which is at most 19. */
static inline uint64_t pg_scan_digits(cursor *in, size_t max_digits)
{
    uint64_t value = 0;
    size_t count = 0;
    for (size_t limit = MIN(in->left, max_digits); count < limit && in->at[count] >= '0' && in->at[count] <= '9';)
        value = value * 10 + (uint64_t)(in->at[count++] - '0');
    if (count == 0)
        cursor_fail(in);
    cursor_bytes(in, count);
    return value;
}

/* The value of a hexadecimal digit, or 16. */
static inline unsigned pg_hex_digit(char digit)
{
    unsigned decimal = (unsigned)(digit - '0');
    unsigned letter = (unsigned)((digit | 0x20) - 'a');
    return decimal < 10 ? decimal : letter < 6 ? letter + 10 : 16;
}

#endif
