/* A replica's SQLite file: its lock, its format, its offset, and running SQL on it. docs/replica.md has the names and
 * the values, which are part of the format. Every later release opens it, and the format's number rises only when older
 * releases must keep out. These are rowtap's own tables:
 *
 *   rowtap_replica, one row
 *     offset_blob                       the offset; NULL until the capture has started
 *     position, in_transaction          its place in the log, and whether that is inside a transaction
 *     columns, columns_exclude, filter  not used; the offset has those options
 *   rowtap_tables
 *     id, source_name, name             the table's name in events, and in SQLite
 *     state, reason                     copying, live or removed; or stale or set-aside, and why
 *   rowtap_columns
 *     table_id                          negated for the columns of a new copy, which gathers in rowtap_copy_ID
 *     place, source_name, name          the column's place from 1, and its two names
 *     source_type, value_type           the server's name for its type, and its rowtap_type
 *     key_place                         its place in the key from 1, or 0
 *     known                             0 for a column that the source added and has dropped again; older rows hold
 *                                       NULL until the drop arrives */
#ifndef ROWTAP_TARGETS_SQLITE_REPLICA_H
#define ROWTAP_TARGETS_SQLITE_REPLICA_H

#include "base/error.h"
#include "base/memory.h"

#include <rowtap/config.h>
#include <rowtap/offset.h>

#include <sqlite3.h>

typedef enum replica_access {
    REPLICA_READ,  /* beside a writer, and seeing one moment until it is closed */
    REPLICA_HOLD,  /* the same, but keeps writers out */
    REPLICA_WRITE, /* alone, and makes the file if there is none */
} replica_access;

typedef struct replica {
    const char *path;
    int lock;
    sqlite3 *db;
    rowtap_offset *offset; /* as stored when it was opened; NULL if no capture has started */
    bool is_abandoned;     /* closing removes the file, before it gives up the lock */
} replica;

/* A file that is refused is left as it was. `path` must outlive *out, which the caller closes, also on failure. */
rowtap_status replica_open(const char *path, replica_access access, replica *out, rowtap_error **error);

/* Rolls back what is not committed. Every statement must have been finalized. */
void replica_close(replica *file);

/* Both are part of the open transaction. A file has a higher format only while a new copy is under way. */
rowtap_status replica_store_offset(replica *file, const rowtap_offset *offset, rowtap_error **error);
rowtap_status replica_set_format(replica *file, bool has_copies, rowtap_error **error);

/* Turns the code of SQLite's latest call into a status: ROWTAP_OK unless it is a failure. */
rowtap_status replica_check(const replica *file, int code, rowtap_error **error);

/* The formats are sqlite3_mprintf's: "%w" within double quotes for a name, and %Q for a string. */
rowtap_status replica_run(replica *file, rowtap_error **error, const char *format, ...);
rowtap_status replica_number(replica *file, int64_t *out, rowtap_error **error, const char *format, ...);
rowtap_status replica_prepare(replica *file, sqlite3_stmt **out, rowtap_error **error, const char *format, ...);

/* These free `sql`. */
rowtap_status replica_run_built(replica *file, sqlite3_str *sql, rowtap_error **error);
rowtap_status replica_prepare_built(replica *file, sqlite3_str *sql, sqlite3_stmt **out, rowtap_error **error);

/* Runs a statement that may well be wrong, such as one of the user's, and says in *worked whether it was not. Fails
 * only if the file or the machine does. */
rowtap_status replica_try(replica *file, bool *worked, rowtap_error **error, const char *format, ...);

/* Moves to the next row. Returns ROWTAP_END after the last, and the statement is then ready to run again. */
rowtap_status replica_step(replica *file, sqlite3_stmt *statement, rowtap_error **error);

/* Runs a statement that gives no rows. */
rowtap_status replica_finish(replica *file, sqlite3_stmt *statement, rowtap_error **error);

#endif
