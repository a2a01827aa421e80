/* The bytes of an offset's source, log position and watermarks. docs/formats.md is the specification; a change here
 * needs a new format version. */
#include "core/offset/position_codec.h"

#include "base/error.h"
#include "core/chunk/schema_codec.h"

void point_encode(buffer *out, rowtap_point point)
{
    buffer_append_le(out, point.epoch, sizeof point.epoch);
    buffer_append_le(out, point.file, sizeof point.file);
    buffer_append_le(out, point.offset, sizeof point.offset);
}

rowtap_point point_decode(cursor *in)
{
    rowtap_point point;
    point.epoch = (uint32_t)cursor_le(in, sizeof point.epoch);
    point.file = (uint32_t)cursor_le(in, sizeof point.file);
    point.offset = cursor_le(in, sizeof point.offset);
    return point;
}

rowtap_status xids_check(const uint32_t *xids, size_t count, rowtap_error **error)
{
    if (count > POSITION_MAX_XIDS)
        return FAIL(error, ROWTAP_BAD_USAGE, "a list of transactions has more than %d entries", POSITION_MAX_XIDS);
    if (count && !xids)
        return FAIL(error, ROWTAP_BAD_USAGE, "a list of transactions has a count but no entries");
    return ROWTAP_OK;
}

static void xids_encode(buffer *out, const uint32_t *xids, size_t count)
{
    buffer_append_varint(out, count);
    for (size_t i = 0; i < count; i++)
        buffer_append_le(out, xids[i], sizeof *xids);
}

static rowtap_status xids_decode(cursor *in, const uint32_t **out, size_t *count)
{
    uint64_t claimed = cursor_varint(in);
    if (claimed > in->left / sizeof **out)
        cursor_fail(in);
    if (in->failed || claimed == 0)
        return decoded_so_far(in);
    uint32_t *xids = memory_new((size_t)claimed, sizeof *xids);
    if (!xids)
        return ROWTAP_NO_MEMORY;
    for (size_t i = 0; i < claimed; i++)
        xids[i] = (uint32_t)cursor_le(in, sizeof *xids);
    *out = xids;
    *count = (size_t)claimed;
    return ROWTAP_OK;
}

void source_encode(buffer *out, const rowtap_head *head)
{
    text_encode(out, head->driver);
    text_encode(out, head->identity);
    text_encode(out, head->key_order);
    optional_text_encode(out, head->selection);
    buffer_append_le(out, head->generation, sizeof head->generation);
    if (head->departed)
        text_encode(out, head->departed);
}

rowtap_status source_decode(cursor *in, rowtap_head *head)
{
    head->driver = cursor_text(in);
    head->identity = cursor_text(in);
    head->key_order = cursor_text(in);
    head->selection = optional_text_decode(in);
    head->generation = (uint32_t)cursor_le(in, sizeof head->generation);
    head->departed = in->left ? cursor_text(in) : NULL;
    return decoded_whole(in);
}

void bop_encode(buffer *out, const rowtap_head *head)
{
    point_encode(out, head->position.point);
    text_encode(out, head->position.text);
    optional_text_encode(out, head->position.state);
    optional_text_encode(out, head->transaction);
    if (head->transaction) {
        buffer_append_varint(out, head->ordinal);
        buffer_append_byte(out, head->begun);
    }
    xids_encode(out, head->pending_xids, head->pending_count);
}

rowtap_status bop_decode(cursor *in, rowtap_head *head)
{
    head->position.point = point_decode(in);
    head->position.text = cursor_text(in);
    head->position.state = optional_text_decode(in);
    head->transaction = optional_text_decode(in);
    if (head->transaction) {
        head->ordinal = cursor_varint(in);
        head->begun = choice_decode(in, true);
    }
    TRY(xids_decode(in, &head->pending_xids, &head->pending_count));
    return decoded_whole(in);
}

void watermark_encode(buffer *out, const rowtap_watermark *watermark)
{
    point_encode(out, watermark->low);
    point_encode(out, watermark->high);
    buffer_append_le(out, watermark->xmax, sizeof watermark->xmax);
    xids_encode(out, watermark->running, watermark->running_count);
}

rowtap_status watermark_decode(cursor *in, rowtap_watermark *watermark)
{
    *watermark = (rowtap_watermark){.size = sizeof *watermark, .exact = true};
    watermark->low = point_decode(in);
    watermark->high = point_decode(in);
    watermark->xmax = (uint32_t)cursor_le(in, sizeof watermark->xmax);
    return xids_decode(in, &watermark->running, &watermark->running_count);
}
