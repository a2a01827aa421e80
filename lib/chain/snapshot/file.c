/* The bytes of a snapshot file, which docs/chain-format.md gives. */
#include "chain/snapshot/file.h"

#include "base/error.h"
#include "chain/format/fields.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define DRAFT_NAME SNAPSHOT_FOLDER "/draft"
#define FILE_NAME "%020" PRIu64 "-%" PRIu64
#define BLOCK_SUMMARY ((chain_block_kind)16)

enum {
    TAIL_SIZE = 8,
};

enum {
    SUMMARY_STORE = 1,
    SUMMARY_TABLE = 2,
    SUMMARY_POSITION = 3,
    SUMMARY_COMMIT = 4,
    SUMMARY_PERIOD = 5,
    SUMMARY_ROWS = 6,
    SUMMARY_GROUP_BY = 7,
};

enum {
    GROUP_LABEL = 1,
    GROUP_ROWS = 2,
    GROUP_IS_HELD = 3,
};

void snapshot_free(snapshot *part)
{
    memory_free(part->group_by);
    part->group_by = NULL;
    groups_free(&part->groups);
}

void snapshot_name_folder(size_t table, char name[CHAIN_NAME_SIZE])
{
    (void)snprintf(name, CHAIN_NAME_SIZE, SNAPSHOT_FOLDER "/%zu", table);
}

void snapshot_name(const snapshot *part, char name[CHAIN_NAME_SIZE])
{
    (void)snprintf(name, CHAIN_NAME_SIZE, SNAPSHOT_FOLDER "/%zu/" FILE_NAME, part->table, part->position, part->serial);
}

bool snapshot_parse_name(const char *name, snapshot *part)
{
    char *end = NULL;
    part->position = strtoull(name, &end, 10);
    part->serial = *end == '-' ? strtoull(end + 1, NULL, 10) : 0;
    char again[CHAIN_NAME_SIZE];
    (void)snprintf(again, sizeof again, FILE_NAME, part->position, part->serial);
    return text_equal(name, again);
}

/* Returns ROWTAP_END for bytes that are no list of groups. */
static rowtap_status read_groups(rowtap_bytes list, snapshot *part, rowtap_error **error)
{
    part->is_whole = true;
    for (cursor in = cursor_over(list); in.left;) {
        fields item;
        if (!fields_parse(cursor_sized(&in), &item) || !fields_text(&item, GROUP_LABEL) || !part->group_by)
            return ROWTAP_END;
        group *one = groups_add(&part->groups, bytes_of_text(fields_text(&item, GROUP_LABEL)));
        if (!one)
            return FAIL_NO_MEMORY(error);
        one->rows = item.number[GROUP_ROWS];
        one->is_held = item.number[GROUP_IS_HELD] != 0;
        part->is_whole &= one->is_held;
    }
    return ROWTAP_OK;
}

static rowtap_status read_summary(const chain_store *store, const chain_block *block, snapshot *part,
                                  rowtap_error **error)
{
    fields in;
    if (block->kind != BLOCK_SUMMARY || block->end + TAIL_SIZE != part->bytes || !fields_parse(block->head, &in))
        return ROWTAP_END;
    const char *period = fields_text(&in, SUMMARY_PERIOD);
    if (!text_equal(fields_text(&in, SUMMARY_STORE), store->identity) || in.number[SUMMARY_TABLE] != part->table ||
        in.number[SUMMARY_POSITION] != part->position || !period || !chain_period_is_valid(period))
        return ROWTAP_END;
    memcpy(part->period, period, strlen(period) + 1);
    part->commit = in.number[SUMMARY_COMMIT];
    part->rows = in.number[SUMMARY_ROWS];
    if (!memory_replace_text(&part->group_by, fields_text(&in, SUMMARY_GROUP_BY)))
        return FAIL_NO_MEMORY(error);
    return read_groups(block->payload, part, error);
}

static rowtap_status find_summary(const chain_file *opened, snapshot *part, rowtap_error **error)
{
    TRY(file_size(&opened->handle, &part->bytes, error));
    buffer tail = {0};
    rowtap_status status =
        file_read_at(&opened->handle, MAX(part->bytes, TAIL_SIZE) - TAIL_SIZE, TAIL_SIZE, &tail, error);
    cursor in = cursor_over(buffer_bytes(&tail));
    part->pages_end = cursor_le(&in, TAIL_SIZE);
    buffer_free(&tail);
    bool fits = part->pages_end >= CHAIN_PREAMBLE_SIZE && part->pages_end < part->bytes;
    return status == ROWTAP_OK && !fits ? ROWTAP_END : status;
}

static rowtap_status read_file(const chain_store *store, chain_reader *blocks, snapshot *part, rowtap_error **error)
{
    chain_block block;
    TRY(chain_reader_preamble(blocks, NULL, error));
    TRY(find_summary(blocks->file, part, error));
    TRY(chain_reader_load(blocks, part->pages_end, &block, error));
    return read_summary(store, &block, part, error);
}

