/* The index of a run, and scans of it. */
#include "chain/merge/run.h"

#include "base/error.h"
#include "chain/delta/files.h"

rowtap_status run_add_page(run *sorted, const run_page *page, rowtap_error **error)
{
    char *keys = memory_new(page->first.size + page->last.size, 1);
    if (!keys || !ARRAY_RESERVE(sorted->pages, sorted->capacity, sorted->count + 1)) {
        memory_free(keys);
        return FAIL_NO_MEMORY(error);
    }
    run_page *copy = &sorted->pages[sorted->count++];
    *copy = *page;
    copy->first.data = keys;
    copy->last.data = keys + page->first.size;
    if (page->first.size)
        memcpy(keys, page->first.data, page->first.size);
    if (page->last.size)
        memcpy(keys + page->first.size, page->last.data, page->last.size);
    sorted->bytes += page->size;
    sorted->entries += page->count;
    return ROWTAP_OK;
}

void run_free(run *sorted)
{
    for (size_t i = 0; i < sorted->count; i++)
        memory_free(sorted->pages[i].first.data);
    memory_free(sorted->pages);
    *sorted = (run){0};
}

size_t run_find_page(const run *sorted, rowtap_bytes key)
{
    size_t low = 0;
    for (size_t high = sorted->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (bytes_compare(sorted->pages[middle].last, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_past_limit(const run_scan *scan, rowtap_bytes key)
{
    return scan->limit.size && bytes_compare(key, scan->limit) >= 0;
}

/* Only an expiry takes a file away, and what is retained can then be read from other files. */
static rowtap_status turn_to(run_scan *scan, const page_home *home, rowtap_error **error)
{
    chain_file *opened = home->snapshot ? chain_file_retain(home->snapshot) : NULL;
    rowtap_status status = opened ? ROWTAP_OK : delta_file_open(home->store, home->delta_file, &opened, error);
    if (status == ROWTAP_HISTORY_LOST) {
        error_clear(error);
        return FAIL(error, ROWTAP_DISCONNECTED,
                    "a delta file of %s expired while it was being read\nOpen the source again.",
                    home->store->root.path);
    }
    TRY(status);
    chain_reader_start(&scan->blocks, opened, UINT64_MAX);
    chain_file_free(opened);
    scan->blocks_home = home;
    return ROWTAP_OK;
}

static rowtap_status load(run_scan *scan, const run_page *page, rowtap_error **error)
{
    if (scan->loaded_home == page->home && scan->loaded_offset == page->offset)
        return ROWTAP_OK;
    scan->loaded_home = NULL;
    chain_block block = {0};
    if (page->home->spilled) {
        buffer_clear(&scan->spilled);
        TRY(file_read_at(page->home->spilled, page->offset, (size_t)page->size, &scan->spilled, error));
        block.payload = buffer_bytes(&scan->spilled);
    } else {
        if (scan->blocks_home != page->home)
            TRY(turn_to(scan, page->home, error));
        TRY(chain_reader_load(&scan->blocks, page->offset, &block, error));
    }
    scan->loaded = block.payload;
    scan->loaded_home = page->home;
    scan->loaded_offset = page->offset;
    return ROWTAP_OK;
}

static rowtap_status read_entry(run_scan *scan, cursor *in, run_entry *entry, rowtap_error **error)
{
    if (scan->loaded_home->spilled)
        spill_read_entry(in, entry);
    else
        *entry = (run_entry){.row = cells_next_row(in), .copies = 1};
    return in->failed ? form_fail_damaged(&scan->form, error) : ROWTAP_OK;
}

static rowtap_status read_key(run_scan *scan, cursor *in, rowtap_bytes *key, rowtap_error **error)
{
    run_entry entry;
    TRY(read_entry(scan, in, &entry, error));
    if (!scan->loaded_home->spilled)
        TRY(form_sort_key(&scan->form, entry.row, &scan->key_room, &entry.key, error));
    *key = entry.key;
    return ROWTAP_OK;
}

/* Moves *in past those of the next `most` entries that lie before `bound`, and counts them. */
static rowtap_status pass_before(run_scan *scan, cursor *in, uint64_t most, rowtap_bytes bound, uint64_t *count,
                                 rowtap_error **error)
{
    for (*count = 0; *count < most; ++*count) {
        cursor ahead = *in;
        rowtap_bytes key;
        TRY(read_key(scan, &ahead, &key, error));
        if (bytes_compare(key, bound) >= 0)
            break;
        *in = ahead;
    }
    return ROWTAP_OK;
}

static rowtap_status enter_page(run_scan *scan, rowtap_bytes from, rowtap_error **error)
{
    const run_page *page = scan_page(scan);
    TRY(load(scan, page, error));
    scan->in = cursor_over(scan->loaded);
    uint64_t passed = 0;
    if (from.size)
        TRY(pass_before(scan, &scan->in, page->count, from, &passed, error));
    scan->left = page->count - passed;
    cursor ahead = scan->in;
    if (is_past_limit(scan, page->last))
        TRY(pass_before(scan, &ahead, scan->left, scan->limit, &scan->left, error));
    return ROWTAP_OK;
}

rowtap_status scan_seek(run_scan *scan, const run *sorted, const rowtap_schema *schema, rowtap_bytes from,
                        rowtap_bytes limit, rowtap_error **error)
{
    TRY(form_bind(&scan->form, schema, error));
    scan->sorted = sorted;
    scan->limit = limit;
    scan->left = 0;
    scan->key = (rowtap_bytes){0};
    scan->page = run_find_page(sorted, from);
    if (scan_is_done(scan) || bytes_compare(scan_page(scan)->first, from) >= 0)
        return ROWTAP_OK;
    TRY(enter_page(scan, from, error));
    scan->page += scan->left == 0;
    return ROWTAP_OK;
}

void scan_free(run_scan *scan)
{
    form_free(&scan->form);
    buffer_free(&scan->key_room);
    buffer_free(&scan->spilled);
    chain_reader_free(&scan->blocks);
    *scan = (run_scan){0};
}

bool scan_is_done(const run_scan *scan)
{
    return !scan->left && (scan->page >= scan->sorted->count || is_past_limit(scan, scan_page(scan)->first));
}

rowtap_status scan_peek(run_scan *scan, rowtap_error **error)
{
    cursor ahead = scan->in;
    if (!scan->left)
        scan->key = scan_page(scan)->first;
    return scan->key.data ? ROWTAP_OK : read_key(scan, &ahead, &scan->key, error);
}

rowtap_status scan_take(run_scan *scan, run_entry *entry, rowtap_error **error)
{
    if (!scan->left)
        TRY(enter_page(scan, (rowtap_bytes){0}, error));
    /* Only an index that does not fit its page can promise an entry where there is none. */
    if (!scan->left)
        return form_fail_damaged(&scan->form, error);
    TRY(read_entry(scan, &scan->in, entry, error));
    if (!entry->key.data)
        entry->key = scan->key;
    scan->key = (rowtap_bytes){0};
    scan->page += --scan->left == 0;
    return ROWTAP_OK;
}

const run_page *scan_whole_page(const run_scan *scan)
{
    return scan->left || is_past_limit(scan, scan_page(scan)->last) ? NULL : scan_page(scan);
}

void scan_pass_page(run_scan *scan)
{
    scan->page++;
    scan->key = (rowtap_bytes){0};
}
