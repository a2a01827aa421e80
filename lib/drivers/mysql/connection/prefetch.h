/* Runs several statements in one round trip, ahead of the code that needs them, and keeps their rows in memory. While a
 * prefetch is in use, sql_query and its kin take the answer to a statement with the same text from there. Any other
 * statement goes to the server as usual. */
#ifndef ROWTAP_DRIVERS_MYSQL_CONNECTION_PREFETCH_H
#define ROWTAP_DRIVERS_MYSQL_CONNECTION_PREFETCH_H

#include "drivers/mysql/connection/connection.h"

enum {
    PREFETCH_TABLES = 256,        /* how many tables' definitions to ask for at once */
    PREFETCH_MAX_BYTES = 8 << 20, /* a limit for answers from the catalogue */
};

typedef struct sql_answer {
    size_t statement; /* where its text starts in `statements` */
    size_t cell_count;
    size_t rows_start;
    size_t rows_end;
} sql_answer;

/* Start with zeros. */
typedef struct sql_prefetch {
    buffer statements; /* each terminated */
    buffer rows;
    sql_answer *answers;
    size_t count;
    size_t capacity;
    size_t answered; /* the server stops at the first statement that fails */
    bool ends_in_scan;
    bool may_scan_in_binary;
    bool is_streaming; /* that scan has begun, and is the last of those answered */

    /* How the statement after those failed, which is reported when it is asked for. */
    rowtap_status failure;
    rowtap_error *error;
    unsigned error_number;

    size_t first; /* the answers that are in use */
    size_t end;
    size_t last_found;
    bool is_exclusive;
    bool has_refused; /* a statement, since it is exclusive */
} sql_prefetch;

/* Adds a statement, and empties the buffer for the next. A failed buffer makes sql_prefetch_run fail. */
void sql_prefetch_add(sql_prefetch *batch, buffer *statement);
void sql_prefetch_add_text(sql_prefetch *batch, const char *statement);
const char *sql_prefetch_statement(const sql_prefetch *batch, size_t index);

/* Adds the last statements: a SELECT whose rows are not stored, but stay on the connection until it is asked for, and a
 * COMMIT. If the SELECT begins, the prefetch `is_streaming`, and is in use as by sql_prefetch_use_only. It must then
 * be ended with sql_connection_discard_result, after which no transaction is open. `may_be_binary` says that
 * sql_query_binary will ask for it. */
void sql_prefetch_add_scan(sql_prefetch *batch, const char *scan, bool may_be_binary);

/* Runs the statements and puts their answers in use, in place of any others. It fails only if the connection does. If
 * the rows pass `max_bytes`, or take longer than link.timeout_ms, it ends the session, and nothing is answered. */
rowtap_status sql_prefetch_run(sql_connection *connection, sql_prefetch *batch, size_t max_bytes, rowtap_error **error);

/* Runs a list of quick statements, which ends in NULL, and puts their answers in use. It does nothing if another
 * prefetch is in use. The texts must differ, since the same text gets the same answer. */
rowtap_status sql_prefetch_list(sql_connection *connection, sql_prefetch *batch, const char *const *statements,
                                rowtap_error **error);

/* Puts only these answers in use, and makes any other statement return STATUS_NOT_NOW. That is for the statements of a
 * transaction which has already ended on the server. */
void sql_prefetch_use_only(sql_connection *connection, sql_prefetch *batch, size_t first, size_t count);

/* Sends every statement to the server again. Freeing does so too, and leaves `batch` zeroed. */
void sql_prefetch_stop(sql_connection *connection);
void sql_prefetch_free(sql_connection *connection, sql_prefetch *batch);

#endif
