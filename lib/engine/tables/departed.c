/* The text of the departed tables. docs/formats.md is the specification. */
#include "engine/tables/departed.h"

#include "base/error.h"
#include "core/chunk/schema_codec.h"
#include "core/offset/position_codec.h"

static rowtap_status parse_table(cursor *in, departed_list *list)
{
    if (!ARRAY_RESERVE(list->tables, list->capacity, list->count + 1))
        return ROWTAP_NO_MEMORY;
    rowtap_schema *schema = NULL;
    TRY(schema_decode(in, &schema, NULL));
    ancestor *table = &list->tables[list->count++];
    table->schema = schema;
    table->since = point_decode(in);
    table->aliases = optional_text_decode(in);
    table->kinship = choice_decode(in, ROWTAP_KINSHIP_LOST);
    return decoded_so_far(in);
}

rowtap_status departed_parse(const char *text, departed_list *out, rowtap_error **error)
{
    *out = (departed_list){0};
    if (!text)
        return ROWTAP_OK;
    rowtap_status status = buffer_append_unhexed(&out->bytes, text) ? ROWTAP_OK : ROWTAP_BAD_OFFSET;
    for (cursor in = cursor_over(buffer_bytes(&out->bytes)); status == ROWTAP_OK && in.left;)
        status = parse_table(&in, out);
    if (status == ROWTAP_NO_MEMORY || out->bytes.failed)
        return FAIL_NO_MEMORY(error);
    if (status != ROWTAP_OK)
        return FAIL(error, ROWTAP_BAD_OFFSET,
                    "the offset's list of departed tables is damaged\nStore the offset as rowtap gave it.");
    return ROWTAP_OK;
}

void departed_free(departed_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        rowtap_schema_free((rowtap_schema *)list->tables[i].schema);
    memory_free(list->tables);
    buffer_free(&list->bytes);
    *list = (departed_list){0};
}

void departed_append(buffer *text, const ancestor *table)
{
    buffer bytes = {0};
    schema_encode(&bytes, table->schema);
    point_encode(&bytes, table->since);
    optional_text_encode(&bytes, table->aliases);
    buffer_append_byte(&bytes, (uint8_t)table->kinship);
    buffer_append_hex(text, buffer_bytes(&bytes));
    text->failed |= bytes.failed;
    buffer_free(&bytes);
}
