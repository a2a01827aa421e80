/* The offset: all that a capture needs to resume. It has three parts:
 *   chw  for each table, the key ranges that were delivered, and their watermarks;
 *   bop  the log position;
 *   ts   the tables' schemas as of that position.
 * Build it, then share it: once handed to anything else it must not change, and any thread may read, retain and free
 * it. docs/formats.md gives the bytes of the blob. */
#ifndef ROWTAP_OFFSET_H
#define ROWTAP_OFFSET_H

#include <rowtap/condition.h>
#include <rowtap/key.h>
#include <rowtap/position.h>

ROWTAP_BEGIN_DECLS

/* The version of the blob format that this release writes. */
#define ROWTAP_OFFSET_VERSION 1

typedef struct rowtap_offset rowtap_offset;

/* The head of an offset: its source and its log position, which is everything but its tables. */
typedef struct rowtap_head {
    size_t size;
    const char *driver;
    const char *identity;  /* of the source, as its driver names it; never a credential */
    const char *key_order; /* the comparator's name */
    rowtap_position position;
    /* Set when the offset lies inside the transaction that follows `position`. */
    const char *transaction; /* its label; NULL between transactions */
    uint64_t ordinal;        /* its records up to this one are covered */
    bool begun;              /* its begin event was delivered */
    /* Transactions that the log has delivered, but that may not be visible to a SELECT yet. Later reads must see
     * them. */
    const uint32_t *pending_xids;
    size_t pending_count;
    uint32_t generation;   /* rises when a capture starts over after losing its history */
    const char *selection; /* the column lists, row filters and masks in force; may be NULL */
    /* Never stored, and set only for a driver's log_open: the highest `high` of the kept watermarks. Delivered rows may
     * reflect the log up to there, so another server must share that much of it. */
    rowtap_point read_until;
    bool copying; /* likewise: a table that is resumed has not finished its snapshot */
    /* Likewise: the offset that a replay ends at, or NULL. A capture has already delivered the log up to there, so its
     * tables can prove that DDL which the server shows today came later. */
    const rowtap_offset *replay_end;
    /* Likewise: the capture has no other tables than those given, so the server may stop logging any others for it. It
     * is false for a replay, and while a table is held back. */
    bool lists_all_tables;
    /* Stored: the tables with column lists, filters or masks that have left the capture, so that those still hold if
     * the tables return. The text is the engine's own, and may be NULL. */
    const char *departed;
} rowtap_head;

typedef enum rowtap_phase {
    ROWTAP_PHASE_COPYING = 0,   /* the host holds exactly the rows of the finished ranges */
    ROWTAP_PHASE_PARTIAL = 1,   /* the host holds rows that no range describes: the copy starts over, with a truncate */
    ROWTAP_PHASE_STREAMING = 2, /* the snapshot is done, so there are no ranges */
    ROWTAP_PHASE_SET_ASIDE = 3, /* not captured until it is copied again; no ranges, and perhaps no columns */
    ROWTAP_PHASE_STALE = 4,     /* the host holds old rows, and a new copy is to come by itself; no ranges */
    ROWTAP_PHASE_DEFERRED = 5,  /* as set aside, but it is copied as soon as it can be captured */
} rowtap_phase;

/* A range whose rows were delivered. It stands in arrays, so its layout is fixed. */
typedef struct rowtap_finished_range {
    rowtap_range range;
    const rowtap_watermark *watermark; /* always exact; NULL once the log position has passed it */
} rowtap_finished_range;

/* One table of an offset. */
typedef struct rowtap_table_progress {
    size_t size;
    const rowtap_schema *schema;
    rowtap_phase phase;
    const rowtap_finished_range *ranges; /* in key order */
    size_t range_count;
    bool never_copied;   /* it was captured without a snapshot, so it is never copied again automatically */
    const char *reason;  /* why it is stale or deferred; may be NULL */
    rowtap_point since;  /* where the log stopped following it, and `schema` last held; otherwise zero */
    const char *aliases; /* former names of it and its columns, for column lists and filters; may be NULL */
    /* While it is being copied. With a `scope`, the copy is only of the rows that meet it, and the host has all others.
     * The rows that meet `next_scope` are left out, and get such a copy afterwards. Either may be NULL. */
    const rowtap_condition *scope;
    const rowtap_condition *next_scope;
    uint64_t rows_copied; /* that `ranges` held when they were read, for showing progress; 0 if unknown */
    /* The bounds of ranges are keys. So while a table with a masked key is being copied, its phase is
     * ROWTAP_PHASE_PARTIAL, and its ranges are here, encrypted with the key of the masks. Otherwise this is NULL. */
    const char *sealed_ranges;
} rowtap_table_progress;

/* These copy or retain their arguments. The caller frees *out. They fail with ROWTAP_BAD_USAGE for what could not be
 * resumed from, and once the offset is shared or serialized. A failure leaves the offset as it was. */
ROWTAP_API rowtap_status rowtap_offset_new(const rowtap_head *head, rowtap_offset **out, rowtap_error **error);
ROWTAP_API rowtap_status rowtap_offset_add_table(rowtap_offset *offset, const rowtap_table_progress *table,
                                                 rowtap_error **error);

/* Takes one more reference, which the caller frees. */
ROWTAP_API rowtap_offset *rowtap_offset_retain(const rowtap_offset *offset);
ROWTAP_API void rowtap_offset_free(rowtap_offset *offset);

/* The results live as long as the offset. An index out of range gives NULL. */
ROWTAP_API const rowtap_head *rowtap_offset_head(const rowtap_offset *offset);
ROWTAP_API const rowtap_table_progress *rowtap_offset_table(const rowtap_offset *offset, size_t index);

/* Sets *order negative, zero or positive as `a` is earlier than `b`, at the same position, or later: by generation, and
 * then in the log. Fails with ROWTAP_BAD_OFFSET if they come from different drivers, or within a generation from
 * different sources. Offsets at one position may still differ in their ranges; equal offsets have equal blobs. */
ROWTAP_API rowtap_status rowtap_offset_compare(const rowtap_offset *a, const rowtap_offset *b, int *order,
                                               rowtap_error **error);

/* Gives the blob, which is made on first use and lives as long as the offset. */
ROWTAP_API rowtap_status rowtap_offset_serialize(const rowtap_offset *offset, rowtap_bytes *blob, rowtap_error **error);

/* Parses a blob from any release. The caller frees *out. Fails with ROWTAP_BAD_OFFSET if it is damaged or too new. */
ROWTAP_API rowtap_status rowtap_offset_parse(rowtap_bytes blob, rowtap_offset **out, rowtap_error **error);

/* For hosts with a journal of their own: gives `sink`, in one piece, a checksummed record of what differs between
 * `base` and `next`. Its size does not depend on the tables that stayed the same. `base` may be NULL, for no offset. */
ROWTAP_API rowtap_status rowtap_offset_diff(const rowtap_offset *base, const rowtap_offset *next, rowtap_sink *sink,
                                            void *context, rowtap_error **error);

/* Makes `next` again from such a record and an offset equal to its `base`. The caller frees *out. Fails with
 * ROWTAP_BAD_OFFSET if the record is damaged, too new, or was made from another base. */
ROWTAP_API rowtap_status rowtap_offset_apply(const rowtap_offset *base, rowtap_bytes change, rowtap_offset **out,
                                             rowtap_error **error);

ROWTAP_END_DECLS
#endif
