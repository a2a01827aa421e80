/* A pgoutput client that blocks on its socket and looks at nothing but ids and commit times. It follows the log from
 * now, for a number of commits. Usage: bench-stream URI PUBLICATION COMMITS */
#include "report.h"

#include <libpq-fe.h>

#include <stdbool.h>
#include <stdlib.h>

#define EPOCH_2000_US INT64_C(946684800000000)

enum {
    XLOG_HEADER_SIZE = 25,
    INSERT_ID_AT = 13, /* after the tag, the table, 'N', the column count, 't' and the length */
    COMMIT_TIME_AT = 18,
};

/* libpq ends each message with a zero byte, so an id that comes last is a string. */
static void tally_message(const char *message, tally *totals)
{
    if (message[0] == 'I')
        tally_row(totals, strtoull(message + INSERT_ID_AT, NULL, 10));
    else if (message[0] == 'C')
        tally_commit(totals, (int64_t)big_endian(message + COMMIT_TIME_AT, 8) + EPOCH_2000_US);
}

static bool start(PGconn *connection, const char *publication)
{
    char command[256];
    snprintf(command, sizeof command,
             "START_REPLICATION SLOT bench_stream LOGICAL 0/0 (proto_version '1', publication_names '%s')",
             publication);
    PQclear(PQexec(connection, "SET wal_sender_timeout = 0")); /* it never answers */
    PQclear(PQexec(connection, "CREATE_REPLICATION_SLOT bench_stream TEMPORARY LOGICAL pgoutput NOEXPORT_SNAPSHOT"));
    PGresult *result = PQexec(connection, command);
    bool started = PQresultStatus(result) == PGRES_COPY_BOTH;
    PQclear(result);
    return started;
}

static bool follow(PGconn *connection, size_t commits, tally *totals)
{
    report_ready();
    while (totals->delay_count < commits) {
        char *data;
        int size = PQgetCopyData(connection, &data, 0);
        if (size < 0)
            return false;
        if (data[0] == 'w' && size > XLOG_HEADER_SIZE)
            tally_message(data + XLOG_HEADER_SIZE, totals);
        PQfreemem(data);
    }
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    tally totals = {0};
    const char *keys[] = {"dbname", "replication", NULL}, *values[] = {argv[1], "database", NULL};
    PGconn *connection = PQconnectdbParams(keys, values, true);
    bool ok = start(connection, argv[2]) && follow(connection, strtoull(argv[3], NULL, 10), &totals);
    fputs(PQerrorMessage(connection), stderr);
    PQfinish(connection);
    report(&totals);
    return ok ? 0 : 1;
}
