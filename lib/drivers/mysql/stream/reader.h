/* The binlog reader. It buffers each event group and delivers it once it has committed. A group that is too large for
 * that is delivered in parts or, if a part could still be rolled back, read to its end and then a second time. */
#ifndef ROWTAP_DRIVERS_MYSQL_STREAM_READER_H
#define ROWTAP_DRIVERS_MYSQL_STREAM_READER_H

#include "drivers/mysql/stream/delivery.h"
#include "drivers/mysql/stream/named_position.h"
#include "drivers/mysql/stream/unlogged.h"

typedef enum reader_phase {
    READER_GATHERING,
    READER_DELIVERING_PART,
    READER_DELIVERING_REST,
    READER_REWINDING, /* back to the position, after an out-of-order group or a file that was refused */
} reader_phase;

/* The transaction that the offset was stored in the middle of, until the reader has found and finished it. */
typedef struct unfinished_transaction {
    const char *label; /* NULL if there is none */
    uint64_t ordinal;
    /* Set after a failover. The transaction need not be the next in the new binlog, but it is still delivered first.
     * Until then both it and the position have the point (epoch, 0, 0), which lies before every other. */
    bool has_no_point;
    bool out_of_turn;        /* other groups came before it */
    rowtap_point search_end; /* the end of the log when the search began */
} unfinished_transaction;

typedef struct log_reader {
    sql_connection *connection;
    size_t max_buffered_bytes;
    binlog_position position;
    table_list tables;
    struct preflight
        *first_start;      /* while the log is opened at its end: the checks, which have yet to see the tables */
    bool *lacks_ancestors; /* for each table, as found when the log was opened */
    prepared_xa_list prepared;
    unfinished_transaction unfinished;

    event_stream stream;
    reader_phase phase;
    bool is_skipping;    /* the stream's group is not to be delivered now */
    group_ending ending; /* of the stream's group, once it has ended */
    event_stream replay; /* open while a group is read a second time, and the stream waits */
    rowtap_point origin; /* of the group whose events are gathered: for an XA COMMIT, its PREPARE */
    transaction gathered;
    delivery delivered;
    unlogged_check unlogged;

    rowtap_point no_statement_since; /* from here to the position, the reader has met only rows */
    int64_t next_sync_poll_ms;
    bool reported_missed_crash;

    named_position until;
    bool wants_mark;
    rowtap_point mark_point;
    char text[POINT_TEXT_SIZE];
    buffer state;
} log_reader;

/* Does a little work, waiting at most `timeout_ms` for an event. Returns ROWTAP_OK if that gave a record,
 * STATUS_NO_RECORD if it gave none, and ROWTAP_TIMEOUT if no event came. */
rowtap_status reader_step(log_reader *reader, int timeout_ms, rowtap_record *record, rowtap_error **error);

#endif
