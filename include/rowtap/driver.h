/* The driver table: all that the engine asks of a kind of source. The built-in drivers use nothing else.
 *
 * A driver opens one `source`, and from it several connections and at most one log. Each connection and the log is
 * used by one thread at a time, but they run at once, so guard what they share. What a function gives out through a
 * pointer is borrowed until the next call on the same connection or log, unless it says otherwise. The engine ignores
 * the `type` of a value that it is given, and takes it from the schema.
 *
 * When any call fails with ROWTAP_DISCONNECTED, the engine closes the source and starts again from its newest offset,
 * so a driver never reconnects behind its back. */
#ifndef ROWTAP_DRIVER_H
#define ROWTAP_DRIVER_H

#include <rowtap/source.h>

ROWTAP_BEGIN_DECLS

/* Receives one table of the source. One that is `named_only` is skipped by wildcards, as a partition is. */
typedef rowtap_status rowtap_table_visitor(void *context, const char *space, const char *local_name, bool named_only,
                                           rowtap_error **error);

/* A table that the patterns chose. Its layout is fixed. */
typedef struct rowtap_chosen_table {
    const char *space;
    const char *local_name;
    rowtap_schema *schema; /* from the offset; NULL for a table that is new to the capture */
} rowtap_chosen_table;

/* A scan of a key range in the order in which its rows are stored. It is a series of reads on one connection, which
 * together give every row that is not changed meanwhile. They may give a changed row in any of its versions, in
 * several, or not at all, as long as the change is in the log. Each read sees at least what the one before it saw.
 *
 * Made by the engine, so it may grow at its end. */
typedef struct rowtap_stored_scan {
    uint64_t read_count; /* about how many reads it should take, if the driver can divide it */
    /* In order, and none is open. There are some only if a part of the key is ordered_by_server. */
    const rowtap_bound *bounds;
    size_t bound_count;
    uint64_t notes[3]; /* the driver's own, from one read to the next; zero before the first */
    bool has_more;     /* set by read_start if another read must follow */
    size_t place;      /* set by read_next if there are bounds: how many of them lie before the row */
} rowtap_stored_scan;

/* Made by the engine, so it may grow at its end. */
typedef struct rowtap_read_request {
    const rowtap_schema *schema;
    rowtap_range range;
    uint64_t max_rows; /* 0 for all */
    /* The read should see every transaction before this position; NULL outside a capture, where the watermark is not
     * used. Unless the watermark is exact, its `low` must be at or after this point, or the read is thrown away. */
    const rowtap_position *floor;
    /* Unless NULL, a flag for each column whose values will not be looked at, so the driver may give NULL for them. */
    const bool *unwanted;
    /* The rest is set only for a table that count_page_reads has given a number for, and never with restrict_reads.
     *
     * Unless 0, only a random sample is wanted, of about one row in this many. It is in key order too. */
    uint64_t sample_one_in;
    /* Unless NULL, this is the next read of that scan, which is borrowed until read_end. read_start returns ROWTAP_END
     * if the scan cannot go on, as after a rewrite of the table. */
    rowtap_stored_scan *stored;
} rowtap_read_request;

/* The rows that lookup_start is asked for. Made by the engine, so it may grow at its end. */
typedef struct rowtap_lookup_request {
    const rowtap_schema *schema; /* from the log, so the table may have been altered since */
    const rowtap_value *keys;    /* key_count keys end to end, each with one value for each key part */
    size_t key_count;
    /* A flag for each column whose values will not be looked at. The driver also sets it for each column that the table
     * no longer has with the same type. */
    bool *unwanted;
} rowtap_lookup_request;

/* The key order that rowtap_source_plan_next is asked to split a table in. Made by the engine, so it may grow at its
 * end. */
typedef struct rowtap_order_request {
    const rowtap_schema *schema;         /* from describe */
    const rowtap_comparator *comparator; /* NULL for a host's own, which asks for no order */
    /* NULL unless it is case-insensitive: its locale as a BCP 47 tag ("de-DE"), the same with its strength
     * ("de-DE-u-ks-level2"), and the collator's version as ICU prints it. */
    const char *icu_locale;
    const char *icu_locale_with_strength;
    const char *icu_version;
} rowtap_order_request;

