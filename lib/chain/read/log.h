/* The streaming phase of a reader: the delta log as a driver's log, with the store's positions as its points.
 *
 * The engine accepts changes only inside transactions. So a page of copied rows or a truncate that the writer stored
 * outside one is wrapped in a synthetic transaction, and the rows become inserts. The exception is a table that the
 * writer copied again on its own. A reader that is allowed to do the same reports that table as stale, and copies it
 * from the store once the writer's copy is complete. */
#ifndef ROWTAP_CHAIN_READ_LOG_H
#define ROWTAP_CHAIN_READ_LOG_H

#include "base/number.h"
#include "chain/delta/set_change.h"
#include "chain/read/source.h"

typedef struct followed_table {
    bool is_chosen;
    size_t index;          /* in the engine's array */
    rowtap_schema *schema; /* the last that the engine was given */
    uint64_t from;         /* events before this position are skipped, as in schema_metadata */
} followed_table;

/* A transaction that the reader makes up around a page or a truncate. */
typedef struct synthetic_transaction {
    rowtap_record_kind kind; /* of its changes; 0 if there is none */
    followed_table *table;
    uint64_t left;
    uint64_t end; /* the position after it */
    block_reader blocks;
    cursor rows;
    row_codec codec;
} synthetic_transaction;

typedef struct chain_log {
    chain_source *source;
    delta_cursor *reader;
    followed_table *tables; /* by id, of those that the store had when the log was opened, or at its last rename */
    size_t table_count;
    size_t table_capacity;
    followed_table *just_renamed; /* the table under its old name, while the engine may still decline a rename */
    size_t *ids;                  /* by the engine's index */
    bool copies_again;            /* the reader copies a table again when the writer has done so */
    buffer reason;                /* of the last stale or drop record */
    uint64_t stop;                /* the log pauses at this position, which is the pin or UINT64_MAX */
    uint64_t position;
    char text[NUMBER_TEXT_SIZE];
    buffer state;
    /* The positions at which an until record and a mark record are due, or UINT64_MAX for none. */
    uint64_t until;
    uint64_t mark;

    bool is_open; /* a transaction is open */
    buffer label;
    uint64_t ordinal;
    uint64_t resumed_ordinal; /* after a resume in mid-transaction, the last ordinal that was delivered */
    synthetic_transaction synthetic;
    stored_set_change set_change;
    uint64_t skip_until; /* the changes before this position are those of a set change that the host has had */
    buffer hashed;
    table_state *lookup; /* the merged table in which unchanged values were last looked up */
    uint64_t lookup_since;
} chain_log;

/* The table with this id, or NULL unless the reader wants its events at this position. */
static inline followed_table *log_followed_at(const chain_log *log, size_t id, uint64_t position)
{
    followed_table *table = id < log->table_count ? &log->tables[id] : NULL;
    return table && table->is_chosen && position >= table->from ? table : NULL;
}

/* open.c */
rowtap_status chain_log_open(void *connection, const rowtap_head *resume, rowtap_chosen_table *tables, size_t count,
                             void **out, rowtap_error **error);
void chain_log_close(void *opened);

/* log.c */
rowtap_status chain_log_next(void *opened, int timeout_ms, rowtap_record *record, rowtap_error **error);
rowtap_status chain_log_position(void *opened, rowtap_position *position, rowtap_error **error);
void chain_log_unpin(void *opened);
rowtap_status chain_log_mark(void *opened, rowtap_error **error);

/* renames.c */
rowtap_status chain_log_trace(void *opened, const rowtap_earlier_table *tables, size_t count,
                              rowtap_rename_visitor *visit, void *context, rowtap_point *until, rowtap_error **error);

/* Whether a schema event of the writer's new copy has the columns of `old` in another order, or lacks one and has an
 * unknown one, which may be it. */
bool log_may_miss_rename(const rowtap_schema *old, const delta_event *event);

/* follow.c */
void chain_log_unfollow(void *opened, size_t index);
rowtap_status chain_log_follow(void *opened, size_t index, rowtap_schema **schema, rowtap_error **error);

/* Whether the reader copies the table again, rather than receive the writer's new copy as a truncate and inserts. */
bool log_copies_again(const chain_log *log, const followed_table *table);

/* Fills *record with a stale or a drop record, whose reason is `format`, and stops following the table. */
rowtap_status log_stop_following(chain_log *log, followed_table *table, rowtap_record_kind kind, rowtap_record *record,
                                 rowtap_error **error, const char *format, ...) ROWTAP_PRINTF(6);

/* A followed table's entry at the end of the store, without its schema. */
rowtap_status log_newest_entry(chain_log *log, size_t id, chain_table *out, rowtap_error **error);

/* change.c. These two fill *record, or leave its `kind` 0 if the event is not this reader's. */
rowtap_status log_take_change(chain_log *log, const delta_event *event, rowtap_record *record, rowtap_error **error);
rowtap_status log_take_schema(chain_log *log, const delta_event *event, followed_table *table, rowtap_record *record,
                              rowtap_error **error);

/* set_changes.c: whether the reader has a column list, or with `counts_filters` a filter, for any table. */
bool log_has_rules(const chain_log *log, bool counts_filters);

/* Fills *record, or leaves its `kind` 0 if the reader is to get the plain changes that follow. */
rowtap_status log_take_set_change(chain_log *log, const delta_event *event, followed_table *table,
                                  rowtap_record *record, rowtap_error **error);

/* Whether a followed table's departure is a rename that the reader is to get as one; the second then fills *record. */
bool log_takes_rename(const chain_log *log, const delta_event *event);
rowtap_status log_take_rename(chain_log *log, const delta_event *event, rowtap_record *record, rowtap_error **error);

#endif
