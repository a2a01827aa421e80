/* A growable byte buffer. A zeroed buffer is empty. A failed allocation sets `failed` and makes later appends do
 * nothing, so a writer checks once, at the end. */
#ifndef ROWTAP_BASE_BUFFER_H
#define ROWTAP_BASE_BUFFER_H

#include "base/memory.h"

#include <stdarg.h>

typedef struct buffer {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
} buffer;

/* Leaves it zeroed. */
void buffer_free(buffer *out);

bool buffer_grow(buffer *out, size_t extra);

/* Makes room for `extra` more bytes and returns where they go, or NULL. The caller adds what it wrote to `size`. */
static inline char *buffer_room(buffer *out, size_t extra)
{
    if (out->failed || (out->capacity - out->size <= extra && !buffer_grow(out, extra)))
        return NULL;
    return out->data + out->size;
}

static inline void buffer_append(buffer *out, const void *data, size_t size)
{
    char *room = buffer_room(out, size);
    if (room && size) {
        memcpy(room, data, size);
        out->size += size;
    }
}

static inline void buffer_append_byte(buffer *out, unsigned byte)
{
    char *room = buffer_room(out, 1);
    if (room) {
        *room = (char)byte;
        out->size++;
    }
}

static inline void buffer_append_text(buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

/* Empties it and forgets a failure, but keeps the room. */
static inline void buffer_clear(buffer *out)
{
    out->size = 0;
    out->failed = false;
}

static inline rowtap_bytes buffer_bytes(const buffer *in)
{
    return bytes_of(in->data, in->size);
}

/* Not for floats, whose form would depend on the host's locale. */
void buffer_printf(buffer *out, const char *format, ...) ROWTAP_PRINTF(2);
void buffer_vprintf(buffer *out, const char *format, va_list arguments);

/* Puts `text` between two `quote` characters, doubling those inside it. */
void buffer_append_quoted(buffer *out, rowtap_bytes text, char quote);

/* The reverse, for text that starts with its quote. Returns what follows the closing one, or NULL if there is none. */
const char *buffer_append_unquoted(buffer *out, const char *quoted);

void buffer_append_hex(buffer *out, rowtap_bytes bytes);

/* The reverse. Returns false unless the text is pairs of lower-case hexadecimal digits. */
bool buffer_append_unhexed(buffer *out, const char *hex);

/* The low `width` bytes of `value`, least or most significant first. */
void buffer_append_le(buffer *out, uint64_t value, size_t width);
void buffer_append_be(buffer *out, uint64_t value, size_t width);

/* Unsigned LEB128; and bytes preceded by their size in that form. */
void buffer_append_varint(buffer *out, uint64_t value);
void buffer_append_sized(buffer *out, rowtap_bytes bytes);

/* The contents with a terminating zero, valid until the next append; NULL if the buffer has failed. */
const char *buffer_text(buffer *out);

#endif
