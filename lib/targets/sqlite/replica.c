/* Opens and locks a replica, and runs SQL on it. Nothing is written to a file before it is known to be empty or a
 * replica of a format that this release reads. */
#include "targets/sqlite/replica.h"

#include "base/io_error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    APPLICATION_ID = 0x52544150, /* "RTAP" */
    FORMAT_VERSION = 1,
    FORMAT_WITH_COPIES = 2, /* release 1.0.0 would apply a new copy to the old rows */
    SMALLEST_PAGE_BYTES = 512,
    BUSY_TIMEOUT_MS = 60000,
};

#define START_OVER "\nRestore it from a backup, or drop its capture with `rowtap drop` and copy to a new file."

static const char own_tables[] =
    "CREATE TABLE rowtap_replica(offset_blob BLOB, position TEXT, in_transaction INTEGER,"
    " columns TEXT, columns_exclude TEXT, filter TEXT);"
    "INSERT INTO rowtap_replica DEFAULT VALUES;"
    "CREATE TABLE rowtap_tables(id INTEGER PRIMARY KEY, source_name TEXT NOT NULL UNIQUE,"
    " name TEXT NOT NULL UNIQUE COLLATE NOCASE, state TEXT NOT NULL, reason TEXT);"
    "CREATE TABLE rowtap_columns(table_id INTEGER, place INTEGER, source_name TEXT NOT NULL, name TEXT NOT NULL,"
    " source_type TEXT NOT NULL, value_type INTEGER NOT NULL, key_place INTEGER NOT NULL, known INTEGER NOT NULL,"
    " PRIMARY KEY(table_id, place)) WITHOUT ROWID;";

static rowtap_status refuse_foreign(const replica *file, rowtap_error **error)
{
    return FAIL(error, ROWTAP_BAD_OFFSET, "%s is not a rowtap replica\nGive a replica, or capture to a new file.",
                file->path);
}

rowtap_status replica_check(const replica *file, int code, rowtap_error **error)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return ROWTAP_OK;
    if (code == SQLITE_NOMEM)
        return FAIL_NO_MEMORY(error);
    if (code == SQLITE_NOTADB)
        return refuse_foreign(file, error);
    const char *cause = sqlite3_errcode(file->db) == code ? sqlite3_errmsg(file->db) : sqlite3_errstr(code);
    if (code == SQLITE_CORRUPT)
        return FAIL(error, ROWTAP_BAD_OFFSET, "%s is damaged: %s" START_OVER, file->path, cause);
    if (code == SQLITE_BUSY)
        return FAIL(error, ROWTAP_SYSTEM_FAILED,
                    "another program keeps %s locked\nEnd its transaction, and run this again.", file->path);
    return FAIL(error, ROWTAP_SYSTEM_FAILED, "SQLite failed on %s: %s", file->path, cause);
}

rowtap_status replica_run_built(replica *file, sqlite3_str *sql, rowtap_error **error)
{
    int code = sqlite3_str_errcode(sql);
    char *text = sqlite3_str_finish(sql);
    if (code == SQLITE_OK)
        code = sqlite3_exec(file->db, text, NULL, NULL, NULL);
    sqlite3_free(text);
    return replica_check(file, code, error);
}

rowtap_status replica_prepare_built(replica *file, sqlite3_str *sql, sqlite3_stmt **out, rowtap_error **error)
{
    *out = NULL;
    int code = sqlite3_str_errcode(sql);
    char *text = sqlite3_str_finish(sql);
    if (code == SQLITE_OK)
        code = sqlite3_prepare_v2(file->db, text, -1, out, NULL);
    sqlite3_free(text);
    return replica_check(file, code, error);
}

static sqlite3_str *build(const char *format, va_list values)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_vappendf(sql, format, values);
    return sql;
}

rowtap_status replica_run(replica *file, rowtap_error **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    sqlite3_str *sql = build(format, values);
    va_end(values);
    return replica_run_built(file, sql, error);
}