/* How much of a server's collation is known, so that some keys can be compared without the server. Each family says how
 * two texts are ordered, going by the first characters in which they differ. The end of a text comes before each
 * character that a family names. Chunks store these numbers. */
typedef enum rowtap_collation_family {
    ROWTAP_COLLATION_OTHER = 0,        /* nothing */
    ROWTAP_COLLATION_ALPHABETICAL = 1, /* after printable ASCII, and whatever the letters' case: 0 to 9, then a to z */
    ROWTAP_COLLATION_ASCII = 2,        /* '!' to '~' are in the order of their codes */
    ROWTAP_COLLATION_CODE_POINT = 3,   /* so is every character from '!' on */
    ROWTAP_COLLATION_BYTES = 4,        /* all of it is known: it is the order of the bytes in UTF-8 */
} rowtap_collation_family;

typedef enum rowtap_record_kind {
    ROWTAP_RECORD_BEGIN = 1,
    ROWTAP_RECORD_COMMIT = 2,
    ROWTAP_RECORD_INSERT = 3,
    ROWTAP_RECORD_UPDATE = 4,
    ROWTAP_RECORD_DELETE = 5,
    ROWTAP_RECORD_TRUNCATE = 6,
    ROWTAP_RECORD_MESSAGE = 7,
    ROWTAP_RECORD_SCHEMA = 8, /* may stand both inside and between transactions */
    ROWTAP_RECORD_MARK = 9,   /* between transactions: the answer to log_mark */
    ROWTAP_RECORD_UNTIL = 10, /* between transactions, once: the log has reached the position in until=position=POS */
    /* The table may have changed in a way that the log does not show, so it needs a new copy. The log no longer follows
     * it: there is no further record or error for it until log_follow. This may stand inside or between transactions,
     * but before any record that relies on the change. Until the next log_next, log_position lies before the cause, and
     * a resume from there, or from the last ordinal, gives the record again. */
    ROWTAP_RECORD_STALE = 11,
    /* The table's name is gone, by a drop or a rename. This is a stale record in every way, unless the driver
     * `awaits_dropped_tables`: then it stands inside a transaction, has an ordinal, and the log goes on following the
     * name until log_unfollow. */
    ROWTAP_RECORD_DROP = 12,
    /* Inside a transaction, with an ordinal: only `set_changes`, for a cause that has no record of its own. */
    ROWTAP_RECORD_SET_CHANGES = 13,
    /* The table has another name and nothing else has changed; `schema` has that name. Give it only if
     * rowtap_config_accepts a rename. It may stand between transactions, or inside one with or without an ordinal, and
     * a resume with the new schema must not give it again. The engine may decline it by calling log_unfollow before the
     * next log_next: the table then keeps its old name, and goes stale with this `reason`, as after a drop. */
    ROWTAP_RECORD_RENAME = 14,
} rowtap_record_kind;

/* One entry of the log. The engine zeroes it before each call, so it may grow at its end. */
typedef struct rowtap_record {
    rowtap_record_kind kind;
    /* Begin. `point` lies before the position that follows the transaction, and not before the one that precedes it. */
    const char *label; /* short, printable and unique: the commit LSN, the GTID */
    rowtap_point point;
    uint32_t xid; /* needed only with exact watermarks */
    int64_t commit_time_us;
    /* Rows, truncate and message: from 1, rising within the transaction, and the same on every replay whichever tables
     * are captured. */
    uint64_t ordinal;
    /* Rows, truncate, schema, stale and drop: the index in the array given to log_open. */
    size_t table;
    /* Rows: one value for each column of the table's latest schema, with every key column present. An update may leave
     * out `before` if the key stayed the same. A keyless table's rows are always whole. */
    const rowtap_value *before;
    const rowtap_value *after;
    bool before_is_key;
    /* Schema: the table's definition from here on. The host gets an event only if its columns or key differ. */
    const rowtap_schema *schema;
    /* Message. */
    rowtap_bytes prefix;
    rowtap_bytes content;
    /* Stale and drop: what happened, as a clause that names the table and holds no value, such as "table shop.t had a
     * partition dropped". The engine adds the remedy. */
    const char *reason;
    /* Rows, schema and set changes: what else happened, to any followed tables, just before this record and under their
     * schemas until now. They are delivered in this order, and in one batch with the record. Give only those that
     * rowtap_config_accepts, and those whose condition any host can test exactly; otherwise give a stale record. If the
     * host cannot apply one after all, the engine makes its table stale, and calls log_unfollow.
     *
     * Every read that starts after a set change on a schema record must see it. One with `reads_follow` needs
     * restrict_reads, and a condition on key columns alone unless the table is keyless. It is exact wherever it stands,
     * as long as that is before any record of a row that it brings. */
    const rowtap_set_change *set_changes;
    size_t set_change_count;
} rowtap_record;

