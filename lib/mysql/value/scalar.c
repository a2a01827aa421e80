/* Each text is the one that a SELECT of the value gives, without ZEROFILL's padding. */
#include "mysql/value/scalar.h"

#include "base/number.h"

enum {
    GROUP_DIGITS = 9,
    MAX_DECIMAL_DIGITS = 81, /* inside JSON; a column has at most 65 */
    INET6_WORDS = 8,
};

/* A decimal is groups of nine digits in four bytes, with a shorter group at each end. The first bit is flipped, and so
 * is every bit of a negative number. */
typedef struct decimal_reader {
    cursor *in;
    bool negative;
    bool started;
    bool nonzero;
} decimal_reader;

static char *print_group(decimal_reader *reader, unsigned digits, char *out)
{
    static const uint8_t sizes[GROUP_DIGITS + 1] = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
    static const uint32_t limits[GROUP_DIGITS + 1] = {1,      10,      100,      1000,      10000,
                                                      100000, 1000000, 10000000, 100000000, 1000000000};
    if (!digits)
        return out;
    uint64_t top_bit = UINT64_C(1) << (8 * sizes[digits] - 1);
    uint64_t flipped = (reader->negative ? 2 * top_bit - 1 : 0) ^ (reader->started ? 0 : top_bit);
    uint32_t group = (uint32_t)(cursor_be(reader->in, sizes[digits]) ^ flipped);
    reader->started = true;
    reader->nonzero = reader->nonzero || group;
    if (group >= limits[digits]) {
        cursor_fail(reader->in);
        group = 0;
    }
    if (digits < GROUP_DIGITS)
        return number_print_padded(out, group, digits);
    *out = (char)('0' + group / limits[8]);
    return number_print_padded(out + 1, group % limits[8], 8);
}

void scalar_print_decimal(cursor *in, unsigned precision, unsigned scale, buffer *out)
{
    if (!in->left || !precision || precision > MAX_DECIMAL_DIGITS || scale > precision) {
        cursor_fail(in);
        return;
    }
    decimal_reader reader = {.in = in, .negative = !(in->at[0] & 0x80)};
    char text[MAX_DECIMAL_DIGITS + 3 + NUMBER_TEXT_SIZE];
    char *start = text + 1;
    *start = '0';
    char *end = print_group(&reader, (precision - scale) % GROUP_DIGITS, start + 1);
    for (unsigned left = (precision - scale) / GROUP_DIGITS; left; left--)
        end = print_group(&reader, GROUP_DIGITS, end);
    while (start + 1 < end && *start == '0')
        start++;
    if (scale)
        *end++ = '.';
    for (unsigned left = scale; left; left -= MIN(left, GROUP_DIGITS))
        end = print_group(&reader, MIN(left, GROUP_DIGITS), end);
    if (reader.negative && reader.nonzero)
        *--start = '-';
    buffer_append(out, start, (size_t)(end - start));
}

void scalar_print_uuid(const uint8_t *bytes, buffer *out)
{
    for (size_t i = 0; i < 16; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0)
            buffer_append_byte(out, '-');
        buffer_append_byte(out, (unsigned)"0123456789abcdef"[bytes[i] >> 4]);
        buffer_append_byte(out, (unsigned)"0123456789abcdef"[bytes[i] & 15]);
    }
}

void scalar_print_inet4(const uint8_t *bytes, buffer *out)
{
    buffer_printf(out, "%u.%u.%u.%u", bytes[0], bytes[1], bytes[2], bytes[3]);
}

/* Unlike RFC 5952, MariaDB also shortens a run of one zero word. */
void scalar_print_inet6(const uint8_t *bytes, buffer *out)
{
    unsigned words[INET6_WORDS];
    size_t gap = INET6_WORDS;
    size_t gap_size = 0;
    for (size_t i = 0, run = 0; i < INET6_WORDS; i++) {
        words[i] = (unsigned)bytes[2 * i] << 8 | bytes[2 * i + 1];
        run = words[i] ? 0 : run + 1;
        if (run > gap_size) {
            gap = i + 1 - run;
            gap_size = run;
        }
    }
    if (gap == 0 && (gap_size == 6 || (gap_size == 5 && words[5] == 0xFFFF))) {
        buffer_append_text(out, gap_size == 6 ? "::" : "::ffff:");
        scalar_print_inet4(bytes + 12, out);
        return;
    }
    for (size_t i = 0; i < INET6_WORDS; i++) {
        if (i == gap)
            buffer_append_text(out, "::");
        else if (i < gap || i >= gap + gap_size)
            buffer_printf(out, "%s%x", i && i != gap + gap_size ? ":" : "", words[i]);
    }
}
