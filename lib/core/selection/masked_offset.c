/* Seals ranges as the SIV mode does, with HMAC for both of its jobs: a tag of the plain bytes authenticates them, and
 * seeds the stream that hides them. It needs no random number, so equal offsets still have equal blobs. */
#include "core/selection/masked_offset.h"

#include "base/error.h"
#include "core/offset/offset.h"
#include "core/offset/table_entry.h"

/* The first byte of each message to HMAC, so that no tag is ever a piece of a stream. */
enum {
    FOR_TAG = 1,
    FOR_STREAM = 2,
};

/* `plain` starts with FOR_TAG, which is neither encrypted nor stored. */
static void apply_stream(const mask_key *key, const uint8_t tag[HMAC_SIZE], buffer *plain)
{
    uint8_t seed[1 + HMAC_SIZE + sizeof(uint64_t)] = {FOR_STREAM};
    memcpy(seed + 1, tag, HMAC_SIZE);
    for (uint64_t at = 0; at + 1 < plain->size; at += HMAC_SIZE) {
        uint8_t stream[HMAC_SIZE];
        for (size_t i = 0; i < sizeof at; i++)
            seed[1 + HMAC_SIZE + i] = (uint8_t)(at >> 8 * i);
        hmac_compute(&key->ranges, bytes_of(seed, sizeof seed), stream);
        for (size_t i = 0; i < HMAC_SIZE && at + i + 1 < plain->size; i++)
            ((uint8_t *)plain->data)[at + i + 1] ^= stream[i];
    }
}

/* Writes the tag and the encrypted ranges in hexadecimal. Returns false without memory. */
static bool seal_ranges(const rowtap_table_progress *table, const mask_key *key, buffer *sealed)
{
    buffer plain = {0};
    buffer_append_byte(&plain, FOR_TAG);
    table_ranges_encode(&plain, table);
    sealed->failed = plain.failed;
    if (!plain.failed) {
        uint8_t tag[HMAC_SIZE];
        hmac_compute(&key->ranges, buffer_bytes(&plain), tag);
        apply_stream(key, tag, &plain);
        buffer_append_hex(sealed, bytes_of(tag, sizeof tag));
        buffer_append_hex(sealed, bytes_of(plain.data + 1, plain.size - 1));
    }
    buffer_free(&plain);
    return buffer_text(sealed) != NULL;
}

/* Makes *copy from the original when it is first needed. */
static rowtap_status replace_table(const rowtap_offset *original, rowtap_offset **copy, size_t index,
                                   const rowtap_table_progress *table, rowtap_error **error)
{
    if (!*copy)
        TRY(offset_derive(original, rowtap_offset_head(original), copy, error));
    return offset_set_table(*copy, index, table, error);
}

static rowtap_status take_copy(rowtap_offset **offset, rowtap_offset *copy, rowtap_status status)
{
    bool replaces = copy && status == ROWTAP_OK;
    rowtap_offset_free(replaces ? *offset : copy);
    if (replaces)
        *offset = copy;
    return status;
}

static rowtap_status seal_table(const rowtap_offset *original, rowtap_offset **copy, size_t index, const view *seen,
                                const mask_key *key, rowtap_error **error)
{
    rowtap_table_progress table = *rowtap_offset_table(original, index);
    bool seals = seen->masks_key && table.range_count;
    bool strips = seen->without_fills && table.schema == seen->source;
    if (!seals && !strips)
        return ROWTAP_OK;
    buffer sealed = {0};
    bool has_memory = !seals || seal_ranges(&table, key, &sealed);
    if (seals) {
        table.phase = ROWTAP_PHASE_PARTIAL;
        table.range_count = 0;
        table.sealed_ranges = sealed.data;
    }
    if (strips)
        table.schema = seen->without_fills;
    rowtap_status status = has_memory ? replace_table(original, copy, index, &table, error) : FAIL_NO_MEMORY(error);
    buffer_free(&sealed);
    return status;
}

/* A table moves up in the offset when one before it is dropped, so it is looked for from its own index down. */
static bool find_table(const rowtap_offset *offset, const view *seen, size_t *index)
{
    for (*index = MIN(*index + 1, offset_table_count(offset)); (*index)-- > 0;) {
        if (text_equal(rowtap_offset_table(offset, *index)->schema->table.name, seen->source->table.name))
            return true;
    }
    return false;
}

rowtap_status masked_offset_seal(rowtap_offset **offset, const view *views, size_t view_count, const mask_key *key,
                                 rowtap_error **error)
{
    rowtap_offset *copy = NULL;
    rowtap_status status = ROWTAP_OK;
    for (size_t i = 0; i < view_count && status == ROWTAP_OK; i++) {
        size_t index = i;
        if ((views[i].masks_key || views[i].without_fills) && find_table(*offset, &views[i], &index))
            status = seal_table(*offset, &copy, index, &views[i], key, error);
    }
    return take_copy(offset, copy, status);
}

static bool open_ranges(const char *sealed, const mask_key *key, buffer *plain)
{
    uint8_t tag[HMAC_SIZE];
    buffer bytes = {0};
    bool is_whole = buffer_append_unhexed(&bytes, sealed) && bytes.size >= sizeof tag;
    if (is_whole) {
        memcpy(tag, bytes.data, sizeof tag);
        buffer_append_byte(plain, FOR_TAG);
        buffer_append(plain, bytes.data + sizeof tag, bytes.size - sizeof tag);
    }
    plain->failed |= bytes.failed;
    buffer_free(&bytes);
    if (!is_whole || plain->failed)
        return false;
    apply_stream(key, tag, plain);
    uint8_t expected[HMAC_SIZE];
    hmac_compute(&key->ranges, buffer_bytes(plain), expected);
    return memcmp(tag, expected, sizeof tag) == 0;
}

static rowtap_status restore_ranges(const rowtap_offset *original, rowtap_offset **copy, size_t index,
                                    rowtap_bytes ranges, rowtap_error **error)
{
    rowtap_table_progress table = *rowtap_offset_table(original, index);
    table.phase = ROWTAP_PHASE_COPYING;
    table.sealed_ranges = NULL;
    table_entry *entry = NULL;
    TRY(table_entry_new(&table, &entry, error));
    cursor in = cursor_over(ranges);
    rowtap_status status = table_entry_decode_ranges(&in, entry, NULL);
    if (status == ROWTAP_OK)
        status = replace_table(original, copy, index, &entry->table, error);
    else if (status == ROWTAP_NO_MEMORY)
        status = FAIL_NO_MEMORY(error);
    else
        status = ROWTAP_OK; /* they are not this table's, so they stay sealed */
    table_entry_free(entry);
    return status;
}

rowtap_status masked_offset_unseal(rowtap_offset **offset, const mask_key *key, rowtap_error **error)
{
    rowtap_offset *copy = NULL;
    rowtap_status status = ROWTAP_OK;
    for (size_t i = 0; mask_key_is_set(key) && i < offset_table_count(*offset) && status == ROWTAP_OK; i++) {
        const char *sealed = rowtap_offset_table(*offset, i)->sealed_ranges;
        buffer plain = {0};
        if (sealed && open_ranges(sealed, key, &plain))
            status = restore_ranges(*offset, &copy, i, bytes_of(plain.data + 1, plain.size - 1), error);
        else if (plain.failed)
            status = FAIL_NO_MEMORY(error);
        buffer_free(&plain);
    }
    return take_copy(offset, copy, status);
}
