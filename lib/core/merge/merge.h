/* The merge combines a snapshot's chunks with the log into one changelog in which no row is missing or repeated. It is
 * the watermark method of DBLog and of Flink CDC's incremental snapshot, without writes to the source;
 * docs/architecture.md lists its rules.
 *
 * It is a state machine with no I/O, clock or thread of its own, and its caller runs one function at a time. After a
 * failure it can only be freed; the last offset that it delivered is still good.
 *
 * A worker reads one chunk through these calls. The merge may cancel the read between any two of them.
 *   merge_claim          reserves an unread key range, in which the worker plans a chunk
 *   merge_start          fixes the chunk's range; logged changes to it are now held for the read
 *   merge_set_watermark  says which transactions the worker's SELECT sees
 *   merge_offer          hands over the rows, which are delivered once the log has passed the watermark
 *   merge_release        frees the read */
#ifndef ROWTAP_CORE_MERGE_MERGE_H
#define ROWTAP_CORE_MERGE_MERGE_H

#include "core/key/key_routing.h"
#include "core/merge/stage.h"

typedef struct merge merge;

typedef struct merge_settings {
    key_locator locator;
    size_t max_fold_bytes;     /* of changes held for one read; beyond it the read is cancelled */
    size_t max_pending_xids;   /* beyond it, `watermark` is called to learn which are visible by now */
    size_t max_spans;          /* in one table; past it the table is truncated and copied again */
    unsigned max_unsure_reads; /* how often in a row a keyless table is read again before that fails */
    unsigned max_lost_reads;   /* to set changes in a row, before the log waits for reads; 0 if it never does */
    rowtap_batch *notices;     /* events that open the first batch, or NULL; merge_new takes it over */
    /* For tests, to make offsets as release 1.0.0 did: a read with an exact watermark does not wait for the log, and
     * the offset keeps that watermark. */
    bool delivers_early;
    void *context;
    /* The watermark that a read would get now, borrowed. May be NULL. */
    rowtap_status (*watermark)(void *context, rowtap_watermark *watermark, rowtap_error **error);
    /* Brings the text that *aliases owns up to date with a schema from the log. Returns false without memory. May be
     * NULL. */
    bool (*follow_aliases)(void *context, const char **aliases, const rowtap_schema *was, const rowtap_schema *is);
    /* Whether the host can apply the set change. If this is NULL, it can apply all. */
    rowtap_status (*judge_set_change)(void *context, const rowtap_set_change *change, set_verdict *verdict,
                                      rowtap_error **error);
    /* Called before the merge itself makes a table stale, and fails if that is not allowed. NULL allows it. */
    rowtap_status (*admit_stale)(void *context, size_t table, const char *reason, rowtap_error **error);
    /* The host accepts delete-where, and reads can be restricted to a condition. */
    bool may_read_sets;
    unsigned (*copy_order)(const rowtap_schema *schema); /* the driver's; may be NULL */
    /* Takes over a finished batch, which has its offset, also on failure. */
    rowtap_status (*deliver)(void *context, rowtap_batch *batch, rowtap_error **error);
} merge_settings;

/* Starts from the offset `start`, whose last `new_count` tables are new to the host. The host first gets their schemas,
 * and if the capture is `resumed` a truncate for each. That first batch is delivered during this call, unless the
 * capture is resumed and the batch would be empty. The caller frees *out, after releasing every read. */
rowtap_status merge_new(const merge_settings *settings, const rowtap_offset *start, size_t new_count, bool resumed,
                        merge **out, rowtap_error **error);
void merge_free(merge *state);

/* False while a keyless table is being delivered in pieces; merge_take_log must then wait. */
bool merge_accepts_log(const merge *state);

/* How the log reader can keep set changes from cancelling one read after another. */
typedef struct merge_pace {
    bool awaits_read; /* merge_take_log should wait until a read has been offered */
    bool has_stop;    /* the next batch should end at the begin record of a transaction at or after `stop` */
    rowtap_point stop;
} merge_pace;

merge_pace merge_get_pace(const merge *state);

/* Routes and delivers the log records that `staged` has gathered, which may be none. `position` is the log position
 * after the last of them. */
rowtap_status merge_take_log(merge *state, stage *staged, const rowtap_position *position, rowtap_error **error);

