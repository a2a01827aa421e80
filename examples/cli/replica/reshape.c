/* Schema changes. Columns that are only appended are added in place. Any other change copies the rows to a new table
 * in one statement, so that renames, swaps, drops and a new key cannot get in each other's way. */
#include "replica/reshape.h"

#include "console.h"
#include "replica/rows.h"

#include <string.h>

#define REBUILT "rowtap_rebuilt"

typedef struct change {
    catalog *tables;
    replica_table *table; /* still with its old layout */
    const rowtap_schema *schema;
    layout next;
} change;

static rowtap_status create_table(replica *file, const char *name, const layout *columns, rowtap_error **error)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "CREATE TABLE \"%w\"", name);
    layout_print_definition(columns, sql);
    return replica_run_built(file, sql, error);
}

static rowtap_status drop_table(replica *file, const replica_table *table, rowtap_error **error)
{
    int64_t additions = 0;
    TRY(replica_number(file, &additions, error,
                       "SELECT count(*) FROM sqlite_master WHERE tbl_name = %Q COLLATE NOCASE AND type <> 'table'"
                       " AND sql NOT NULL AND name NOT GLOB 'rowtap_index_*'",
                       table->name));
    if (additions)
        console_print(ROWTAP_SEVERITY_WARNING,
                      "the replica's %s is made anew, without the indexes and triggers that were added to it",
                      table->source_name);
    return replica_run(file, error, "DROP TABLE IF EXISTS \"%w\"", table->name);
}

static rowtap_status start_empty(replica *file, const replica_table *table, const layout *columns, rowtap_error **error)
{
    TRY(drop_table(file, table, error));
    return create_table(file, table->name, columns, error);
}

rowtap_status reshape_truncate(catalog *tables, replica_table *table, rowtap_error **error)
{
    bool is_intact = false;
    TRY(catalog_is_intact(tables, table, &is_intact, error));
    if (is_intact)
        return replica_run(tables->file, error, "DELETE FROM \"%w\"", table->name);
    rows_forget(table);
    return start_empty(tables->file, table, &table->layout, error);
}

/* The old column whose values this one keeps, or NULL. */
static const layout_column *origin_of(const change *work, size_t index)
{
    const rowtap_column *column = rowtap_schema_column(work->schema, index);
    const char *name = column->previous_name ? column->previous_name : column->name;
    return column->fill ? NULL : layout_find(&work->table->layout, name);
}

/* Returns false, and gives NULL, if the fill is not known. */
static bool fill_of(const change *work, size_t index, cell *out)
{
    const rowtap_column *column = rowtap_schema_column(work->schema, index);
    rowtap_value value = column->fill ? *column->fill : (rowtap_value){.state = ROWTAP_VALUE_NOT_SENT};
    value.type = column->type;
    return cell_from_value(out, &value);
}

/* A column that the source has already dropped again may come with no value, and is no more than a placeholder. */
static rowtap_status account_for_values(change *work, rowtap_error **error)
{
    const char *name = work->table->source_name;
    for (size_t i = 0; i < work->next.count; i++) {
        layout_column *column = &work->next.columns[i];
        const layout_column *origin = origin_of(work, i);
        cell fill;
        column->known = origin ? origin->known : fill_of(work, i, &fill);
        bool is_told = origin ? cell_carries_over(origin->type, column->type)
                              : rowtap_schema_column(work->schema, i)->fill != NULL;
        if (!is_told || (column->key_place && !column->known))
            return FAIL(error, ROWTAP_COPY_AGAIN,
                        "a change to %s does not say what its rows now hold in column %s" COPY_AGAIN, name,
                        column->source_name, name);
    }
    return ROWTAP_OK;
}

static bool only_appends(const change *work)
{
    const layout *old = &work->table->layout;
    bool appends = old->count > 0 && old->count <= work->next.count;
    for (size_t i = 0; appends && i < work->next.count; i++) {
        const layout_column *is = &work->next.columns[i];
        const layout_column *was = i < old->count ? &old->columns[i] : NULL;
        appends = origin_of(work, i) == was && is->key_place == (was ? was->key_place : 0) &&
                  (!was || (strcmp(was->name, is->name) == 0 &&
                            strcmp(cell_declared_type(was->type), cell_declared_type(is->type)) == 0));
    }
    return appends;
}

