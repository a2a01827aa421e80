/* Serializes and parses a whole offset. Parsing goes through the builder's checks, so a parsed offset is one that could
 * have been built. */
#include "core/offset/internal.h"

#include "base/error.h"
#include "core/chunk/container.h"
#include "core/chunk/schema_codec.h"
#include "core/offset/position_codec.h"

enum {
    SECTION_SOURCE,
    SECTION_BOP,
    SECTION_TS,
    SECTION_CHW,
    SECTION_HAS_NOTES,
    SECTION_COUNT,
};

static const container_format blob_format = {
    .magic = "RTOF",
    .noun = "offset",
    .remedy = "Restore the offset together with the data that it describes, and keep it as raw bytes. Failing that, "
              "empty the copy and start again with no offset.",
    .version = ROWTAP_OFFSET_VERSION,
    .section_count = SECTION_COUNT,
    .max_bytes = CONTAINER_MAX_BYTES,
};

static rowtap_status encode_offset(buffer *out, const rowtap_offset *offset, rowtap_error **error)
{
    size_t count = entry_list_count(offset->tables);
    buffer section = {0};
    container_begin(out, &blob_format);
    source_encode(&section, &offset->head);
    container_take(out, SECTION_SOURCE, &section);
    bop_encode(&section, &offset->head);
    container_take(out, SECTION_BOP, &section);
    buffer_append_varint(&section, count);
    for (size_t i = 0; i < count; i++)
        schema_encode(&section, entry_list_get(offset->tables, i)->table.schema);
    container_take(out, SECTION_TS, &section);
    bool has_notes = offset->head.departed != NULL;
    for (size_t i = 0; i < count; i++) {
        table_entry_encode_progress(&section, entry_list_get(offset->tables, i));
        has_notes |= table_entry_has_notes(entry_list_get(offset->tables, i));
    }
    container_take(out, SECTION_CHW, &section);
    if (has_notes)
        container_take(out, SECTION_HAS_NOTES, &section);
    buffer_free(&section);
    return container_finish(out, &blob_format, error);
}

/* Threads that race here each make the same bytes, and all but the first throw theirs away. */
static rowtap_status cache_blob(rowtap_offset *offset, rowtap_error **error)
{
    buffer *made = memory_new(1, sizeof *made);
    if (!made)
        return FAIL_NO_MEMORY(error);
    rowtap_status status = encode_offset(made, offset, error);
    buffer *none = NULL;
    if (status != ROWTAP_OK || !atomic_compare_exchange_strong(&offset->blob, &none, made)) {
        buffer_free(made);
        memory_free(made);
    }
    return status;
}

rowtap_status rowtap_offset_serialize(const rowtap_offset *offset, rowtap_bytes *blob, rowtap_error **error)
{
    *blob = (rowtap_bytes){0};
    if (!atomic_load(&offset->blob))
        TRY(cache_blob((rowtap_offset *)offset, error));
    *blob = buffer_bytes(atomic_load(&offset->blob));
    return ROWTAP_OK;
}

static rowtap_status decode_head(cursor *sections, rowtap_offset **out, rowtap_error **error)
{
    rowtap_head head = {.size = sizeof head};
    TRY(source_decode(&sections[SECTION_SOURCE], &head));
    if (head.departed && sections[SECTION_HAS_NOTES].failed)
        return ROWTAP_BAD_OFFSET;
    return offset_decode_position(&sections[SECTION_BOP], &head, out, error);
}

static rowtap_status decode_tables(cursor *ts, cursor *chw, bool may_have_notes, entry_list **tables,
                                   rowtap_error **error)
{
    for (uint64_t left = cursor_varint(ts); left; left--) {
        rowtap_schema *schema = NULL;
        table_entry *entry = NULL;
        TRY(schema_decode(ts, &schema, error));
        rowtap_status status = table_entry_decode_progress(chw, schema, &entry, error);
        rowtap_schema_free(schema);
        TRY(status);
        TRY(entry_list_put(tables, entry_list_count(*tables), entry, error));
        if (!may_have_notes && table_entry_has_notes(entry))
            return ROWTAP_BAD_OFFSET;
    }
    TRY(decoded_whole(ts));
    return decoded_whole(chw);
}

rowtap_status rowtap_offset_parse(rowtap_bytes blob, rowtap_offset **out, rowtap_error **error)
{
    *out = NULL;
    cursor sections[SECTION_COUNT];
    TRY(container_open(blob, &blob_format, sections, error));
    rowtap_error *cause = NULL;
    rowtap_offset *offset = NULL;
    rowtap_status status = decode_head(sections, &offset, &cause);
    if (status == ROWTAP_OK)
        status = decode_tables(&sections[SECTION_TS], &sections[SECTION_CHW], !sections[SECTION_HAS_NOTES].failed,
                               &offset->tables, &cause);
    if (status == ROWTAP_OK)
        *out = offset;
    else
        rowtap_offset_free(offset);
    return container_decode_result(&blob_format, status, cause, error);
}
