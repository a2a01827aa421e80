/* The yardstick for MySQL: a SELECT client that looks at nothing but each row's id. Usage: bench-select PORT DATABASE
 */
#include "report.h"

#include <mysql.h>

#include <stdio.h>
#include <stdlib.h>

static void receive(MYSQL_RES *result, tally *totals)
{
    for (MYSQL_ROW row; (row = mysql_fetch_row(result));) {
        totals->rows++;
        totals->id_sum += strtoull(row[0], NULL, 10);
    }
}

int main(int argc, char **argv)
{
    MYSQL *connection = argc == 3 ? mysql_init(NULL) : NULL;
    if (!connection)
        return 2;
    tally totals = {0};
    MYSQL_RES *result = NULL;
    unsigned port = (unsigned)strtoul(argv[1], NULL, 10);
    if (mysql_real_connect(connection, "127.0.0.1", "root", "", argv[2], port, NULL, 0) &&
        mysql_query(connection, "SELECT * FROM orders") == 0)
        result = mysql_use_result(connection);
    if (result)
        receive(result, &totals);
    int status = mysql_errno(connection) == 0 ? 0 : 1;
    fputs(mysql_error(connection), stderr);
    mysql_free_result(result);
    mysql_close(connection);
    report(&totals);
    return status;
}