/* Fills are bound, since a literal need not read back as the same float, and cannot hold a NUL. */
static rowtap_status run_with_fills(const change *work, sqlite3_str *sql, rowtap_error **error)
{
    replica *file = work->tables->file;
    sqlite3_stmt *statement = NULL;
    TRY(replica_prepare_built(file, sql, &statement, error));
    size_t count = (size_t)sqlite3_bind_parameter_count(statement);
    cell *fills = sqlite3_malloc64((count + 1) * sizeof *fills);
    int code = fills ? SQLITE_OK : SQLITE_NOMEM;
    for (size_t i = 0; i < count && code == SQLITE_OK; i++) {
        fill_of(work, i, &fills[i]);
        code = cell_bind(&fills[i], statement, (int)i + 1);
    }
    if (code == SQLITE_OK)
        code = sqlite3_step(statement);
    const char *name = work->table->source_name;
    rowtap_status status =
        code == SQLITE_CONSTRAINT
            ? FAIL(error, ROWTAP_COPY_AGAIN, "the replica's rows of %s do not fit its new key" COPY_AGAIN, name, name)
            : replica_check(file, code, error);
    sqlite3_finalize(statement);
    sqlite3_free(fills);
    return status;
}

static rowtap_status append_columns(const change *work, rowtap_error **error)
{
    for (size_t i = work->table->layout.count; i < work->next.count; i++) {
        const layout_column *column = &work->next.columns[i];
        TRY(replica_run(work->tables->file, error, "ALTER TABLE \"%w\" ADD COLUMN \"%w\" %s", work->table->name,
                        column->name, cell_declared_type(column->type)));
        cell fill;
        fill_of(work, i, &fill);
        if (fill.kind == SQLITE_NULL)
            continue;
        sqlite3_str *sql = sqlite3_str_new(NULL);
        sqlite3_str_appendf(sql, "UPDATE \"%w\" SET \"%w\" = ?%d", work->table->name, column->name, (int)i + 1);
        TRY(run_with_fills(work, sql, error));
    }
    return ROWTAP_OK;
}

static rowtap_status rebuild(const change *work, rowtap_error **error)
{
    replica *file = work->tables->file;
    TRY(create_table(file, REBUILT, &work->next, error));
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "INSERT INTO " REBUILT " SELECT ");
    for (size_t i = 0; i < work->next.count; i++) {
        const layout_column *origin = origin_of(work, i);
        if (origin)
            sqlite3_str_appendf(sql, "%s\"%w\"", i ? ", " : "", origin->name);
        else
            sqlite3_str_appendf(sql, "%s?%d", i ? ", " : "", (int)i + 1);
    }
    sqlite3_str_appendf(sql, "%s FROM \"%w\"", work->next.count ? "" : "NULL", work->table->name);
    TRY(run_with_fills(work, sql, error));
    TRY(drop_table(file, work->table, error));
    return replica_run(file, error, "ALTER TABLE " REBUILT " RENAME TO \"%w\"", work->table->name);
}

static rowtap_status alter(change *work, rowtap_error **error)
{
    replica_table *table = work->table;
    /* A table that rejoins the capture is copied anew, and nothing describes what happened to its stale rows. */
    if (table->state == TABLE_REMOVED || table->state == TABLE_SET_ASIDE) {
        TRY(reshape_truncate(work->tables, table, error));
        TRY(catalog_set_state(work->tables, table, TABLE_COPYING, (rowtap_bytes){0}, error));
    }
    bool is_intact = false;
    TRY(catalog_is_intact(work->tables, table, &is_intact, error));
    if (!is_intact)
        return FAIL(error, ROWTAP_COPY_AGAIN, "the replica's %s was dropped or altered" COPY_AGAIN, table->source_name,
                    table->source_name);
    int64_t has_rows = 0;
    TRY(replica_number(work->tables->file, &has_rows, error, "SELECT 1 FROM \"%w\" LIMIT 1", table->name));
    if (has_rows)
        TRY(account_for_values(work, error));
    if (only_appends(work))
        return append_columns(work, error);
    return has_rows ? rebuild(work, error) : start_empty(work->tables->file, table, &work->next, error);
}

rowtap_status reshape_follow(catalog *tables, const rowtap_schema *schema, rowtap_error **error)
{
    const char *name = rowtap_schema_table(schema)->name;
    change work = {.tables = tables, .table = catalog_find(tables, name), .schema = schema};
    bool is_new = !work.table;
    if (is_new)
        TRY(catalog_add(tables, name, &work.table, error));
    rows_forget(work.table);
    rowtap_status status = ROWTAP_OK;
    if (!layout_of_schema(schema, &work.table->layout, &work.next))
        status = FAIL_NO_MEMORY(error);
    else
        status = is_new ? create_table(tables->file, work.table->name, &work.next, error) : alter(&work, error);
    layout_free(&work.table->layout);
    work.table->layout = work.next;
    return status == ROWTAP_OK ? catalog_store_layout(tables, work.table, schema, error) : status;
}
