/* Numbers as decimal text and back: exact, and the same under every locale and rounding mode. */
#ifndef ROWTAP_BASE_NUMBER_H
#define ROWTAP_BASE_NUMBER_H

#include <rowtap/common.h>

/* The room that a print function needs. It may scribble on all of it, writes no terminator, and returns the end. */
enum {
    NUMBER_TEXT_SIZE = 32
};

char *number_print_unsigned(char *out, uint64_t value);
char *number_print_signed(char *out, int64_t value);

/* Exactly `width` digits, from 1 to 8, with leading zeros. `value` must fit. */
char *number_print_padded(char *out, uint32_t value, unsigned width);

/* digits * 10^exponent. The digits end in no zero, except that zero itself is 0 * 10^0. */
typedef struct number_decimal {
    uint64_t digits;
    int exponent;
    bool negative;
} number_decimal;

/* The fewest digits that read back as `value`, and of those the nearest. `value` must be finite. */
number_decimal number_shortest_double(double value);
number_decimal number_shortest_float(float value);

/* These read all of `text` as [sign] digits [. digits] [e [sign] digits], where either run around the point may be
 * empty, and round to nearest, ties to even; too large a number becomes an infinity. They also read "NaN" and [sign]
 * "Infinity". They return false for any other text. */
bool number_parse_double(rowtap_bytes text, double *out);
bool number_parse_float(rowtap_bytes text, float *out);

#endif
