/* The yardstick for PostgreSQL: a COPY client that looks at nothing but each row's id. Usage: bench-copy URI */
#include "report.h"

#include <libpq-fe.h>

#include <stdlib.h>

static void receive(PGconn *connection, tally *totals)
{
    char *line;
    for (int size; (size = PQgetCopyData(connection, &line, 0)) > 0; PQfreemem(line)) {
        totals->rows++;
        totals->id_sum += strtoull(line, NULL, 10);
        totals->bytes += (uint64_t)size;
    }
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    tally totals = {0};
    PGconn *connection = PQconnectdb(argv[1]);
    PGresult *result = PQexec(connection, "COPY orders TO STDOUT");
    int status = PQresultStatus(result) == PGRES_COPY_OUT ? 0 : 1;
    if (status == 0)
        receive(connection, &totals);
    else
        fputs(PQerrorMessage(connection), stderr);
    PQclear(result);
    PQfinish(connection);
    report(&totals);
    return status;
}
