/* Pages: blocks whose payload is rows of one table, end to end. The head says enough to merge a page without reading
 * it. The delta log keeps read rows in them, and so do snapshot partitions and the runs of a sort. */
#ifndef ROWTAP_CHAIN_FORMAT_PAGE_H
#define ROWTAP_CHAIN_FORMAT_PAGE_H

#include "chain/format/block.h"
#include "chain/format/cells.h"

enum {
    PAGE_BYTES = 256 * 1024 /* a page is full once it has this many, so its last row may pass that */
};

typedef struct page_head {
    uint64_t position; /* in the delta log, of its first row; otherwise 0 */
    uint64_t row_count;
    size_t table;           /* its id in the catalogue */
    bool sorted;            /* the table has a key, by which the rows rise strictly under rowtap_key_compare(NULL) */
    rowtap_bytes first_key; /* bare cells, one for each key part; empty unless it is sorted */
    rowtap_bytes last_key;
} page_head;

/* The keys borrow from the block's head. Returns false if that is not a page's. */
bool page_head_read(const chain_block *block, page_head *out);

/* Gathers rows. A zeroed builder is ready for page_builder_start. */
typedef struct page_builder {
    page_head head; /* the caller may set `position` */
    rowtap_schema *schema;
    buffer rows;
    size_t last_row_at;
    buffer fields;
    rowtap_value *row; /* room to decode one, and two keys */
    rowtap_value *key;
    rowtap_value *last_key;
    size_t key_reach; /* the number of leading columns that hold the whole key */
    size_t *key_columns;
    size_t column_count;
    size_t key_count;
} page_builder;

/* Drops any rows, and turns to a table. Returns false without memory. */
bool page_builder_start(page_builder *page, size_t table, const rowtap_schema *schema);

/* Adds one value for each column, with their `type` set, and finds out whether the page is still sorted. The key's
 * bytes must last until the next row or flush. */
void page_builder_add(page_builder *page, const rowtap_value *row);

/* Adds a row that is encoded already, and that the caller knows to follow the last one by key. A page takes rows in
 * one of the two ways only. */
void page_builder_add_sorted(page_builder *page, rowtap_bytes cells);

static inline bool page_builder_is_full(const page_builder *page)
{
    return page->rows.size >= PAGE_BYTES || page->rows.failed;
}

/* Writes the page at `to->size`, unless it has no row, and begins another of the same table. It reports any lack of
 * memory in adding. `written` may be NULL; its keys live until the next flush. */
rowtap_status page_builder_flush(page_builder *page, chain_writer *to, page_head *written, rowtap_error **error);
void page_builder_free(page_builder *page);

#endif