/* The engine zeroes it before each call, so it may grow at its end. */
typedef struct rowtap_log_extent {
    rowtap_point end;        /* of the log that the server can send now */
    uint64_t lag_bytes;      /* from the position to there */
    uint64_t retained_bytes; /* that the server keeps: for this capture, where it keeps log for each */
    /* For a standby, as in rowtap_stats. The lags count only if `replay` is set. */
    rowtap_replay replay;
    int64_t replay_lag_ms;
    int64_t replay_lag_bytes;
    /* As in rowtap_log_status. */
    uint64_t limit_bytes;
    int64_t limit_ms;
} rowtap_log_extent;

/* A table as it was at a point in the log, which is zero if that part of the log is lost. Its layout is fixed. */
typedef struct rowtap_earlier_table {
    const rowtap_schema *schema;
    rowtap_point since;
} rowtap_earlier_table;

/* How sure it is that a table has the rows of an earlier one. Offsets store these numbers. */
typedef enum rowtap_kinship {
    ROWTAP_KINSHIP_PROVED = 0,
    ROWTAP_KINSHIP_HEIR = 1, /* it is another table that took a name of the earlier one, so it may be a rebuilt copy */
    ROWTAP_KINSHIP_LOST = 2, /* renames may have been missed, and these are the last names that are known */
} rowtap_kinship;

/* Receives what the earlier table with this index is called today. `columns` has today's name for each of its columns,
 * or NULL for one that is known to be gone. */
typedef rowtap_status rowtap_rename_visitor(void *context, size_t table, const char *space, const char *local_name,
                                            const char *const *columns, rowtap_kinship kinship, rowtap_error **error);

/* In the order of their jobs: the source, connections, the catalogue, splitting, reads and the log. Later releases add
 * only optional members, at the end.
 *
 * Functions marked optional may be NULL. Those that take a schema fail with ROWTAP_TABLE_CHANGED if the table no longer
 * has that definition, or is gone; the engine then waits for the log to say so. They may also return ROWTAP_TIMEOUT,
 * with no error, for "not now" (a lock, a recovery conflict, a transaction to wait out), and are then called again
 * later. A failure that is one table's alone names it in the error's `table`, so that the others can go on. */
struct rowtap_driver {
    size_t size;
    const char *name;
    /* Optional. The driver's own, named "<name>.<option>" and ended by a NULL key. The array is stepped through by
     * each entry's `size`. */
    const rowtap_option *options;
    void *context; /* passed to open */

    /* Checks the options, and does no I/O. `config` outlives the source. */
    rowtap_status (*open)(void *context, const rowtap_config *config, void **source, rowtap_error **error);
    /* From any thread: every call that waits, now or later, on this source fails promptly. It is final. */
    void (*interrupt)(void *source);
    /* Called after its connections and log are closed. */
    void (*close)(void *source);

    /* Every connection of a source, and its log, must be checked to reach the same server. `identity` names the history
     * that offsets belong to, and lives as long as the source. */
    rowtap_status (*connect)(void *source, void **connection, const char **identity, rowtap_error **error);
    void (*disconnect)(void *connection);

