/* The growable byte buffer. Its capacity always exceeds its size, so there is room for a terminating zero. */
#include "base/buffer.h"

#include <stdio.h>

void buffer_free(buffer *out)
{
    memory_free(out->data);
    *out = (buffer){0};
}

bool buffer_grow(buffer *out, size_t extra)
{
    if (extra >= SIZE_MAX / 2 || !memory_reserve(&out->data, &out->capacity, MAX(out->size + extra + 1, 32), 1))
        out->failed = true;
    return !out->failed;
}

void buffer_printf(buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(out, format, arguments);
    va_end(arguments);
}

void buffer_vprintf(buffer *out, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(NULL, 0, format, again);
    va_end(again);
    char *room = size >= 0 ? buffer_room(out, (size_t)size) : NULL;
    if (room)
        out->size += (size_t)vsnprintf(room, (size_t)size + 1, format, arguments);
    else
        out->failed = true;
}

void buffer_append_quoted(buffer *out, rowtap_bytes text, char quote)
{
    buffer_append(out, &quote, 1);
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == quote)
            buffer_append(out, &quote, 1);
        buffer_append(out, &text.data[i], 1);
    }
    buffer_append(out, &quote, 1);
}

const char *buffer_append_unquoted(buffer *out, const char *quoted)
{
    for (const char *at = quoted + 1; *at; at++) {
        if (*at == *quoted && *++at != *quoted)
            return at;
        buffer_append(out, at, 1);
    }
    return NULL;
}

static const char digits[] = "0123456789abcdef";

void buffer_append_hex(buffer *out, rowtap_bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = (uint8_t)bytes.data[i];
        buffer_append(out, &digits[byte >> 4], 1);
        buffer_append(out, &digits[byte & 15], 1);
    }
}

bool buffer_append_unhexed(buffer *out, const char *hex)
{
    size_t size = strspn(hex, digits);
    for (size_t i = 0; i + 1 < size; i += 2)
        buffer_append_byte(out,
                           (uint8_t)((strchr(digits, hex[i]) - digits) << 4 | (strchr(digits, hex[i + 1]) - digits)));
    return !hex[size] && size % 2 == 0;
}

void buffer_append_le(buffer *out, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        buffer_append_byte(out, (uint8_t)(value >> (8 * i)));
}

void buffer_append_be(buffer *out, uint64_t value, size_t width)
{
    for (size_t i = width; i-- > 0;)
        buffer_append_byte(out, (uint8_t)(value >> (8 * i)));
}

void buffer_append_varint(buffer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_append_byte(out, (uint8_t)(value | 0x80));
    buffer_append_byte(out, (uint8_t)value);
}

void buffer_append_sized(buffer *out, rowtap_bytes bytes)
{
    buffer_append_varint(out, bytes.size);
    buffer_append(out, bytes.data, bytes.size);
}

const char *buffer_text(buffer *out)
{
    char *room = buffer_room(out, 0);
    if (!room)
        return NULL;
    *room = '\0';
    return out->data;
}
