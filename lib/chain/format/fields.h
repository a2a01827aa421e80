/* Tagged fields, in which everything but rows is stored. A field is a number or bytes. One that is zero or empty is
 * left out, and one that a reader does not know is passed over, so a later release may add fields. A list is one field
 * of sized items. */
#ifndef ROWTAP_CHAIN_FORMAT_FIELDS_H
#define ROWTAP_CHAIN_FORMAT_FIELDS_H

#include "base/buffer.h"
#include "base/cursor.h"

enum {
    FIELDS_KNOWN = 16 /* tags run from 1 to below this */
};

typedef struct fields {
    uint64_t number[FIELDS_KNOWN];
    rowtap_bytes bytes[FIELDS_KNOWN]; /* borrowed from what was parsed */
} fields;

void fields_put_number(buffer *out, unsigned tag, uint64_t number);
void fields_put_bytes(buffer *out, unsigned tag, rowtap_bytes bytes);

/* Text is stored with its terminator, so it can be used in place. NULL is left out. */
void fields_put_text(buffer *out, unsigned tag, const char *text);

/* What is appended between fields_begin and fields_end, given the first one's result, becomes a field of bytes; with
 * the tag 0, a sized item. They nest. */
size_t fields_begin(buffer *out, unsigned tag);
void fields_end(buffer *out, size_t begun);

/* Returns false if `bytes` are not fields. */
bool fields_parse(rowtap_bytes bytes, fields *out);

/* NULL if the field is absent, or is not terminated text. */
const char *fields_text(const fields *in, unsigned tag);

#endif