    /* Visits every table that could be captured, or that the account cannot read and must be told about. */
    rowtap_status (*list_tables)(void *connection, rowtap_table_visitor *visit, void *context, rowtap_error **error);
    /* Today's definition, which the caller frees. Its key parts describe the order of range scans under chunk.compare.
     */
    rowtap_status (*describe)(void *connection, const char *space, const char *local_name, rowtap_schema **schema,
                              rowtap_error **error);
    /* Optional. Whether updates and deletes of the table carry the whole old row. Without it, only the old key is
     * relied on. */
    bool (*logs_old_rows)(const rowtap_schema *schema);
    /* Optional. Reports every finding, and fails only if it could not look. */
    rowtap_status (*check)(void *connection, const rowtap_chosen_table *tables, size_t count, rowtap_reporter *report,
                           void *context, rowtap_error **error);
    /* Optional. Removes what a capture keeps on the server, such as its replication slot. `head` is from its offset, or
     * NULL when only the `name` option is known. */
    rowtap_status (*drop)(void *connection, const rowtap_head *head, rowtap_error **error);

    /* Optional. The table's size by the server's statistics; leave at 0 what is unknown. */
    rowtap_status (*estimate)(void *connection, const rowtap_schema *schema, uint64_t *rows, uint64_t *bytes,
                              rowtap_error **error);
    /* The key that follows `skip` others in the range, counted from its end if `backward`; ROWTAP_END if none does. */
    rowtap_status (*find_key)(void *connection, const rowtap_schema *schema, const rowtap_range *range, uint64_t skip,
                              bool backward, const rowtap_value **key, rowtap_error **error);
    /* Optional; without it, keys are compared with the comparator. Sets places[i] to the number of bounds that lie
     * before key i in the order of range scans. `keys` holds key_count keys end to end; `bounds` are in order, and none
     * is open. The keys come from the log, so it must work after the table was altered or dropped, and may not return
     * ROWTAP_TIMEOUT. */
    rowtap_status (*locate)(void *connection, const rowtap_schema *schema, const rowtap_bound *bounds,
                            size_t bound_count, const rowtap_value *keys, size_t key_count, size_t *places,
                            rowtap_error **error);

    /* Opens one consistent read of the range, in key order. The watermark is borrowed until read_end. */
    rowtap_status (*read_start)(void *connection, const rowtap_read_request *request, rowtap_watermark *watermark,
                                rowtap_error **error);
    /* The next row, one value for each column; ROWTAP_END after the last. */
    rowtap_status (*read_next)(void *connection, const rowtap_value **row, rowtap_error **error);
    /* Follows every read_start that succeeded, however few rows were taken, and lets go of its snapshot and locks. */
    rowtap_status (*read_end)(void *connection, rowtap_error **error);
    /* Needed only with exact watermarks: the watermark that a read would get now. */
    rowtap_status (*watermark)(void *connection, rowtap_watermark *watermark, rowtap_error **error);

    /* Refuses a wrong set-up, prepares the server, and opens the log at `resume`, after checking that this server holds
     * that history; or, for NULL, where the `start` option says. Inside a transaction, the log repeats its begin record
     * and goes on after the ordinal.
     *
     * It sets the schema of each new table, which the engine then owns, also on failure. The log may leave out a new
     * table's changes from before that definition, provided that every later read of the table sees them; the same
     * holds for everything before the first position. `connection` is lent for this call only. */
    rowtap_status (*log_open)(void *connection, const rowtap_head *resume, rowtap_chosen_table *tables, size_t count,
                              void **log, rowtap_error **error);
    /* Optional. Called after a log_open with no `resume`. If the log starts inside a transaction, returns its label and
     * sets the last ordinal that is passed over; otherwise returns NULL. */
    const char *(*log_started_inside)(void *log, uint64_t *ordinal);
    /* The next record of a committed transaction, in commit order. Returns ROWTAP_TIMEOUT if there is none within
     * `timeout_ms`, which may be 0, however much uncaptured log there is to pass over. */
    rowtap_status (*log_next)(void *log, int timeout_ms, rowtap_record *record, rowtap_error **error);
    /* The latest position with no record before it that is still to be returned; inside a transaction, a position
     * before it. It advances over uncaptured log, and must reach any watermark's `high` without waiting for another
     * write. It still works after log_next has failed, and then lies before the fault. */
    rowtap_status (*log_position)(void *log, rowtap_position *position, rowtap_error **error);
    /* Optional, for a source that can be read as of one log position, the pin. Until this is called, which is once
     * every snapshot is done, the log stops at the pin, and each read and its watermark are as of there. The pin must
     * stay the same on a resume that is `copying`. */
    void (*log_unpin)(void *log);
    /* Asks for a mark record after everything that is committed now, changes of definition included. The engine has at
     * most one request open. */
    rowtap_status (*log_mark)(void *log, rowtap_error **error);
    /* Optional. Lets the server discard the log before `position`. Also called with NULL, at least once a second while
     * the host is too slow for log_next to be called, to keep the connection alive. */
    rowtap_status (*log_confirm)(void *log, const rowtap_position *position, rowtap_error **error);
    /* Makes sure, within a few seconds, that the server has the last confirmation, and removes what was temporary. On a
     * clean close it is called before `interrupt`, unless the log is stuck. */
    void (*log_close)(void *log);
    /* Optional. Measures the server's log against `position`, which came from this source's log. */
    rowtap_status (*measure_log)(void *connection, const rowtap_position *position, rowtap_log_extent *extent,
                                 rowtap_error **error);