/* Delivers a batch with no events if the offset has moved since the last one. */
rowtap_status merge_flush(merge *state, rowtap_error **error);

rowtap_status merge_announce_caught_up(merge *state, rowtap_error **error);

/* The first says that no table is being copied, and the second that none waits for a new copy either. */
bool merge_snapshot_done(const merge *state);
bool merge_is_complete(const merge *state);

/* What the merge has done since merge_new. The first four count changes to tables that are being copied, by row: an
 * update that changes the key is two. */
typedef struct merge_counters {
    uint64_t dropped_unread;   /* no read of the key's range had started, so a later read will see the change */
    uint64_t dropped_seen;     /* the watermark of the range's read showed that it already had the change */
    uint64_t folded;           /* held for a read in progress, to be applied to its rows unless it saw them */
    uint64_t delivered;        /* passed on to the host, since the key's range was finished */
    uint64_t reads_discarded;  /* chunk reads that started and were cancelled */
    uint64_t locate_requests;  /* calls that asked the server which ranges some keys lie in */
    uint64_t order_mismatches; /* keys that the host's comparator would have put in the wrong range */
} merge_counters;

merge_counters merge_get_counters(const merge *state);

/* A table is stale when it changed in a way that the log does not show, such as a rewrite by ALTER TABLE. The functions
 * for such tables may be called only while merge_accepts_log is true. `table` is the index that the table had in the
 * starting offset, even after others are dropped. */

/* What the merge knows of a table. The pointers are borrowed until the next call that changes it. */
typedef struct merge_table_state {
    const rowtap_schema *schema;
    const char *reason;
    const char *aliases;
    bool never_copied;
    bool is_followed;
    bool is_dropped;
    bool is_stale;
    bool is_copying;
} merge_table_state;

merge_table_state merge_table_at(const merge *state, size_t table);

/* After merge_take_log: gives, once each, the tables that it made stale because of a set change. Returns false if there
 * are no more. Each must then be passed to merge_mark_stale. */
bool merge_next_gone_stale(merge *state, size_t *table);

/* Marks the table stale: the log will bring no more of its changes. A snapshot of it that is under way is given up,
 * unless `keeps_reading` is set; then the host still gets the remaining rows, but no snapshot-done event. If the table
 * is stale already, `reason` may be NULL and merge_accepts_log need not be true. */
rowtap_status merge_mark_stale(merge *state, size_t table, const char *reason, bool keeps_reading,
                               rowtap_error **error);

/* The log position, and the departed tables. The result is good until the merge changes. */
const rowtap_head *merge_head(const merge *state);

/* Replaces the text of the departed tables. The next batch's offset has it. */
rowtap_status merge_set_departed(merge *state, const char *departed, rowtap_error **error);

/* The next three are for a stale table that is not being read, between transactions. */

/* Starts a new snapshot of it, and delivers a truncate and its schema. `position` is the log position from which the
 * driver follows the table again. */
rowtap_status merge_copy_again(merge *state, size_t table, const rowtap_schema *schema, const char *aliases,
                               const rowtap_position *position, rowtap_error **error);

/* Stops capturing it, and delivers a set-aside event, after a truncate if the table `is_gone`. `phase` is
 * ROWTAP_PHASE_SET_ASIDE or ROWTAP_PHASE_DEFERRED. */
rowtap_status merge_set_aside(merge *state, size_t table, rowtap_phase phase, const char *reason, bool is_gone,
                              rowtap_error **error);

/* Removes it from the offset, and delivers a drop event, after a truncate if the host ever got its columns. */
rowtap_status merge_drop(merge *state, size_t table, rowtap_error **error);

typedef enum read_phase {
    READ_CLAIMED,   /* holds an unread range, to plan a chunk in */
    READ_STARTED,   /* changes to its range are being held for it */
    READ_OFFERED,   /* its rows wait until the log has passed its watermark */
    READ_CONTINUED, /* a piece of a keyless table was delivered, and the log waits for the next */
    READ_DELIVERED,
    READ_CANCELLED, /* its range is unread again */
} read_phase;

/* The part of a chunk read that the worker sees. Only `phase` is changed by other threads, in their calls to the
 * merge. */
