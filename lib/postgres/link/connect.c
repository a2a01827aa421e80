/* Opening a link. Whatever the role, the database or the URI sets, every session prints values alike, has no time
 * limits of its own, and reaches the same server as the others. */
#include "postgres/link/link.h"

#include "base/error.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

enum {
    OLDEST_VERSION = 140000,
    OLDEST_STANDBY_VERSION = 160000,
    PASSWORD_SIZE = 8192, /* cloud tokens are long */
    MIN_SENDER_TIMEOUT_MS = 60000,
};

/* With row_security off, a policy makes a read fail where it would have hidden rows. A commit that waited for a
 * synchronous standby could be waiting for this very capture. The catalogue is to be read by its indexes. */
static const char settings_sql[] =
    "SET statement_timeout = 0; SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0;"
    "SET idle_session_timeout = 0; SET search_path = pg_catalog, pg_temp; SET standard_conforming_strings = on;"
    "SET DateStyle = 'ISO, YMD'; SET IntervalStyle = postgres; SET TimeZone = 'UTC'; SET extra_float_digits = 3;"
    "SET bytea_output = hex; SET lc_monetary = 'C'; SET array_nulls = on; SET quote_all_identifiers = off;"
    "SET row_security = off; SET synchronous_commit = local; SET default_transaction_isolation = 'read committed';"
    "SET jit = off; SET max_parallel_workers_per_gather = 0; SET plan_cache_mode = force_generic_plan;"
    "SET enable_seqscan = off; SET client_min_messages = error; SET exit_on_error = off;";

/* The last column makes the server notice a client that left while it waits for a lock; not every system can. */
static const char facts_sql[] =
    "SELECT system_identifier || '/' || d.oid, pg_postmaster_start_time(), "
    " getdatabaseencoding() IN ('UTF8', 'SQL_ASCII'), current_setting('wal_block_size'), "
    " pg_size_bytes(current_setting('wal_segment_size')), pg_is_in_recovery(), "
    " CASE WHEN version() LIKE '%linux%' THEN set_config('client_connection_check_interval', '1s', false) END "
    "FROM pg_control_system(), pg_database d WHERE datname = current_database()";

static void ignore_notice(void *context, const PGresult *notice)
{
    (void)context;
    (void)notice;
}

/* A later keyword overrides an earlier one, so what stands before dbname is a default that the URI may change. */
static rowtap_status start_connecting(pg_link *link, rowtap_error **error)
{
    const rowtap_config *config = link->source->config;
    char password[PASSWORD_SIZE] = "";
    rowtap_status status = rowtap_config_password(config, password, sizeof password, error);
    if (status_failed(status))
        return status;
    const char *keys[] = {"fallback_application_name", "password",    "dbname", "password",
                          "client_encoding",           "replication", NULL};
    const char *values[] = {"rowtap",
                            rowtap_config_get(config, "password"),
                            rowtap_config_get(config, "source"),
                            status == ROWTAP_OK ? password : NULL,
                            "UTF8",
                            link->kind == PG_LINK_REPLICATION ? "database" : "false",
                            NULL};
    link->connection = PQconnectStartParams(keys, values, 1);
    memory_wipe(password, strlen(password));
    if (!link->connection)
        return FAIL_NO_MEMORY(error);
    PQsetNoticeReceiver(link->connection, ignore_notice, NULL);
    PQsetErrorVerbosity(link->connection, PQERRORS_VERBOSE); /* the only way to learn why a login failed */
    return ROWTAP_OK;
}

static const char *remedy_for_login(const pg_link *link, const char *message)
{
    if (PQconnectionNeedsPassword(link->connection) || strstr(message, " 28P01: "))
        return "Give the right password in the URI, the password option, PGPASSWORD or ~/.pgpass.";
    if (strstr(message, " 28000: "))
        return "Check the user's name, and that pg_hba.conf lets it reach this database from this host.";
    if (strstr(message, " 3D000: "))
        return "Name an existing database in source.";
    if (strstr(message, " 42501: "))
        return "Grant the account CONNECT on the database, and run ALTER ROLE ... REPLICATION.";
    return NULL;
}

static rowtap_status refuse_login(pg_link *link, rowtap_error **error)
{
    const char *message = PQerrorMessage(link->connection);
    const char *remedy = remedy_for_login(link, message);
    rowtap_status status = remedy ? ROWTAP_BAD_SETUP : ROWTAP_DISCONNECTED;
    if (!remedy)
        remedy = "Check the host and port in source, and that the server is running and has connections to spare.";
    return FAIL(error, status, "cannot connect to PostgreSQL: %.*s\n%s", (int)strcspn(message, "\n"), message, remedy);
}

