/* Looking up today's names. A table keeps its OID and a column its attnum through every rename and rewrite, so the
 * catalogue has the answer. */
#include "drivers/postgres/stream/renames.h"

#include "base/error.h"
#include "drivers/postgres/stream/log.h"

typedef struct tracing {
    pg_table **tables;
    uint32_t *ids;
    size_t count;
    rowtap_rename_visitor *visit;
    void *context;
} tracing;

/* Takes the rows of one table, from *row on. */
static rowtap_status visit_table(const tracing *work, const PGresult *result, int *row, rowtap_error **error)
{
    pg_cells first = pg_cells_of(result, *row);
    int64_t ordinal = pg_cell_number(&first);
    const char *space = pg_cell_text(&first);
    const char *local_name = pg_cell_text(&first);
    const pg_table *table = work->tables[ordinal - 1];
    const char **names = memory_new(table->column_count, sizeof *names);
    if (!names)
        return FAIL_NO_MEMORY(error);
    for (; *row < PQntuples(result) && pg_cell_number(&(pg_cells){result, *row, 0}) == ordinal; ++*row) {
        pg_cells cells = {result, *row, first.column};
        const pg_column *column = pg_table_column(table, pg_cell_id(&cells));
        if (column)
            names[column - table->columns] = pg_cell_text(&cells);
    }
    rowtap_status status =
        work->visit(work->context, (size_t)ordinal - 1, space, local_name, names, ROWTAP_KINSHIP_PROVED, error);
    memory_free(names);
    return status;
}

static rowtap_status trace(pg_connection *connection, tracing *work, const rowtap_earlier_table *tables,
                           rowtap_error **error)
{
    for (size_t i = 0; i < work->count; i++) {
        TRY(pg_table_of_schema(tables[i].schema, &work->tables[i], error));
        work->ids[i] = work->tables[i]->id;
    }
    PGresult *result = NULL;
    buffer_append_text(&connection->sql, "SELECT t.n, s.nspname, c.relname, a.attnum, a.attname FROM unnest(");
    pg_append_ids(&connection->sql, (pg_ids){work->ids, work->count});
    TRY(pg_connection_query(
        connection, &result, error,
        ") WITH ORDINALITY t(id, n) JOIN pg_class c ON c.oid = t.id "
        "JOIN pg_namespace s ON s.oid = c.relnamespace "
        "JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY t.n"));
    rowtap_status status = ROWTAP_OK;
    for (int row = 0; status == ROWTAP_OK && row < PQntuples(result);)
        status = visit_table(work, result, &row, error);
    PQclear(result);
    return status;
}

rowtap_status pg_log_trace(void *handle, const rowtap_earlier_table *tables, size_t count, rowtap_rename_visitor *visit,
                           void *context, rowtap_point *until, rowtap_error **error)
{
    *until = (rowtap_point){0};
    pg_log *log = handle;
    tracing work = {memory_new(count, sizeof(pg_table *)), memory_new(count, sizeof *work.ids), count, visit, context};
    rowtap_status status =
        work.tables && work.ids ? trace(&log->tracker.connection, &work, tables, error) : FAIL_NO_MEMORY(error);
    for (size_t i = 0; work.tables && i < count; i++)
        pg_table_free(work.tables[i]);
    memory_free(work.tables);
    memory_free(work.ids);
    return status;
}
