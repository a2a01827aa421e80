/* Short ways to write values and schemas in tests. */
#ifndef ROWTAP_TESTS_VALUES_H
#define ROWTAP_TESTS_VALUES_H

#include <rowtap/schema.h>

#include "base/memory.h"

static inline rowtap_value number_value(rowtap_type type, int64_t number)
{
    return (rowtap_value){.type = type, .integer = number};
}

static inline rowtap_value bytes_value(rowtap_type type, const char *text)
{
    return (rowtap_value){.type = type, .bytes = bytes_of_text(text)};
}

/* Table `test.<name>` with columns c0, c1 and so on, of which the first `key_count` are the key. The caller frees it.
 */
rowtap_schema *schema_of(const char *name, const rowtap_type *types, size_t count, size_t key_count);

#endif
