/* Listing, opening and deleting the delta log's files. Any of the oldest may go at any moment. */
#include "chain/delta/files.h"

#include "base/error.h"
#include "chain/delta/layout.h"

#include <fcntl.h>

rowtap_status delta_file_open(const chain_store *store, uint64_t number, chain_file **out, rowtap_error **error)
{
    char name[CHAIN_NAME_SIZE];
    delta_file_name(number, name);
    rowtap_status status = chain_file_open(&store->root, name, O_RDONLY, out, error);
    if (status != ROWTAP_END)
        return status;
    uint64_t first = 0;
    uint64_t last = 0;
    TRY(delta_file_span(store, &first, &last, error));
    if (first < number)
        return FAIL(error, ROWTAP_BAD_OFFSET,
                    "%s/%s is missing\nRestore the file from a backup, or capture into a new directory.",
                    store->root.path, name);
    return FAIL(error, ROWTAP_HISTORY_LOST,
                "%s/%s has expired\nLoad the tables in full again, and keep more periods of the store.",
                store->root.path, name);
}

static rowtap_status describe(const chain_store *store, chain_reader *reader, uint64_t number, delta_file *out,
                              rowtap_error **error)
{
    chain_file *opened = NULL;
    TRY(delta_file_open(store, number, &opened, error));
    chain_reader_start(reader, opened, UINT64_MAX);
    chain_file_free(opened);
    TRY(delta_opening_read(reader, store, number, out, NULL, error));
    return file_size(&reader->file->handle, &out->bytes, error);
}

/* It goes backwards from the end, so a file that expires meanwhile ends the list. Moves *first up past such a file. */
static rowtap_status describe_all(const chain_store *store, const delta_mark *end, uint64_t *first, delta_file *files,
                                  rowtap_error **error)
{
    chain_reader reader = {0};
    rowtap_status status = ROWTAP_OK;
    delta_file next = {.number = end->file + 1, .position = end->position, .commit = end->commit};
    while (status == ROWTAP_OK && next.number > *first) {
        delta_file *each = &files[next.number - 1 - *first];
        status = describe(store, &reader, next.number - 1, each, error);
        each->end_position = next.position;
        each->end_commit = next.commit;
        if (status == ROWTAP_OK)
            next = *each;
    }
    chain_reader_free(&reader);
    *first = next.number;
    if (status != ROWTAP_HISTORY_LOST || next.number > end->file)
        return status;
    error_clear(error);
    return ROWTAP_OK;
}

rowtap_status delta_list(const chain_store *store, const delta_mark *end, delta_file **out, size_t *count,
                         rowtap_error **error)
{
    *out = NULL;
    *count = 0;
    uint64_t listed = 0;
    uint64_t last = 0;
    TRY(delta_file_span(store, &listed, &last, error));
    listed = MAX(MIN(listed, end->file), 1);
    delta_file *files = memory_new((size_t)(end->file + 1 - listed), sizeof *files);
    if (!files)
        return FAIL_NO_MEMORY(error);
    uint64_t first = listed;
    rowtap_status status = describe_all(store, end, &first, files, error);
    if (status != ROWTAP_OK) {
        memory_free(files);
        return status;
    }
    *count = (size_t)(end->file + 1 - first);
    *out = memmove(files, files + (first - listed), *count * sizeof *files);
    return ROWTAP_OK;
}

/* Each deletion is made durable before the next, so that a crash leaves no hole. */
rowtap_status delta_expire(const chain_store *store, uint64_t first_kept, rowtap_error **error)
{
    delta_mark end;
    uint64_t first = 0;
    uint64_t last = 0;
    TRY(delta_find_end(store, &end, error));
    TRY(delta_file_span(store, &first, &last, error));
    for (uint64_t number = first; number < MIN(first_kept, end.file); number++) {
        char name[CHAIN_NAME_SIZE];
        delta_file_name(number, name);
        TRY(folder_remove(&store->root, name, error));
        TRY(folder_sync_child(&store->root, DELTA_FOLDER, error));
    }
    return ROWTAP_OK;
}