static rowtap_status finish_connecting(pg_link *link, rowtap_error **error)
{
    int64_t until_ms = clock_now_ms() + link->source->timeout_ms;
    PostgresPollingStatusType step = PGRES_POLLING_WRITING;
    while (step != PGRES_POLLING_OK) {
        if (step == PGRES_POLLING_FAILED || PQstatus(link->connection) == CONNECTION_BAD)
            return refuse_login(link, error);
        rowtap_status status = pg_link_poll(link, step == PGRES_POLLING_READING ? POLLIN : POLLOUT, until_ms, error);
        if (status == ROWTAP_TIMEOUT)
            return FAIL(error, ROWTAP_DISCONNECTED,
                        "cannot connect to PostgreSQL: no answer within link.timeout_ms\nCheck the host and port in "
                        "source, and the firewall.");
        TRY(status);
        step = PQconnectPoll(link->connection);
    }
    PQsetErrorVerbosity(link->connection, PQERRORS_DEFAULT);
    if (PQsetnonblocking(link->connection, 1) != 0)
        return pg_link_lose(link, PQerrorMessage(link->connection), error);
    return ROWTAP_OK;
}

static rowtap_status meet_server(pg_link *link, const PGresult *facts, rowtap_error **error)
{
    pg_server server = {.version = PQserverVersion(link->connection)};
    pg_cells cells = pg_cells_of(facts, 0);
    snprintf(server.identity, sizeof server.identity, "%s", pg_cell_text(&cells));
    snprintf(server.started, sizeof server.started, "%s", pg_cell_text(&cells));
    const char *name = rowtap_config_get(link->source->config, "name");
    snprintf(server.name, sizeof server.name, "%s", name ? name : "rowtap");
    server.utf8 = pg_cell_flag(&cells);
    server.page_size = (uint64_t)pg_cell_number(&cells);
    server.segment_size = (uint64_t)pg_cell_number(&cells);
    if (!server.page_size || !server.segment_size || !pg_name_is_valid(server.name))
        return FAIL(error, ROWTAP_BAD_DATA, "the server does not describe itself as PostgreSQL does");
    server.standby = pg_cell_flag(&cells);
    if (server.standby && server.version < OLDEST_STANDBY_VERSION)
        return FAIL(
            error, ROWTAP_BAD_SETUP,
            "the server is a standby, and capturing one needs PostgreSQL 16\nGive source the primary's address; "
            "with several hosts, add target_session_attrs=primary.");
    return pg_source_meet(link->source, &server, error);
}

static rowtap_status set_up_session(pg_link *link, rowtap_error **error)
{
    int version = PQserverVersion(link->connection);
    if (version < OLDEST_VERSION)
        return FAIL(error, ROWTAP_BAD_SETUP, "the server is PostgreSQL %d\nUpgrade it to 14 or later.",
                    version / 10000);
    if (version >= 170000)
        buffer_append_text(&link->sql, "SET transaction_timeout = 0;");
    buffer_printf(&link->sql, "%s SET wal_sender_timeout = %" PRId64 ";", settings_sql,
                  MAX(link->source->timeout_ms, MIN_SENDER_TIMEOUT_MS));
    PGresult *facts = NULL;
    TRY(pg_link_query(link, &facts, error, "%s", facts_sql));
    rowtap_status status = meet_server(link, facts, error);
    PQclear(facts);
    return status;
}

rowtap_status pg_link_open(pg_link *link, rowtap_error **error)
{
    if (link->connection)
        return ROWTAP_OK;
    /* The link's own statements may already be waiting in link->sql. */
    pg_link opening = {.source = link->source,
                       .kind = link->kind,
                       .deadline_ms = link->deadline_ms,
                       .heeds_interrupt = link->heeds_interrupt};
    rowtap_status status = start_connecting(&opening, error);
    if (status == ROWTAP_OK)
        status = finish_connecting(&opening, error);
    if (status == ROWTAP_OK)
        status = set_up_session(&opening, error);
    if (status == ROWTAP_OK) {
        link->connection = opening.connection;
        opening.connection = NULL;
    }
    pg_link_free(&opening);
    return status;
}