rowtap_status snapshot_open(const chain_store *store, snapshot *part, chain_file **out, rowtap_error **error)
{
    char name[CHAIN_NAME_SIZE];
    snapshot_name(part, name);
    snapshot_free(part);
    TRY(chain_file_open(&store->root, name, O_RDONLY, out, error));
    chain_reader blocks = {0};
    chain_reader_start(&blocks, *out, UINT64_MAX);
    rowtap_status status = read_file(store, &blocks, part, error);
    chain_reader_free(&blocks);
    if (status == ROWTAP_END)
        status = CHAIN_DAMAGED(*out, part->bytes, "it does not end in the summary of this snapshot", error);
    if (status != ROWTAP_OK) {
        chain_file_free(*out);
        *out = NULL;
    }
    return status;
}

rowtap_status snapshot_begin(snapshot_writer *writer, const chain_store *store, size_t table,
                             const rowtap_schema *schema, rowtap_error **error)
{
    chain_file *draft = NULL;
    writer->store = store;
    writer->rows = 0;
    if (!page_builder_start(&writer->page, table, schema))
        return FAIL_NO_MEMORY(error);
    TRY(chain_file_open(&store->root, DRAFT_NAME, O_WRONLY | O_CREAT | O_TRUNC, &draft, error));
    chain_writer_start(&writer->blocks, draft, 0);
    chain_file_free(draft);
    return ROWTAP_OK;
}

rowtap_status snapshot_add(snapshot_writer *writer, rowtap_bytes row, rowtap_error **error)
{
    writer->rows++;
    page_builder_add_sorted(&writer->page, row);
    if (!page_builder_is_full(&writer->page))
        return ROWTAP_OK;
    TRY(page_builder_flush(&writer->page, &writer->blocks, NULL, error));
    return chain_writer_flush(&writer->blocks, error);
}

static void write_summary(const chain_store *store, const snapshot *part, buffer *head, buffer *list)
{
    fields_put_text(head, SUMMARY_STORE, store->identity);
    fields_put_number(head, SUMMARY_TABLE, part->table);
    fields_put_number(head, SUMMARY_POSITION, part->position);
    fields_put_number(head, SUMMARY_COMMIT, part->commit);
    fields_put_text(head, SUMMARY_PERIOD, part->period);
    fields_put_number(head, SUMMARY_ROWS, part->rows);
    fields_put_text(head, SUMMARY_GROUP_BY, part->group_by);
    for (size_t i = 0; i < part->groups.count; i++) {
        size_t begun = fields_begin(list, 0);
        fields_put_text(list, GROUP_LABEL, part->groups.groups[i].label);
        fields_put_number(list, GROUP_ROWS, part->groups.groups[i].rows);
        fields_put_number(list, GROUP_IS_HELD, part->groups.groups[i].is_held);
        fields_end(list, begun);
    }
}

static rowtap_status write_end(snapshot_writer *writer, const snapshot *part, rowtap_error **error)
{
    chain_writer *blocks = &writer->blocks;
    buffer head = {0};
    buffer list = {0};
    buffer tail = {0};
    write_summary(writer->store, part, &head, &list);
    buffer_append_le(&tail, blocks->size, TAIL_SIZE);
    rowtap_status status = list.failed || tail.failed
                               ? FAIL_NO_MEMORY(error)
                               : chain_writer_add(blocks, BLOCK_SUMMARY, &head, buffer_bytes(&list), error);
    if (status == ROWTAP_OK)
        status = chain_writer_flush(blocks, error);
    if (status == ROWTAP_OK)
        status = file_write_at(&blocks->file->handle, blocks->size, buffer_bytes(&tail), error);
    buffer_free(&head);
    buffer_free(&list);
    buffer_free(&tail);
    return status;
}

rowtap_status snapshot_finish(snapshot_writer *writer, snapshot *part, rowtap_error **error)
{
    const folder *root = &writer->store->root;
    char home[CHAIN_NAME_SIZE];
    char name[CHAIN_NAME_SIZE];
    snapshot_name_folder(part->table, home);
    snapshot_name(part, name);
    part->rows = writer->rows;
    TRY(page_builder_flush(&writer->page, &writer->blocks, NULL, error));
    TRY(write_end(writer, part, error));
    TRY(file_sync(&writer->blocks.file->handle, error));
    TRY(folder_make(root, home, error));
    TRY(folder_rename(root, DRAFT_NAME, name, error));
    TRY(folder_sync_child(root, home, error));
    return folder_sync_child(root, SNAPSHOT_FOLDER, error);
}

void snapshot_writer_free(snapshot_writer *writer)
{
    if (writer->store)
        folder_remove(&writer->store->root, DRAFT_NAME, NULL);
    chain_writer_free(&writer->blocks);
    page_builder_free(&writer->page);
}