    /* log_unfollow and log_follow are optional, as a pair. Without them, copying one table again closes the log and
     * reopens it, which restarts every read.
     *
     * log_unfollow may be called between any two records, also for a table that is not followed. From then on the log
     * has no record or error for the table. */
    void (*log_unfollow)(void *log, size_t table);
    /* log_follow is called between transactions, for a table that is not followed. It takes up whichever table now has
     * that name, exactly as log_open does a new one, and gives its schema, which the caller frees. Reads of other
     * tables are running meanwhile. It returns ROWTAP_END if no table has the name, and ROWTAP_TIMEOUT for "not now".
     * After those, and after a failure that names the table, the log goes on without it. */
    rowtap_status (*log_follow)(void *log, size_t table, rowtap_schema **schema, rowtap_error **error);
    /* A table that the user named without a wildcard, and that is dropped, is truncated, and the capture waits for the
     * name to return. Otherwise that is an error. */
    bool awaits_dropped_tables;

    /* Optional. Called for each table of a plan outside a capture. If its text is not yet scanned in the comparator's
     * order, this gives a schema under which it is, which the caller frees; each part that a case-insensitive
     * comparator orders is ordered_by_server, with the comparator's name as its collation. It warns if that defeats the
     * index, and fails with ROWTAP_BAD_SETUP if the server has no such order. It may also set the family of each key
     * part.
     *
     * A driver that has this takes the order of scans from the schema that it is given, never from its options. */
    rowtap_status (*order_plan)(void *connection, const rowtap_order_request *request, rowtap_schema **reordered,
                                rowtap_collation_family *families, rowtap_error **error);
    /* Optional. Visits each of the tables that still exists, so that column lists and filters can follow renames that
     * no schema record has shown. It is called between transactions. A driver that follows names through its log,
     * and needs no more of a schema than those, sets *until to the point at which today's names hold. `count` may be 0.
     */
    rowtap_status (*log_trace)(void *log, const rowtap_earlier_table *tables, size_t count,
                               rowtap_rename_visitor *visit, void *context, rowtap_point *until, rowtap_error **error);

    /* Optional. Until the next such call, find_key and reads on this connection see only the rows that meet the
     * condition, which is borrowed for that long; NULL is all rows. It has no membership, and is made of the driver's
     * own: an ANY of those that had `reads_follow`, and of lists of the values that an update gave to key columns. The
     * server should not have to look at other rows. */
    void (*restrict_reads)(void *connection, const rowtap_condition *rows);
    /* Optional, and called from any thread. A table's copy waits while one with a lower number, other than 0, is being
     * copied. Use it so that the tables which a membership looks at are copied before those that it is about. */
    unsigned (*copy_order)(const rowtap_schema *schema);

    /* estimate_many and read_ahead are optional, as a pair. With them, many small tables share their round trips.
     *
     * estimate_many is `estimate` for each of the tables, except that one which is gone or altered is no failure. */
    rowtap_status (*estimate_many)(void *connection, const rowtap_schema *const *schemas, size_t count, uint64_t *rows,
                                   uint64_t *bytes, rowtap_error **error);
    /* Announces the connection's next reads, each of a whole table with a key, so the driver may ask for any of them
     * now. It keeps at most about `max_bytes` of their rows. The engine makes them in this order with no wait for the
     * host, and may stop after any. Then it calls this with a count of 0, which lets go of what is left and cannot
     * fail. The requests are borrowed until then. */
    rowtap_status (*read_ahead)(void *connection, const rowtap_read_request *const *requests, size_t count,
                                size_t max_bytes, rowtap_error **error);

