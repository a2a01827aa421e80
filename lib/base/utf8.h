/* UTF-8 as the Unicode standard defines it: shortest forms only, no surrogates, nothing past U+10FFFF. */
#ifndef ROWTAP_BASE_UTF8_H
#define ROWTAP_BASE_UTF8_H

#include <rowtap/common.h>

#include <string.h>

#define UTF8_HIGH_BITS UINT64_C(0x8080808080808080)

static inline uint64_t utf8_word(const char *at)
{
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    return word;
}

/* The last vector or word overlaps the one before. The compiler makes SSE2, NEON or plain words of a vector. */
static inline bool utf8_is_ascii(rowtap_bytes text)
{
    uint64_t bits = 0;
    uint64_t all __attribute__((vector_size(16)));
    if (text.size >= sizeof all) {
        memcpy(&all, text.data + text.size - sizeof all, sizeof all);
        for (size_t at = 0; at + sizeof all < text.size; at += sizeof all) {
            __typeof__(all) next;
            memcpy(&next, text.data + at, sizeof next);
            all |= next;
        }
        bits = all[0] | all[1];
    } else if (text.size >= sizeof bits) {
        bits = utf8_word(text.data) | utf8_word(text.data + text.size - sizeof bits);
    } else {
        for (size_t at = 0; at < text.size; at++)
            bits |= (uint8_t)text.data[at];
    }
    return (bits & UTF8_HIGH_BITS) == 0;
}

bool utf8_is_valid_slowly(rowtap_bytes text);

static inline bool utf8_is_valid(rowtap_bytes text)
{
    return utf8_is_ascii(text) || utf8_is_valid_slowly(text);
}

/* Reads the first character of `text`, which is not empty. Returns its size, or 0 if it is malformed. */
size_t utf8_decode(rowtap_bytes text, uint32_t *code_point);

/* Writes up to 4 bytes, and returns how many. */
size_t utf8_encode(uint32_t code_point, char *out);

#endif
