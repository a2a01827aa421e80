/* Building, sharing, inspecting and ordering offsets. A failed addition leaves the offset as it was. */
#include "base/assert.h"
#include "core/offset/internal.h"

#include "base/error.h"
#include "core/key/key.h"
#include "core/offset/position_codec.h"

/* Fills in the defaults and clears what has no meaning, so that equal offsets have equal heads. */
static rowtap_status read_head(const rowtap_head *given, rowtap_head *head, rowtap_error **error)
{
    *head = (rowtap_head){0};
    if (given)
        sized_read(head, sizeof *head, given);
    if (!head->driver || !head->identity)
        return FAIL(error, ROWTAP_BAD_USAGE, "the head of an offset lacks its size, driver or identity");
    head->replay_end = NULL;
    head->lists_all_tables = false;
    if (!head->key_order)
        head->key_order = comparator_name(NULL);
    if (!head->position.text)
        head->position.text = "";
    if (!head->transaction) {
        head->ordinal = 0;
        head->begun = false;
    }
    return xids_check(head->pending_xids, head->pending_count, error);
}

static size_t text_size(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

/* Copies bytes to *room and advances it. Returns the copy, or NULL for no bytes. */
static const void *pack(char **room, const void *data, size_t size)
{
    if (!size)
        return NULL;
    void *copy = memcpy(*room, data, size);
    *room += size;
    return copy;
}

rowtap_status rowtap_offset_new(const rowtap_head *head, rowtap_offset **out, rowtap_error **error)
{
    *out = NULL;
    rowtap_head own;
    TRY(read_head(head, &own, error));
    const char **texts[] = {&own.driver,         &own.identity,    &own.key_order, &own.position.text,
                            &own.position.state, &own.transaction, &own.selection, &own.departed};
    size_t xids_size = own.pending_count * sizeof *own.pending_xids;
    size_t size = sizeof(rowtap_offset) + xids_size;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += text_size(*texts[i]);
    rowtap_offset *offset = memory_new(1, size);
    if (!offset)
        return FAIL_NO_MEMORY(error);

    char *room = (char *)(offset + 1);
    own.pending_xids = pack(&room, own.pending_xids, xids_size);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = pack(&room, *texts[i], text_size(*texts[i]));
    ASSERT(room == (char *)offset + size);
    atomic_init(&offset->references, 1);
    offset->head = own;
    *out = offset;
    return ROWTAP_OK;
}

rowtap_status offset_decode_position(cursor *bop, rowtap_head *head, rowtap_offset **out, rowtap_error **error)
{
    rowtap_status status = bop_decode(bop, head);
    if (status == ROWTAP_OK)
        status = rowtap_offset_new(head, out, error);
    memory_free(head->pending_xids);
    return status;
}

rowtap_status offset_derive(const rowtap_offset *base, const rowtap_head *head, rowtap_offset **out,
                            rowtap_error **error)
{
    TRY(rowtap_offset_new(head, out, error));
    (*out)->tables = entry_list_retain(base->tables);
    return ROWTAP_OK;
}

static rowtap_status check_unshared(rowtap_offset *offset, rowtap_error **error)
{
    if (atomic_load(&offset->references) != 1 || atomic_load(&offset->blob))
        return FAIL(error, ROWTAP_BAD_USAGE,
                    "an offset cannot change once it is shared or serialized\nBuild a new one instead.");
    return ROWTAP_OK;
}

static rowtap_status check_table(const rowtap_offset *offset, size_t table, rowtap_error **error)
{
    if (table >= offset_table_count(offset))
        return FAIL(error, ROWTAP_BAD_USAGE, "the offset has no such table\nAdd a table before its ranges.");
    return ROWTAP_OK;
}

static rowtap_status put_table(rowtap_offset *offset, size_t index, const rowtap_table_progress *table,
                               rowtap_error **error)
{
    table_entry *entry = NULL;
    TRY(check_unshared(offset, error));
    TRY(table_entry_new(table, &entry, error));
    for (size_t i = 0; i < table->range_count; i++) {
        rowtap_status status = table_entry_add_range(entry, &table->ranges[i], error);
        if (status != ROWTAP_OK) {
            table_entry_free(entry);
            return status;
        }
    }
    return entry_list_put(&offset->tables, index, entry, error);
}

rowtap_status rowtap_offset_add_table(rowtap_offset *offset, const rowtap_table_progress *table, rowtap_error **error)
{
    /* Cut short, it would read as having no ranges, and the rows that the host holds would come again. */
    if (!table || table->size < offsetof(rowtap_table_progress, range_count) + sizeof table->range_count)
        return FAIL(error, ROWTAP_BAD_USAGE, "a table of an offset lacks its size");
    rowtap_table_progress own;
    sized_read(&own, sizeof own, table);
    return put_table(offset, offset_table_count(offset), &own, error);
}

rowtap_status offset_set_table(rowtap_offset *offset, size_t index, const rowtap_table_progress *table,
                               rowtap_error **error)
{
    TRY(check_table(offset, index, error));
    return put_table(offset, index, table, error);
}

rowtap_status offset_remove_table(rowtap_offset *offset, size_t index, rowtap_error **error)
{
    TRY(check_unshared(offset, error));
    TRY(check_table(offset, index, error));
    entry_list *rest = NULL;
    rowtap_status status = entry_list_append_run(&rest, offset->tables, 0, index, error);
    if (status == ROWTAP_OK)
        status = entry_list_append_run(&rest, offset->tables, index + 1, offset_table_count(offset) - index - 1, error);
    entry_list_free(status == ROWTAP_OK ? offset->tables : rest);
    if (status == ROWTAP_OK)
        offset->tables = rest;
    return status;
}

rowtap_status offset_append_range(rowtap_offset *offset, size_t table, const rowtap_finished_range *range,
                                  rowtap_error **error)
{
    TRY(check_unshared(offset, error));
    TRY(check_table(offset, table, error));
    return entry_list_add_range(&offset->tables, table, range, error);
}

rowtap_offset *rowtap_offset_retain(const rowtap_offset *offset)
{
    rowtap_offset *shared = (rowtap_offset *)offset;
    if (shared)
        atomic_fetch_add(&shared->references, 1);
    return shared;
}

void rowtap_offset_free(rowtap_offset *offset)
{
    if (!offset || atomic_fetch_sub(&offset->references, 1) != 1)
        return;
    buffer *blob = atomic_load(&offset->blob);
    if (blob)
        buffer_free(blob);
    memory_free(blob);
    entry_list_free(offset->tables);
    memory_free(offset);
}

size_t offset_table_count(const rowtap_offset *offset)
{
    return entry_list_count(offset->tables);
}

const rowtap_head *rowtap_offset_head(const rowtap_offset *offset)
{
    return &offset->head;
}

const rowtap_table_progress *rowtap_offset_table(const rowtap_offset *offset, size_t index)
{
    return index < offset_table_count(offset) ? &entry_list_get(offset->tables, index)->table : NULL;
}

static int compare_heads(const rowtap_head *a, const rowtap_head *b)
{
    if (a->generation != b->generation)
        return a->generation < b->generation ? -1 : 1;
    int order = rowtap_point_compare(a->position.point, b->position.point);
    if (order)
        return order;
    if (a->ordinal != b->ordinal)
        return a->ordinal < b->ordinal ? -1 : 1;
    return a->begun - b->begun;
}

rowtap_status rowtap_offset_compare(const rowtap_offset *a, const rowtap_offset *b, int *order, rowtap_error **error)
{
    *order = 0;
    if (!text_equal(a->head.driver, b->head.driver) ||
        (a->head.generation == b->head.generation && !text_equal(a->head.identity, b->head.identity)))
        return FAIL(error, ROWTAP_BAD_OFFSET,
                    "the offsets come from different sources: %s %s, and %s %s\n"
                    "Keep each capture's offset apart from the others'.",
                    a->head.driver, a->head.identity, b->head.driver, b->head.identity);
    *order = compare_heads(&a->head, &b->head);
    return ROWTAP_OK;
}
