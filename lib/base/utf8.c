/* UTF-8 checks and conversions. */
#include "base/utf8.h"

#include "base/memory.h"

bool utf8_is_valid_slowly(rowtap_bytes text)
{
    size_t at = 0;
    while (at < text.size) {
        uint32_t code_point = 0;
        size_t size = sizeof(uint64_t);
        if (text.size - at < size || (utf8_word(text.data + at) & UTF8_HIGH_BITS))
            size = utf8_decode(bytes_of(text.data + at, text.size - at), &code_point);
        if (size == 0)
            return false;
        at += size;
    }
    return true;
}

size_t utf8_decode(rowtap_bytes text, uint32_t *code_point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text.data;
    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t size = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || size > text.size)
        return 0;

    uint32_t value = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    *code_point = value;
    return value < least[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff) ? 0 : size;
}

size_t utf8_encode(uint32_t code_point, char *out)
{
    static const uint8_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t size = 1U + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    for (size_t i = size - 1; i > 0; i--, code_point >>= 6)
        out[i] = (char)(0x80 | (code_point & 0x3f));
    out[0] = (char)(lead[size] | code_point);
    return size;
}
