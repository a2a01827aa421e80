/* The mark, and the search for the last whole commit after it. */
#include "chain/delta/end.h"

#include "base/error.h"
#include "chain/delta/layout.h"

#include <fcntl.h>

enum {
    MARK_FILE = 4,
    MARK_SIZE = 5,
    MARK_FLOOR = 6,
};

enum {
    TRIES = 3 /* for what a writer may be changing at that moment */
};

static delta_mark commit_of(const fields *in, uint64_t number, uint64_t size)
{
    return (delta_mark){number, size, in->number[COMMIT_NUMBER], in->number[DELTA_POSITION],
                        in->number[COMMIT_SETTLED]};
}

static rowtap_status parse_mark(chain_reader *reader, delta_mark *out, uint64_t *floor, rowtap_error **error)
{
    chain_block block;
    TRY(chain_reader_preamble(reader, NULL, error));
    TRY(chain_reader_head(reader, CHAIN_PREAMBLE_SIZE, &block, error));
    fields in;
    if (block.kind == CHAIN_BLOCK_MARK && fields_parse(block.head, &in)) {
        *out = commit_of(&in, in.number[MARK_FILE], in.number[MARK_SIZE]);
        *floor = in.number[MARK_FLOOR];
    }
    return ROWTAP_OK;
}

/* Passes `fault` on, unless it is to be forgiven. */
static rowtap_status settle_fault(rowtap_status status, bool forgiven, rowtap_error *fault, rowtap_error **error)
{
    if (status_failed(status) && !forgiven)
        error_copy(error, fault);
    rowtap_error_free(fault);
    return forgiven ? ROWTAP_OK : status;
}

rowtap_status delta_mark_read(const chain_file *from, delta_mark *out, uint64_t *floor, rowtap_error **error)
{
    *out = (delta_mark){0};
    *floor = 0;
    chain_reader reader = {0};
    rowtap_error *fault = NULL;
    rowtap_status status = ROWTAP_BAD_OFFSET;
    for (int i = 0; i < TRIES && status == ROWTAP_BAD_OFFSET; i++) {
        error_clear(&fault);
        chain_reader_start(&reader, from, UINT64_MAX);
        status = parse_mark(&reader, out, floor, &fault);
    }
    chain_reader_free(&reader);
    return settle_fault(status, status == ROWTAP_BAD_OFFSET, fault, error);
}

rowtap_status delta_mark_write(chain_writer *writer, const delta_mark *mark, uint64_t floor, rowtap_error **error)
{
    buffer head = {0};
    fields_put_number(&head, DELTA_POSITION, mark->position);
    fields_put_number(&head, COMMIT_NUMBER, mark->commit);
    fields_put_number(&head, COMMIT_SETTLED, mark->settled);
    fields_put_number(&head, MARK_FILE, mark->file);
    fields_put_number(&head, MARK_SIZE, mark->size);
    fields_put_number(&head, MARK_FLOOR, floor > mark->position ? floor : 0);
    chain_writer_start(writer, writer->file, 0);
    rowtap_status status = chain_writer_add(writer, CHAIN_BLOCK_MARK, &head, bytes_of(NULL, 0), error);
    buffer_free(&head);
    return status == ROWTAP_OK ? chain_writer_flush(writer, error) : status;
}

typedef struct search {
    const chain_store *store;
    const delta_mark *durable;
    uint64_t last_file;
    chain_reader reader;
    bool too_new;
    delta_mark found;
} search;

/* Checks every block from *at to the next commit, and moves past it. Returns ROWTAP_END at the trailer. The heads go
 * first, so a long tail with no commit costs little. */
static rowtap_status pass_commit(search *run, uint64_t number, uint64_t *at, rowtap_error **error)
{
    chain_block block = {.end = *at};
    while (block.kind != CHAIN_BLOCK_COMMIT) {
        TRY(chain_reader_head(&run->reader, block.end, &block, error));
        if (block.kind == CHAIN_BLOCK_TRAILER)
            return ROWTAP_END;
    }
    for (uint64_t end = block.end; *at < end; *at = block.end)
        TRY(chain_reader_load(&run->reader, *at, &block, error));
    fields in;
    if (block.kind != CHAIN_BLOCK_COMMIT || !fields_parse(block.head, &in))
        return CHAIN_DAMAGED(run->reader.file, block.at, "a commit cannot be read", error);
    run->found = commit_of(&in, number, block.end);
    return ROWTAP_OK;
}

static rowtap_status pass_commits(search *run, uint64_t number, uint64_t at, rowtap_error **error)
{
    rowtap_status status = at ? ROWTAP_OK : chain_reader_preamble(&run->reader, &run->too_new, error);
    for (at = MAX(at, CHAIN_PREAMBLE_SIZE); status == ROWTAP_OK;)
        status = pass_commit(run, number, &at, error);
    return status == ROWTAP_END ? ROWTAP_OK : status;
}