typedef struct merge_read {
    read_phase phase;
    size_t table;
    rowtap_schema *schema;
    rowtap_range range;      /* what was claimed; once started, what to read */
    rowtap_offset *floor;    /* once started: the read must see every transaction that this offset covers */
    rowtap_condition *scope; /* only the rows that meet it are to be read; NULL for all */
    uint64_t scope_number;   /* changes whenever the table's scope does */
    bool was_overtaken;      /* a set change cancelled it, so a shorter read would have a better chance */
    size_t companions;       /* set by the worker: its other reads, with which this one shares max_fold_bytes */
    bool may_be_sliced;      /* once claimed: it is the table's last unread range, and merge_start_slice can take it */
} merge_read;

/* Claims the first unread range that no other read has. Tables that are being copied again come first. Sets *out to
 * NULL if there is none for now. */
rowtap_status merge_claim(merge *state, merge_read **out, rowtap_error **error);

/* The next three do nothing to a cancelled read. */

/* Narrows the claim to `chunk`, and starts to hold its changes. `chunk` is the start or the end of the claimed range,
 * or all of it. Returns STATUS_NOT_NOW while the log reader is inside a transaction. */
rowtap_status merge_start(merge *state, merge_read *read, const rowtap_range *chunk, rowtap_error **error);

/* Sets the read's watermark. The read is cancelled if its SELECT does not see every transaction that the log had shown
 * before merge_start, because those changes to its range were dropped. */
rowtap_status merge_set_watermark(merge *state, merge_read *read, const rowtap_watermark *watermark,
                                  rowtap_error **error);

/* Takes ownership of the rows, also on failure, and delivers them as soon as it may. `next_row` is the first row that
 * did not fit in memory, or NULL if all did. In a table with a key, the chunk then ends before that row. A keyless
 * table cannot be split, so the worker offers the next piece once the phase is READ_CONTINUED. */
rowtap_status merge_offer(merge *state, merge_read *read, rowtap_block *rows, const rowtap_value *next_row,
                          rowtap_error **error);

/* A slice is a run of adjacent chunks, its pieces, whose rows all come from one scan. That scan may take long and see
 * the table at several moments, so every change that its first moment did not see is folded in. Until a piece's turn
 * comes, those changes are parked with the caller, who can keep them on disk.
 *
 *   merge_start_slice    makes a started read for each piece
 *   merge_set_watermark  for each piece, with the watermark of the scan's first moment
 *   merge_unpark         for one piece, after the scan; then merge_hold_again for each change that was parked for it
 *   merge_offer          and so on, as for any read
 *
 * A set change cancels the pieces that may have missed it, and a table that goes stale loses them all. */

/* Keeps a change for the piece with this index. Returning false cancels that piece. */
typedef bool merge_parking(void *context, size_t piece, rowtap_op op, const rowtap_value *row,
                           const batch_transaction *transaction);

typedef struct merge_slice {
    const rowtap_bound *ends; /* of each piece, in order; the last is inside the claimed range or is its end */
    size_t count;
    merge_parking *park;
    void *context;
} merge_slice;

/* Cancels the claim, and sets `pieces`, which starts zeroed, to reads from the start of its range on. The caller
 * releases those, also on failure. There are none if the claim was cancelled before or its table has gone stale. The
 * table's later keys cannot be claimed while a piece is left. Returns STATUS_NOT_NOW as merge_start does. */
rowtap_status merge_start_slice(merge *state, merge_read *claim, const merge_slice *slice, merge_read **pieces,
                                rowtap_error **error);

/* Whether merge_set_watermark would accept this for a started read. Any thread may ask, at any time. */
bool merge_accepts_watermark(const merge_read *read, const rowtap_watermark *watermark);

/* `high` is the high watermark of the scan's last moment. The log must not be merged before the parked changes are
 * held again, in their order. Both do nothing to a cancelled piece. */
void merge_unpark(merge_read *piece, rowtap_point high);
rowtap_status merge_hold_again(merge *state, merge_read *piece, rowtap_op op, const rowtap_value *row,
                               const batch_transaction *transaction, rowtap_error **error);

/* Gives up a read that was not delivered, leaving it cancelled. */
rowtap_status merge_cancel(merge *state, merge_read *read, rowtap_error **error);

/* Frees a read that is delivered or cancelled, or any read of a merge that will only be freed. */
void merge_release(merge *state, merge_read *read);

#endif