rowtap_status replica_try(replica *file, bool *worked, rowtap_error **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = sqlite3_vmprintf(format, values);
    va_end(values);
    int code = text ? sqlite3_exec(file->db, text, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(text);
    *worked = code == SQLITE_OK;
    return code == SQLITE_ERROR || code == SQLITE_CONSTRAINT ? ROWTAP_OK : replica_check(file, code, error);
}

rowtap_status replica_prepare(replica *file, sqlite3_stmt **out, rowtap_error **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    sqlite3_str *sql = build(format, values);
    va_end(values);
    return replica_prepare_built(file, sql, out, error);
}

rowtap_status replica_number(replica *file, int64_t *out, rowtap_error **error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    sqlite3_str *sql = build(format, values);
    va_end(values);
    sqlite3_stmt *query = NULL;
    TRY(replica_prepare_built(file, sql, &query, error));
    rowtap_status status = replica_step(file, query, error);
    *out = status == ROWTAP_OK ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_finalize(query);
    return status == ROWTAP_END ? ROWTAP_OK : status;
}

rowtap_status replica_step(replica *file, sqlite3_stmt *statement, rowtap_error **error)
{
    int code = sqlite3_step(statement);
    if (code == SQLITE_ROW)
        return ROWTAP_OK;
    sqlite3_reset(statement);
    return code == SQLITE_DONE ? ROWTAP_END : replica_check(file, code, error);
}

rowtap_status replica_finish(replica *file, sqlite3_stmt *statement, rowtap_error **error)
{
    rowtap_status status = replica_step(file, statement, error);
    return status == ROWTAP_END ? ROWTAP_OK : status;
}

/* flock does not meet SQLite's own locks, so readers never notice it. Closing the descriptor would release those
 * too, so it stays open for longer than the database. */
static rowtap_status take_lock(replica *file, replica_access access, rowtap_error **error)
{
    int flags = access == REPLICA_WRITE ? O_RDWR | O_CREAT : O_RDONLY;
    file->lock = open(file->path, flags | O_CLOEXEC | O_NONBLOCK, 0666);
    if (file->lock < 0 && errno == ENOENT && access != REPLICA_WRITE)
        return FAIL(error, ROWTAP_BAD_USAGE, "%s does not exist\nGive the --to of a capture that has started.",
                    file->path);
    struct stat info;
    if (file->lock < 0 || fstat(file->lock, &info) != 0)
        return io_fail("open", file->path, error);
    /* SQLite takes a file of one byte for an empty one. */
    if (!S_ISREG(info.st_mode) || (info.st_size > 0 && info.st_size < SMALLEST_PAGE_BYTES))
        return refuse_foreign(file, error);
    if (access == REPLICA_READ || flock(file->lock, LOCK_EX | LOCK_NB) == 0)
        return ROWTAP_OK;
    if (errno != EWOULDBLOCK)
        return io_fail("lock", file->path, error);
    return FAIL(error, ROWTAP_BAD_USAGE, "%s is in use by another rowtap process\nStop that one first.", file->path);
}

static rowtap_status connect_to_file(replica *file, replica_access access, rowtap_error **error)
{
    /* Names such as ":memory:" and "file:x" mean something else to SQLite. */
    char path[PATH_MAX];
    if (!realpath(file->path, path))
        return io_fail("find", file->path, error);
    int flags = access == REPLICA_WRITE ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
    TRY(replica_check(file, sqlite3_open_v2(path, &file->db, flags | SQLITE_OPEN_NOMUTEX, NULL), error));
    sqlite3_busy_timeout(file->db, BUSY_TIMEOUT_MS);
    /* Otherwise the quoted name of a missing column would pass for a string. */
    sqlite3_db_config(file->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_db_config(file->db, SQLITE_DBCONFIG_DQS_DDL, 0, NULL);
    return replica_run(file, error, "PRAGMA cache_size = -32768; PRAGMA temp_store = FILE; BEGIN");
}

static rowtap_status check_format(replica *file, bool *is_empty, rowtap_error **error)
{
    int64_t application = 0;
    int64_t version = 0;
    int64_t is_used = 0;
    TRY(replica_number(file, &application, error, "PRAGMA application_id"));
    TRY(replica_number(file, &version, error, "PRAGMA user_version"));
    if (application == APPLICATION_ID && version > FORMAT_WITH_COPIES)
        return FAIL(error, ROWTAP_BAD_OFFSET,
                    "%s is a replica of format %d, and this release reads up to %d\nUse a newer rowtap.", file->path,
                    (int)version, FORMAT_WITH_COPIES);
    TRY(replica_number(file, &is_used, error,
                       "SELECT EXISTS(SELECT 1 FROM sqlite_master) OR encoding <> 'UTF-8' FROM pragma_encoding"));
    *is_empty = !application && !version && !is_used;
    return *is_empty || (application == APPLICATION_ID && version > 0) ? ROWTAP_OK : refuse_foreign(file, error);
}

static rowtap_status refuse_damaged(const replica *file, rowtap_error **error)
{
    return FAIL(error, ROWTAP_BAD_OFFSET, "%s is damaged: its offset or its list of tables is gone" START_OVER,
                file->path);
}

static rowtap_status load_offset(replica *file, rowtap_error **error)
{
    int64_t found = 0;
    TRY(replica_number(file, &found, error,
                       "SELECT count(*) FROM sqlite_master"
                       " WHERE name IN ('rowtap_replica', 'rowtap_tables', 'rowtap_columns')"));
    if (found != 3)
        return refuse_damaged(file, error);
    sqlite3_stmt *query = NULL;
    TRY(replica_prepare(file, &query, error,
                        "SELECT offset_blob FROM rowtap_replica WHERE (SELECT count(*) FROM rowtap_replica) = 1"
                        " AND (offset_blob NOT NULL OR NOT EXISTS(SELECT 1 FROM rowtap_tables))"));
    rowtap_status status = replica_step(file, query, error);
    if (status == ROWTAP_OK && sqlite3_column_type(query, 0) != SQLITE_NULL) {
        rowtap_bytes blob = {sqlite3_column_blob(query, 0), 0};
        blob.size = blob.data ? (size_t)sqlite3_column_bytes(query, 0) : 0;
        status = rowtap_offset_parse(blob, &file->offset, error);
    }
    sqlite3_finalize(query);
    return status == STATUS_NOT_FOUND ? refuse_damaged(file, error) : status;
}

/* With FULL, a commit returns only once it is on the disk, which is what an acknowledgement promises. */
static rowtap_status prepare_to_write(replica *file, bool is_empty, rowtap_error **error)
{
    int64_t is_wal = 0;
    TRY(replica_run(file, error,
                    "COMMIT; PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 8192;"
                    "PRAGMA journal_size_limit = 67108864; PRAGMA secure_delete = FAST"));
    TRY(replica_number(file, &is_wal, error, "SELECT journal_mode = 'wal' FROM pragma_journal_mode"));
    if (!is_wal)
        return FAIL(error, ROWTAP_BAD_USAGE, "%s cannot have a write-ahead log\nPut it on a local file system.",
                    file->path);
    if (!is_empty)
        return ROWTAP_OK;
    return replica_run(file, error, "BEGIN IMMEDIATE; PRAGMA application_id = %d; PRAGMA user_version = %d; %s COMMIT",
                       APPLICATION_ID, FORMAT_VERSION, own_tables);
}

rowtap_status replica_open(const char *path, replica_access access, replica *out, rowtap_error **error)
{
    *out = (replica){.path = path, .lock = -1};
    if (!path || !*path)
        return FAIL(error, ROWTAP_BAD_USAGE, "--to names no replica\nWrite it as --to sqlite:FILE.");
    TRY(take_lock(out, access, error));
    TRY(connect_to_file(out, access, error));
    bool is_empty = false;
    TRY(check_format(out, &is_empty, error));
    if (!is_empty)
        TRY(load_offset(out, error));
    return access == REPLICA_WRITE ? prepare_to_write(out, is_empty, error) : ROWTAP_OK;
}

void replica_close(replica *file)
{
    sqlite3_close(file->db);
    if (file->is_abandoned)
        (void)unlink(file->path);
    if (file->lock >= 0)
        close(file->lock);
    rowtap_offset_free(file->offset);
}

rowtap_status replica_store_offset(replica *file, const rowtap_offset *offset, rowtap_error **error)
{
    rowtap_bytes blob;
    TRY(rowtap_offset_serialize(offset, &blob, error));
    const rowtap_head *head = rowtap_offset_head(offset);
    sqlite3_stmt *update = NULL;
    TRY(replica_prepare(file, &update, error,
                        "UPDATE rowtap_replica SET offset_blob = ?1, position = %Q, in_transaction = %d",
                        head->position.text, head->transaction != NULL));
    rowtap_status status =
        replica_check(file, sqlite3_bind_blob64(update, 1, blob.data, blob.size, SQLITE_STATIC), error);
    if (status == ROWTAP_OK)
        status = replica_finish(file, update, error);
    sqlite3_finalize(update);
    return status == ROWTAP_OK && sqlite3_changes(file->db) != 1 ? refuse_damaged(file, error) : status;
}

rowtap_status replica_set_format(replica *file, bool has_copies, rowtap_error **error)
{
    int64_t version = 0;
    int wanted = has_copies ? FORMAT_WITH_COPIES : FORMAT_VERSION;
    TRY(replica_number(file, &version, error, "PRAGMA user_version"));
    return version == wanted ? ROWTAP_OK : replica_run(file, error, "PRAGMA user_version = %d", wanted);
}