    /* Optional. About how many times each page of the table would be fetched from the disk if it were read in key
     * order, in chunks of `chunk_rows`. If that is often, a capture takes samples and makes stored scans instead. Leave
     * it at 0 if it is not known, or if the driver cannot make those of this table without harm. */
    rowtap_status (*count_page_reads)(void *connection, const rowtap_schema *schema, uint64_t chunk_rows,
                                      uint64_t *reads, rowtap_error **error);
    /* Optional. Completes what measure_log has said, for rowtap_source_inspect_log. It may take longer. */
    rowtap_status (*inspect_log)(void *connection, const rowtap_position *position, rowtap_log_status *status,
                                 rowtap_error **error);

    /* Optional, for a log that gives ROWTAP_VALUE_UNCHANGED. As read_start, but for the rows that have these keys
     * today, in any order and with the columns of the request's schema. It fails with ROWTAP_TABLE_CHANGED only if the
     * table or its key is gone. The engine keeps a connection for these reads alone. */
    rowtap_status (*lookup_start)(void *connection, const rowtap_lookup_request *request, rowtap_watermark *watermark,
                                  rowtap_error **error);

    /* Optional, for a source whose history can outlive its `identity`, as through an upgrade. Returns ROWTAP_OK if this
     * server has taken over the offset's source, and ROWTAP_END to have the identities compared as usual. It may also
     * fail with ROWTAP_BAD_OFFSET itself. Later offsets keep the identity of `head`, so they stay comparable with it.
     * log_open still checks the history. */
    rowtap_status (*recognize)(void *connection, const rowtap_head *head, rowtap_error **error);
    /* Optional, for a server that goes on with a statement after its client has gone. Called once, by the connection's
     * own thread, when rowtap_source_cancel has ended a call. It has the server stop, and waits about a second at most.
     */
    void (*stop_statement)(void *connection);
    /* Optional, and called from any thread. Sets *point to that of the transaction with this label, or leaves it. It is
     * needed only if a transaction's point can differ from the position that precedes it. */
    void (*point_of_label)(const char *label, rowtap_point *point);
};

/* What a driver asks of the library. Any thread may call these.
 *
 * Sends a message to the host's `log` hook, if it has one. */
ROWTAP_API void rowtap_config_log(const rowtap_config *config, rowtap_severity severity, const char *format, ...)
    ROWTAP_PRINTF(3);

/* The same for a message about one table. */
ROWTAP_API void rowtap_config_log_table(const rowtap_config *config, rowtap_severity severity, const char *table,
                                        const char *format, ...) ROWTAP_PRINTF(4);

/* The configuration's copy of its driver's table, at this release's size, so members that the driver lacks are NULL. */
ROWTAP_API const rowtap_driver *rowtap_config_driver(const rowtap_config *config);

/* Writes a fresh password for a new connection, terminated, to `out`: from the host's hook, else from the
 * `password_file` option. Returns ROWTAP_END if neither has one; the URI's comes next, then the `password` option. */
ROWTAP_API rowtap_status rowtap_config_password(const rowtap_config *config, char *out, size_t capacity,
                                                rowtap_error **error);

/* Whether the option `accept` lists this op: delete-where, update-where or rename. */
ROWTAP_API bool rowtap_config_accepts(const rowtap_config *config, rowtap_op op);

/* Sets *chosen if the options `tables` and `tables.exclude` choose a table that list_tables has visited. */
ROWTAP_API rowtap_status rowtap_config_chooses(const rowtap_config *config, const char *space, const char *local_name,
                                               bool named_only, bool *chosen, rowtap_error **error);

/* Calls the allocator that rowtap_allocator_set gave, or the C library's. */
ROWTAP_API void *rowtap_reallocate(void *block, size_t size);

ROWTAP_END_DECLS
#endif
