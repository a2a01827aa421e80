/* Schemas for tests. */
#include "support/values.h"

#include "support/suite.h"

#include <stdio.h>

rowtap_schema *schema_of(const char *name, const rowtap_type *types, size_t count, size_t key_count)
{
    rowtap_schema *schema = NULL;
    assert_ok(rowtap_schema_new("test", name, bytes_of(NULL, 0), &schema, &test_error));
    for (size_t i = 0; i < count; i++) {
        char column_name[24];
        (void)snprintf(column_name, sizeof column_name, "c%zu", i);
        rowtap_column column = {.size = sizeof column,
                                .name = column_name,
                                .type_name = "test",
                                .type = types[i],
                                .nullable = i >= key_count};
        assert_ok(rowtap_schema_add_column(schema, &column, &test_error));
    }
    for (size_t i = 0; i < key_count; i++) {
        rowtap_key_part part = {.size = sizeof part, .column = i};
        assert_ok(rowtap_schema_add_key_part(schema, &part, &test_error));
    }
    return schema;
}
