/* The chunk object. Its blob is made with it. */
#include "chunk/chunk.h"

#include "base/error.h"
#include "chunk/encoding.h"
#include "chunk/envelope.h"

typedef struct whole_chunk {
    rowtap_chunk shown;
    char *identity;
    char *key_order;
    buffer blob;
} whole_chunk;

enum {
    SECTION_SOURCE,
    SECTION_SCHEMA,
    SECTION_RANGE,
    SECTION_COUNT,
};

static const envelope_format chunk_format = {
    .magic = "RTCK",
    .noun = "chunk",
    .remedy = "Pass on the chunk's blob unchanged, or plan the table again.",
    .version = 1,
    .section_count = SECTION_COUNT,
    .max_bytes = ENVELOPE_MAX_BYTES,
};

static rowtap_status fill_in(whole_chunk *chunk, const rowtap_range *range, rowtap_error **error)
{
    if (!chunk->identity || !chunk->key_order || !range_copy(chunk->shown.schema, range, &chunk->shown.range))
        return FAIL_NO_MEMORY(error);
    buffer section = {0};
    envelope_begin(&chunk->blob, &chunk_format);
    text_encode(&section, chunk->identity);
    text_encode(&section, chunk->key_order);
    envelope_take(&chunk->blob, SECTION_SOURCE, &section);
    schema_encode(&section, chunk->shown.schema);
    envelope_take(&chunk->blob, SECTION_SCHEMA, &section);
    range_encode(&section, chunk->shown.schema, &chunk->shown.range);
    envelope_take(&chunk->blob, SECTION_RANGE, &section);
    buffer_free(&section);
    TRY(envelope_finish(&chunk->blob, &chunk_format, error));
    chunk->shown.blob = buffer_bytes(&chunk->blob);
    return ROWTAP_OK;
}

rowtap_status chunk_new(const rowtap_schema *schema, const rowtap_range *range, const char *identity,
                        const char *key_order, rowtap_chunk **out, rowtap_error **error)
{
    *out = NULL;
    TRY(range_check(schema, range, error));
    whole_chunk *chunk = memory_new(1, sizeof *chunk);
    if (!chunk)
        return FAIL_NO_MEMORY(error);
    chunk->shown.schema = rowtap_schema_retain(schema);
    chunk->identity = memory_copy_text(identity);
    chunk->key_order = memory_copy_text(key_order);
    rowtap_status status = fill_in(chunk, range, error);
    if (status == ROWTAP_OK)
        *out = &chunk->shown;
    else
        rowtap_chunk_free(&chunk->shown);
    return status;
}

static rowtap_status decode_with_schema(cursor *sections, const rowtap_schema *schema, rowtap_chunk **out,
                                        rowtap_error **error)
{
    const char *identity = cursor_text(&sections[SECTION_SOURCE]);
    const char *key_order = cursor_text(&sections[SECTION_SOURCE]);
    range_keys keys;
    rowtap_range range = range_decode(&sections[SECTION_RANGE], schema, &keys);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        TRY(decoded_whole(&sections[i]));
    return chunk_new(schema, &range, identity, key_order, out, error);
}

rowtap_status rowtap_chunk_parse(rowtap_bytes blob, rowtap_chunk **out, rowtap_error **error)
{
    *out = NULL;
    cursor sections[SECTION_COUNT];
    TRY(envelope_open(blob, &chunk_format, sections, error));
    rowtap_error *cause = NULL;
    rowtap_schema *schema = NULL;
    rowtap_status status = schema_decode(&sections[SECTION_SCHEMA], &schema, &cause);
    if (status == ROWTAP_OK)
        status = decode_with_schema(sections, schema, out, &cause);
    rowtap_schema_free(schema);
    return envelope_verdict(&chunk_format, status, cause, error);
}

void rowtap_chunk_free(rowtap_chunk *chunk)
{
    whole_chunk *whole = (whole_chunk *)chunk;
    if (!chunk)
        return;
    rowtap_schema_free((rowtap_schema *)chunk->schema);
    range_free(&chunk->range);
    memory_free(whole->identity);
    memory_free(whole->key_order);
    buffer_free(&whole->blob);
    memory_free(whole);
}

const char *chunk_identity(const rowtap_chunk *chunk)
{
    return ((const whole_chunk *)chunk)->identity;
}

const char *chunk_key_order(const rowtap_chunk *chunk)
{
    return ((const whole_chunk *)chunk)->key_order;
}
