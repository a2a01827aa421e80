/* UTF-8 as the Unicode standard defines it: shortest forms only, no surrogates, nothing past U+10FFFF. */
#ifndef ROWTAP_BASE_UTF8_H
#define ROWTAP_BASE_UTF8_H

#include <rowtap/common.h>

bool utf8_is_ascii(rowtap_bytes text);
bool utf8_is_valid(rowtap_bytes text);

/* Reads the first character of `text`, which is not empty. Returns its size, or 0 if it is malformed. */
size_t utf8_decode(rowtap_bytes text, uint32_t *code_point);

/* Writes up to 4 bytes, and returns how many. */
size_t utf8_encode(uint32_t code_point, char *out);

#endif
