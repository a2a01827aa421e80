/* What the files of this folder share: the connection's fields, and the few calls that differ between the two client
 * libraries. libmariadb.c implements those for MariaDB Connector/C, and libmysqlclient.c for Oracle's library. */
#ifndef ROWTAP_DRIVERS_MYSQL_CONNECTION_CLIENT_H
#define ROWTAP_DRIVERS_MYSQL_CONNECTION_CLIENT_H

#include "base/cursor.h"
#include "base/error.h"
#include "drivers/mysql/connection/connection.h"
#include "drivers/mysql/connection/dump.h"
#include "drivers/mysql/connection/prefetch.h"

#include <mysql.h>

/* The server does not take the statement as a prepared one, so send it in the text protocol. */
#define STATUS_USE_TEXT ROWTAP_END

#define CONNECT_FLAGS (CLIENT_REMEMBER_OPTIONS | CLIENT_MULTI_STATEMENTS)

#define FAIL_INTERRUPTED(error) FAIL(error, ROWTAP_DISCONNECTED, "the connection was interrupted")

enum {
    HOST_NAME_SIZE = 256,
    PASSWORD_SIZE = 4096, /* the access tokens of managed services are long */
    LOCK_WAIT_SECONDS = 2,
};

/* The connection's prepared statement. */
typedef struct binary_result {
    bool is_prepared;
    bool has_rows; /* its last packet is still to be read */
    uint32_t id;   /* also once it is closed; 0 before the session's first */
    cell_format *formats;
    size_t format_capacity;
} binary_result;

/* What is still to be read of a prefetch that ends in a scan and its COMMIT. */
typedef struct scan_tail {
    bool is_waiting; /* until the scan is asked for */
    MYSQL_RES *rows; /* meanwhile, if they are text */
    size_t cell_count;
    bool awaits_commit;
    bool is_binary;
} scan_tail;

struct sql_connection {
    sql_source *source;
    sql_connection *next;
    unsigned silence_seconds; /* how long the server may say nothing */
    MYSQL *client;            /* NULL after sql_connection_discard_result, until the next statement */
    /* A duplicate of the library's descriptor, since the library closes its own at moments of its choosing. While this
     * is not -1, the connection is on the source's list. */
    int socket;
    /* Both libraries verify the certificate against the name that they were told to dial. So this holds the host until
     * they have resolved it, and from then on mysql.tls_name, if there is one. */
    char host[HOST_NAME_SIZE];

    unsigned long session_id; /* the server's id for the last login; 0 before the first */

    catalog *catalog;
    MYSQL_RES *result;
    binary_result binary;
    sql_prefetch *prefetch; /* the one in use, or NULL */
    cursor stored_rows;     /* what is left of an answer that was taken from it */
    bool avoids_prefetch;   /* since one was too slow, or was cut short by a proxy */
    bool avoids_pipeline;   /* since a scan that was sent ahead as a prepared statement failed */
    scan_tail tail;
    int64_t sent_us; /* when the last statement was */
    rowtap_bytes *cells;
    size_t cell_count;
    size_t cell_capacity;
    buffer statement;
    unsigned error_number;
    bool met_other_gtid_mode; /* a dump was refused a transaction that was logged under another gtid_mode */

    /* For admission.c. */
    bool met_connection_limit; /* its last login met a limit on connections */
    bool is_idle;              /* written under the source's lock, and only by the connection's own thread */
    bool was_evicted;          /* under that lock */
    bool is_leaving;           /* under that lock: the server may count it no longer */
    bool is_secondary;
    bool is_pinned;
    sql_connection *next_waiting;
};

/* One attempt to connect and log in. */
typedef struct client_attempt {
    sql_connection *connection;
    const char *password;
    int64_t deadline_ms;
    bool dialled;     /* the host was resolved, and client_mark_dialled was called */
    bool timed_out;   /* or interrupted */
    bool tls_missing; /* given up before the login, because the server offers no TLS */
} client_attempt;

/* Sets the library's own options on connection->client, and connects it. */
bool client_connect(client_attempt *attempt);
int client_socket(MYSQL *client);

/* `request` carries a GTID set only if it is MySQL's. */
bool client_start_dump(MYSQL *client, const dump_request *request, uint32_t server_id);

/* Waits for the next event, which is borrowed until the next call, and is empty at the end of the log. */
bool client_fetch_event(MYSQL *client, rowtap_bytes *event);

/* Whether the next two can be used, with an end packet after each list of columns. A packet is not empty, and is
 * borrowed until the next call; one that holds an error is a failure. */