static rowtap_status search_file(search *run, uint64_t number, rowtap_error **error)
{
    uint64_t size = 0;
    TRY(file_size(&run->reader.file->handle, &size, error));
    run->reader.limit = size;
    bool is_cut = number < run->durable->file || (number == run->durable->file && size < run->durable->size);
    if (number == run->durable->file && !is_cut)
        run->found = *run->durable;
    rowtap_error *fault = NULL;
    rowtap_status status = pass_commits(run, number, run->found.size, &fault);
    bool is_torn = number == run->last_file && !run->too_new && (!is_cut || run->reader.ran_out);
    return settle_fault(status, status == ROWTAP_BAD_OFFSET && is_torn, fault, error);
}

static rowtap_status search_files(search *run, rowtap_error **error)
{
    uint64_t first = 0;
    TRY(delta_file_span(run->store, &first, &run->last_file, error));
    for (uint64_t number = run->last_file; number && number >= first && !run->found.file; number--) {
        char name[CHAIN_NAME_SIZE];
        delta_file_name(number, name);
        chain_file *opened = NULL;
        TRY(chain_file_open(&run->store->root, name, O_RDONLY, &opened, error));
        chain_reader_start(&run->reader, opened, 0);
        chain_file_free(opened);
        TRY(search_file(run, number, error));
    }
    bool was_never_written = first == 1 || (first == 0 && !run->durable->file);
    return run->found.file || was_never_written ? ROWTAP_OK : ROWTAP_END;
}

rowtap_status delta_find_last_commit(const chain_store *store, const delta_mark *durable, delta_mark *out,
                                     rowtap_error **error)
{
    search run = {.store = store, .durable = durable};
    rowtap_status status = search_files(&run, error);
    chain_reader_free(&run.reader);
    *out = run.found;
    if (status != ROWTAP_END)
        return status;
    return FAIL(error, ROWTAP_BAD_OFFSET,
                "the file with the last commit is missing from %s/" DELTA_FOLDER
                "\nRestore it from a backup, or capture into a new directory.",
                store->root.path);
}

static bool is_before(const delta_mark *a, const delta_mark *b)
{
    return a->file != b->file ? a->file < b->file : a->size < b->size;
}

/* The lock is tried first: a writer takes it only once the mark is its own. */
static rowtap_status read_published(const chain_store *store, delta_mark *out, bool *has_writer, rowtap_error **error)
{
    chain_file *mark = NULL;
    rowtap_status status = chain_file_open(&store->root, DELTA_MARK_NAME, O_RDONLY, &mark, error);
    if (status != ROWTAP_OK)
        return status == ROWTAP_END ? ROWTAP_OK : status;
    status = file_try_lock(&mark->handle, true, error);
    file_unlock(&mark->handle);
    *has_writer = status == ROWTAP_TIMEOUT;
    uint64_t floor = 0;
    if (!status_failed(status))
        status = delta_mark_read(mark, out, &floor, error);
    chain_file_free(mark);
    return status;
}

static rowtap_status sync_found(const chain_store *store, const delta_mark *found, rowtap_error **error)
{
    chain_file *last = NULL;
    TRY(delta_file_open(store, found->file, &last, error));
    rowtap_status status = file_sync(&last->handle, error);
    chain_file_free(last);
    return status;
}

static rowtap_status follow_once(const chain_store *store, bool look_further, delta_mark *end, rowtap_error **error)
{
    delta_mark durable = {0};
    bool has_writer = false;
    TRY(read_published(store, &durable, &has_writer, error));
    if (is_before(&durable, end))
        durable = *end;
    delta_mark found = durable;
    if (!has_writer || look_further || !durable.file)
        TRY(delta_find_last_commit(store, &durable, &found, error));
    if (is_before(&durable, &found))
        TRY(sync_found(store, &found, error));
    if (is_before(end, &found))
        *end = found;
    return ROWTAP_OK;
}

rowtap_status delta_follow_end(const chain_store *store, bool look_further, delta_mark *end, rowtap_error **error)
{
    rowtap_error *fault = NULL;
    rowtap_status status = ROWTAP_BAD_OFFSET;
    for (int i = 0; i < TRIES && (status == ROWTAP_BAD_OFFSET || status == ROWTAP_HISTORY_LOST); i++) {
        error_clear(&fault);
        status = follow_once(store, look_further, end, &fault);
    }
    return settle_fault(status, false, fault, error);
}

rowtap_status delta_find_end(const chain_store *store, delta_mark *out, rowtap_error **error)
{
    *out = (delta_mark){0};
    return delta_follow_end(store, false, out, error);
}
