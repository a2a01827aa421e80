/* A SELECT client that looks at nothing but each row's first column, a bigint. It runs the queries in turn, in the text
 * protocol or as prepared statements. Usage: bench-select PORT DATABASE text|binary QUERY... */
#include "bare_mysql.h"
#include "report.h"

#include <string.h>

enum {
    MAX_COLUMNS = 128
};

static bool select_text(MYSQL *connection, const char *query, tally *totals)
{
    MYSQL_RES *result = mysql_query(connection, query) == 0 ? mysql_use_result(connection) : NULL;
    for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));)
        tally_row(totals, strtoull(row[0], NULL, 10));
    mysql_free_result(result);
    return mysql_errno(connection) == 0;
}

/* The library skips a column that is bound as NULL. */
static bool fetch_ids(MYSQL_STMT *statement, tally *totals)
{
    uint64_t id = 0;
    MYSQL_BIND columns[MAX_COLUMNS] = {{.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = &id}};
    for (size_t column = 1; column < MAX_COLUMNS; column++)
        columns[column].buffer_type = MYSQL_TYPE_NULL;
    if (mysql_stmt_field_count(statement) > MAX_COLUMNS || mysql_stmt_bind_result(statement, columns))
        return false;
    int status;
    while ((status = mysql_stmt_fetch(statement)) == 0 || status == MYSQL_DATA_TRUNCATED)
        tally_row(totals, id);
    return status == MYSQL_NO_DATA;
}

static bool select_binary(MYSQL *connection, const char *query, tally *totals)
{
    MYSQL_STMT *statement = mysql_stmt_init(connection);
    if (!statement)
        return false;
    bool ok = mysql_stmt_prepare(statement, query, strlen(query)) == 0 && mysql_stmt_execute(statement) == 0 &&
              fetch_ids(statement, totals);
    fputs(mysql_stmt_error(statement), stderr);
    mysql_stmt_close(statement);
    return ok;
}

int main(int argc, char **argv)
{
    if (argc < 5)
        return 2;
    tally totals = {0};
    MYSQL *connection = bare_connect(argv[1], argv[2]);
    bool ok = true, is_binary = strcmp(argv[3], "binary") == 0;
    for (char **query = argv + 4; ok && *query; query++)
        ok = is_binary ? select_binary(connection, *query, &totals) : select_text(connection, *query, &totals);
    fputs(mysql_error(connection), stderr);
    mysql_close(connection);
    report(&totals);
    return ok ? 0 : 1;
}