bool client_shows_packets(const MYSQL *client);
bool client_send_command(MYSQL *client, unsigned command, rowtap_bytes arguments);
bool client_read_packet(MYSQL *client, rowtap_bytes *packet);

/* Goes on to the answer to the next of several commands that were sent at once. Each numbers its packets anew. */
static inline void client_expect_answer(MYSQL *client)
{
    client->net.pkt_nr = 1;
}

/* binary_protocol.c. The query returns STATUS_USE_TEXT if the statement must be sent as text. The next row goes to
 * connection->cells. Finishing discards the other rows and the statement. */
rowtap_status binary_protocol_query(sql_connection *connection, const char *statement, rowtap_error **error);
rowtap_status binary_protocol_next(sql_connection *connection, rowtap_error **error);
void binary_protocol_finish(sql_connection *connection);

/* The same query as a pipeline, behind a statement whose answer is still to be read. The first sends it and a COMMIT.
 * The second reads up to its first row, and leaves the rest in connection->tail; after a failure, log out. */
rowtap_status binary_protocol_send_ahead(sql_connection *connection, const char *statement, rowtap_error **error);
rowtap_status binary_protocol_await_ahead(sql_connection *connection, rowtap_error **error);

/* trust_store.c, for Connector/C. Call it with the client before a login that verifies nothing, and with NULL after. */
void client_skip_trust_store(MYSQL *client);

/* admission.c. Logs in, if need be after waiting for another connection of the source to log out. Marking a connection
 * busy undoes sql_connection_mark_idle. */
rowtap_status client_admit(sql_connection *connection, rowtap_error **error);
void client_mark_busy(sql_connection *connection);
void client_unpin(sql_connection *connection);

/* Counts a dump that is about to connect, so that no further read starts in its place. It then waits for open reads to
 * leave a connection free, but only for a while, since the log must go on. */
void client_add_dump(sql_source *source);
void client_remove_dump(sql_source *source);

/* login.c. */
rowtap_status client_login(sql_connection *connection, rowtap_error **error);

/* query.c, for a connection that is logged in. A statement is sent once the last result is forgotten, and then its own
 * is opened; client_query takes all three steps. */
void client_forget_result(sql_connection *connection);
rowtap_status client_send_statement(sql_connection *connection, const char *statement, rowtap_error **error);
rowtap_status client_open_result(sql_connection *connection, rowtap_error **error);
rowtap_status client_open_next_result(sql_connection *connection, rowtap_error **error); /* ROWTAP_END if none */
rowtap_status client_query(sql_connection *connection, const char *statement, rowtap_error **error);
rowtap_status client_require_cells(const sql_connection *connection, size_t cell_count, rowtap_error **error);

/* multi_statement.c: sql_prefetch_run for a connection that is logged in. */
rowtap_status client_prefetch(sql_connection *connection, sql_prefetch *batch, size_t max_bytes, rowtap_error **error);

/* prefetch.c. Once the last result is forgotten, the first makes the statement's answer the current one, or returns
 * STATUS_NOT_FOUND if the server must be asked. The second puts a row of that answer in connection->cells. */
rowtap_status client_take_prefetched(sql_connection *connection, const char *statement, rowtap_error **error);
void client_next_prefetched(sql_connection *connection);
void client_open_scan(sql_connection *connection); /* makes the waiting scan the result */

/* socket.c. The wait for an answer has no time limit. */
void client_await_answer(const sql_connection *connection);
void client_logout(sql_connection *connection);
void client_mark_dialled(client_attempt *attempt);

/* Waits a short while at most for `events` on the socket. Returns as poll does, and -1 once the attempt must end. */
int client_wait(client_attempt *attempt, int socket, short events);

/* failure.c: turns the library's last error into ours. */
rowtap_status client_failure(sql_connection *connection, rowtap_error **error);
bool client_could_not_dial(MYSQL *client);
rowtap_status client_login_failure(const client_attempt *attempt, rowtap_error **error);

/* session.c: pins the settings of a new connection, and makes sure that it reached the source's server. */
rowtap_status client_start_session(sql_connection *connection, rowtap_error **error);

/* connection.c. */
rowtap_status sql_connection_open_with(sql_source *source, unsigned silence_seconds, sql_connection **out,
                                       rowtap_error **error);

/* source.c. Adding returns false if the source is already interrupted; the connection is on the list all the same. */
bool sql_source_add_connection(sql_source *source, sql_connection *connection);
void sql_source_remove_connection(sql_source *source, const sql_connection *connection);
void sql_source_note_round_trip(sql_source *source, int64_t duration_us);

#endif
