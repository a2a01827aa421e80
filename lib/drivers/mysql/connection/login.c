/* Connects to the server and logs in, leaving the host's signal handlers and file descriptors as they were. */
#include "drivers/mysql/connection/client.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>

enum {
    NAME_ATTEMPTS = 200, /* a loaded machine can lose that race on loopback many times in a row */
};

static pthread_once_t library_once = PTHREAD_ONCE_INIT;
static bool library_ready;

/* The libraries make the whole process ignore SIGPIPE as they start, which is not a guest's decision. */
static void start_library(void)
{
    struct sigaction previous;
    sigaction(SIGPIPE, NULL, &previous);
    library_ready = mysql_library_init(0, NULL, NULL) == 0;
    sigaction(SIGPIPE, &previous, NULL);
}

static bool set_text_option(MYSQL *client, enum mysql_option option, const char *value)
{
    return !value || mysql_options(client, option, value) == 0;
}

static bool set_options(const sql_connection *connection)
{
    const sql_address *address = &connection->source->address;
    unsigned protocol = address->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    unsigned connect_seconds = (unsigned)connection->source->timeout_ms / 1000 + 1;
    unsigned local_files = 0;
    unsigned long max_packet_bytes = 1UL << 30;
    bool with_certificate = address->tls != SQL_TLS_DISABLED;
    return mysql_options(connection->client, MYSQL_OPT_PROTOCOL, &protocol) == 0 &&
           mysql_options(connection->client, MYSQL_OPT_CONNECT_TIMEOUT, &connect_seconds) == 0 &&
           mysql_options(connection->client, MYSQL_OPT_READ_TIMEOUT, &connection->silence_seconds) == 0 &&
           mysql_options(connection->client, MYSQL_OPT_WRITE_TIMEOUT, &connection->silence_seconds) == 0 &&
           mysql_options(connection->client, MYSQL_OPT_LOCAL_INFILE, &local_files) == 0 &&
           mysql_options(connection->client, MYSQL_OPT_MAX_ALLOWED_PACKET, &max_packet_bytes) == 0 &&
           mysql_options4(connection->client, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "rowtap") == 0 &&
           set_text_option(connection->client, MYSQL_SET_CHARSET_NAME, "utf8mb4") &&
           set_text_option(connection->client, MYSQL_OPT_SSL_CA, address->tls_ca) &&
           set_text_option(connection->client, MYSQL_OPT_SSL_CERT,
                           with_certificate ? address->tls_certificate : NULL) &&
           set_text_option(connection->client, MYSQL_OPT_SSL_KEY, with_certificate ? address->tls_key : NULL);
}

/* A fresh one comes first, then the URI, then the option. *password is NULL if none has one. */
static rowtap_status choose_password(const sql_source *source, char *room, const char **password, rowtap_error **error)
{
    rowtap_status status = rowtap_config_password(source->config, room, PASSWORD_SIZE, error);
    if (status_failed(status))
        return status;
    const char *fixed =
        source->address.password ? source->address.password : rowtap_config_get(source->config, "password");
    *password = status == ROWTAP_OK ? room : fixed;
    return ROWTAP_OK;
}

/* Keepalives end a wait for a slow statement if the server's machine has gone. They fail on a local socket. */
static void tune_socket(int socket, int timeout_ms)
{
    int on = 1;
    int probes = 3;
    int interval_seconds = MIN(MAX(timeout_ms / 1000 / (probes + 1), 1), 600);
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &interval_seconds, sizeof interval_seconds);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &interval_seconds, sizeof interval_seconds);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &probes, sizeof probes);
    fcntl(socket, F_SETFD, FD_CLOEXEC);
}

static rowtap_status adopt_socket(sql_connection *connection, rowtap_error **error)
{
    int socket = client_socket(connection->client);
    connection->session_id = mysql_thread_id(connection->client);
    connection->binary.id = 0;
    tune_socket(socket, connection->source->timeout_ms);
    connection->socket = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    char text[ERRNO_TEXT_SIZE];
    if (connection->socket < 0)
        return FAIL(error, ROWTAP_SYSTEM_FAILED, "cannot duplicate a socket: %s", errno_text(errno, text));
    return sql_source_add_connection(connection->source, connection) ? ROWTAP_OK : FAIL_INTERRUPTED(error);
}

/* Returns STATUS_NOT_NOW if the library got as far as the greeting before it could be given mysql.tls_name. */
static rowtap_status try_connect(sql_connection *connection, const char *password, rowtap_error **error)
{
    const sql_address *address = &connection->source->address;
    (void)snprintf(connection->host, sizeof connection->host, "%s", address->socket ? "localhost" : address->host);
    connection->client = mysql_init(NULL);
    if (!connection->client || !set_options(connection))
        return FAIL_NO_MEMORY(error);

    client_attempt attempt = {connection, password, .deadline_ms = clock_now_ms() + connection->source->timeout_ms};
    sigset_t signals;
    sigpipe_hold(&signals);
    bool connected = client_connect(&attempt);
    sigpipe_release(&signals);

    bool name_came_late = address->tls_name && !attempt.dialled && !client_could_not_dial(connection->client);
    if (name_came_late)
        return STATUS_NOT_NOW;
    if (connected && address->tls >= SQL_TLS_REQUIRED && !mysql_get_ssl_cipher(connection->client))
        attempt.tls_missing = true;
    if (!connected || attempt.tls_missing)
        return client_login_failure(&attempt, error);
    return adopt_socket(connection, error);
}

static rowtap_status connect_with(sql_connection *connection, const char *password, rowtap_error **error)
{
    for (int attempts = 0; attempts < NAME_ATTEMPTS; attempts++) {
        rowtap_status status = try_connect(connection, password, error);
        if (status != STATUS_NOT_NOW)
            return status;
        client_logout(connection);
    }
    return FAIL(error, ROWTAP_DISCONNECTED,
                "the client library gave no chance to check mysql.tls_name\nConnect by the certificate's name.");
}

rowtap_status client_login(sql_connection *connection, rowtap_error **error)
{
    pthread_once(&library_once, start_library);
    if (!library_ready)
        return FAIL(error, ROWTAP_SYSTEM_FAILED, "the MySQL client library failed to start");
    TRY(sql_source_pause(connection->source, 0, error));

    char room[PASSWORD_SIZE];
    const char *password = NULL;
    rowtap_status status = choose_password(connection->source, room, &password, error);
    if (status == ROWTAP_OK)
        status = connect_with(connection, password, error);
    memory_wipe(room, sizeof room);
    if (status == ROWTAP_OK)
        status = client_start_session(connection, error);
    if (status != ROWTAP_OK)
        client_logout(connection);
    return status;
}
