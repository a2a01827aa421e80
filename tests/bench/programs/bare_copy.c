/* A COPY client that looks at nothing but each row's first column, a bigint. It runs the queries in turn.
 * Usage: bench-copy URI text|binary QUERY... */
#include "report.h"

#include <libpq-fe.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The binary format's header comes with the first row, and its trailer alone. The id follows a count and a length. */
static void tally_binary(const char *row, size_t size, tally *totals)
{
    enum {
        HEADER_SIZE = 19,
        ID_AT = 6,
        ID_SIZE = 8
    };
    size_t at = (row[0] == 'P' ? HEADER_SIZE : 0) + ID_AT;
    if (size >= at + ID_SIZE)
        tally_row(totals, big_endian(row + at, ID_SIZE));
}

static bool has_status(PGresult *result, ExecStatusType expected)
{
    bool matches = PQresultStatus(result) == expected;
    PQclear(result);
    return matches;
}

static bool copy(PGconn *connection, const char *format, const char *query, tally *totals)
{
    char statement[1024];
    snprintf(statement, sizeof statement, "COPY (%s) TO STDOUT (FORMAT %s)", query, format);
    if (!has_status(PQexec(connection, statement), PGRES_COPY_OUT))
        return false;
    bool is_binary = strcmp(format, "binary") == 0;
    char *row;
    for (int size; (size = PQgetCopyData(connection, &row, 0)) > 0; PQfreemem(row)) {
        if (is_binary)
            tally_binary(row, (size_t)size, totals);
        else
            tally_row(totals, strtoull(row, NULL, 10));
    }
    return has_status(PQgetResult(connection), PGRES_COMMAND_OK);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    tally totals = {0};
    PGconn *connection = PQconnectdb(argv[1]);
    bool ok = PQstatus(connection) == CONNECTION_OK;
    for (char **query = argv + 3; ok && *query; query++)
        ok = copy(connection, argv[2], *query, &totals);
    fputs(PQerrorMessage(connection), stderr);
    PQfinish(connection);
    report(&totals);
    return ok ? 0 : 1;
}
