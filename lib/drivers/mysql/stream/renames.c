/* The catalogue keeps no trace of a rename, so the binlog is scanned to its end for the statements that rename tables
 * and columns. A dropped column keeps its name here: if the name is used again, hiding it does no harm. */
#include "drivers/mysql/stream/renames.h"

#include "drivers/mysql/connection/log_end.h"
#include "drivers/mysql/protocol/query.h"
#include "drivers/mysql/schema/ddl/statement.h"
#include "drivers/mysql/schema/model_edit.h"
#include "drivers/mysql/stream/reader.h"

#include <stdio.h>

/* A table's way through the renames. */
typedef struct track {
    table_name name;
    const char **columns; /* the current name of each of the earlier table's */
    bool is_gone;
} track;

typedef struct track_list {
    track *items;
    size_t count;
    size_t capacity;
} track_list;

typedef struct traced_table {
    const rowtap_table *earlier;
    rowtap_point since;
    /* The table's own comes first. Each other is that of a table which was renamed to a name that one of them had left,
     * as the copy is at the end of an online schema change. */
    track_list tracks;
    track_list left; /* each as it was when it left a name */
    bool has_skip;   /* the position's skip for its name, if any, belongs to this schema */
    bool has_gap;    /* the log does not reach back far enough */
} traced_table;

typedef struct tracing {
    log_reader *reader;
    traced_table *tables;
    size_t count;
    rowtap_point end; /* of the log, and so of the scan */
    buffer text;
} tracing;

/* Passes a name that may be qualified by its table's, and keeps the last part. */
static bool take_column(lexer *in, identifier *name)
{
    lexer_accept(in, ".");
    bool taken = lexer_take_name(in, name);
    while (taken && lexer_accept(in, "."))
        taken = lexer_take_name(in, name);
    return taken;
}

static bool take_column_rename(lexer *in, identifier *from, identifier *to)
{
    if (!lexer_accept_any(in, ANY_OF("CHANGE COLUMN", "CHANGE", "RENAME COLUMN")))
        return false;
    lexer_accept(in, "IF EXISTS");
    if (!take_column(in, from))
        return false;
    lexer_accept(in, "TO");
    return take_column(in, to);
}

/* The clauses of one ALTER all speak of the old names, so two of them can swap a pair. */
static rowtap_status rename_columns(const char **columns, size_t count, const ddl_statement *statement,
                                    rowtap_error **error)
{
    bool *is_renamed = memory_new(count, sizeof *is_renamed);
    bool made = is_renamed != NULL;
    for (lexer in = statement->body; made && in.kind != TOKEN_END;) {
        identifier from;
        identifier to;
        if (!take_column_rename(&in, &from, &to)) {
            lexer_skip(&in);
            continue;
        }
        for (size_t i = 0; made && i < count; i++) {
            if (!is_renamed[i] && model_names_match(columns[i], from.text))
                made = is_renamed[i] = memory_replace_text(&columns[i], to.text);
        }
    }
    memory_free(is_renamed);
    return made ? ROWTAP_OK : FAIL_NO_MEMORY(error);
}

static bool names(const ddl_statement *statement, size_t index, const table_name *name)
{
    return statement_names_table(statement, &statement->tables[index], name->space.text, name->name.text);
}

static bool is_named(const ddl_statement *statement, size_t index, const track *one)
{
    return !one->is_gone && names(statement, index, &one->name);
}

/* `columns` are copied. */
static rowtap_status add_track(track_list *list, const table_name *name, const char *const *columns, size_t count,
                               rowtap_error **error)
{
    track added = {*name, memory_new(count, sizeof *columns), false};
    if (!added.columns || !ARRAY_RESERVE(list->items, list->capacity, list->count + 1)) {
        memory_free(added.columns);
        return FAIL_NO_MEMORY(error);
    }
    list->items[list->count++] = added;
    for (size_t i = 0; i < count; i++) {
        if (!memory_replace_text(&added.columns[i], columns[i]))
            return FAIL_NO_MEMORY(error);
    }
    return ROWTAP_OK;
}

static void free_tracks(track_list *list, size_t column_count)
{
    for (size_t i = 0; i < list->count; i++) {
        for (size_t n = 0; n < column_count; n++)
            memory_free(list->items[i].columns[n]);
        memory_free(list->items[i].columns);
    }
    memory_free(list->items);
}

/* Moves the tracks that have the statement's table `index` on to `to`, or ends them for NULL. */
static rowtap_status move(traced_table *table, const ddl_statement *statement, size_t index, const table_name *to,
                          rowtap_error **error)
{
    for (size_t i = 0; i < table->tracks.count; i++) {
        track *one = &table->tracks.items[i];
        if (!is_named(statement, index, one))
            continue;
        TRY(add_track(&table->left, &one->name, one->columns, table->earlier->column_count, error));
        one->name = to ? *to : one->name;
        one->is_gone = !to;
    }
    return ROWTAP_OK;
}

/* A table that is on no track may be a copy of the last that left its new name. */
static rowtap_status rename_table(traced_table *table, const ddl_statement *statement, size_t from,
                                  rowtap_error **error)
{
    const table_name *to = &statement->tables[from + 1];
    size_t left_before = table->left.count;
    TRY(move(table, statement, from, to, error));
    for (size_t i = left_before; table->left.count == left_before && i-- > 0;) {
        const track *last = &table->left.items[i];
        if (names(statement, from + 1, &last->name))
            return add_track(&table->tracks, to, last->columns, table->earlier->column_count, error);
    }
    return ROWTAP_OK;
}

static rowtap_status apply(traced_table *table, const ddl_statement *statement, rowtap_error **error)
{
    bool renames = statement->kind == STATEMENT_RENAME;
    bool alters =
        (statement->kind == STATEMENT_ALTER_TABLE || (renames && statement->also_alters)) && statement->table_count;
    for (size_t i = 0; alters && i < table->tracks.count; i++) {
        if (is_named(statement, 0, &table->tracks.items[i]))
            TRY(rename_columns(table->tracks.items[i].columns, table->earlier->column_count, statement, error));
    }
    for (size_t i = 0; renames && i + 1 < statement->table_count; i += 2)
        TRY(rename_table(table, statement, i, error));
    for (size_t i = 0; statement->kind >= STATEMENT_DROP_TABLES && i < statement->table_count; i++)
        TRY(move(table, statement, i, NULL, error));
    return ROWTAP_OK;
}

/* Whether the table's schema is from before the group. One that has just joined has a schema from further on, which
 * already reflects the statements before that. */
static bool is_new(const tracing *work, const traced_table *table, const binlog_group *group)
{
    uint64_t digest = name_digest(bytes_of_text(table->earlier->space), bytes_of_text(table->earlier->local_name),
                                  work->reader->tables.ignores_case);
    return !point_before(group->point, table->since) &&
           !(table->has_skip && binlog_position_skips(&work->reader->position, group, digest));
}

static rowtap_status scan_item(void *context, const binlog_framer *framer, const binlog_item *item,
                               rowtap_error **error)
{
    tracing *work = context;
    if (item->kind != ITEM_STATEMENT)
        return ROWTAP_OK;
    ddl_event event;
    ddl_statement *statement = NULL;
    TRY(query_parse(&item->event, &work->text, &event, error));
    TRY(ddl_parse(sql_connection_catalog(work->reader->connection), &event, &statement, error));
    rowtap_status status = ROWTAP_OK;
    for (size_t i = 0; status == ROWTAP_OK && statement->kind >= STATEMENT_CREATE_TABLE && i < work->count; i++) {
        if (is_new(work, &work->tables[i], &framer->group))
            status = apply(&work->tables[i], statement, error);
    }
    ddl_free(statement);
    return status;
}

/* A scan has no epochs. */
static rowtap_point in_scan(rowtap_point point)
{
    return (rowtap_point){0, point.file, point.offset};
}

static rowtap_status start_table(traced_table *table, const rowtap_earlier_table *earlier, const log_reader *reader,
                                 rowtap_error **error)
{
    const binlog_position *position = &reader->position;
    table_name name;
    table->earlier = rowtap_schema_table(earlier->schema);
    snprintf(name.space.text, NAME_SIZE, "%s", table->earlier->space);
    snprintf(name.name.text, NAME_SIZE, "%s", table->earlier->local_name);
    table->has_gap = earlier->since.epoch != position->epoch || !earlier->since.file;
    table->since = in_scan(earlier->since);
    bool was_read = !point_before(table->since, in_scan(reader->no_statement_since)) &&
                    point_before(table->since, in_scan(position->point));
    if (table->has_gap || was_read)
        table->since = in_scan(position->point);
    for (size_t i = 0; position->skip_count && i < reader->tables.count; i++)
        table->has_skip |= reader->tables.items[i].schema == earlier->schema;
    const char **columns = memory_new(table->earlier->column_count, sizeof *columns);
    if (!columns)
        return FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < table->earlier->column_count; i++)
        columns[i] = rowtap_schema_column(earlier->schema, i)->name;
    rowtap_status status = add_track(&table->tracks, &name, columns, table->earlier->column_count, error);
    memory_free(columns);
    return status;
}

static rowtap_status scan_from(tracing *work, rowtap_point from, rowtap_error **error)
{
    log_reader *reader = work->reader;
    if (!point_before(from, work->end))
        return ROWTAP_OK;
    return event_stream_scan(sql_connection_source(reader->connection), reader->position.base_name, from, work->end,
                             scan_item, work, error);
}

/* If the earliest point is purged, the scan fails before its first item, and the reader's own point is tried. */
static rowtap_status scan(tracing *work, rowtap_error **error)
{
    log_end end;
    TRY(log_end_read(work->reader->connection, &end, error));
    work->end = end.point;
    rowtap_point point = in_scan(work->reader->position.point);
    rowtap_point from = end.point;
    for (size_t i = 0; i < work->count; i++)
        from = point_before(work->tables[i].since, from) ? work->tables[i].since : from;
    rowtap_status status = scan_from(work, from, error);
    if (status != ROWTAP_HISTORY_LOST || !point_before(from, point))
        return status;
    error_clear(error);
    for (size_t i = 0; i < work->count; i++)
        work->tables[i].has_gap |= point_before(work->tables[i].since, point);
    return scan_from(work, point, error);
}

static rowtap_status trace(tracing *work, const rowtap_earlier_table *tables, rowtap_rename_visitor *visit,
                           void *context, rowtap_error **error)
{
    for (size_t i = 0; i < work->count; i++)
        TRY(start_table(&work->tables[i], &tables[i], work->reader, error));
    TRY(scan(work, error));
    for (size_t i = 0; i < work->count; i++) {
        const traced_table *table = &work->tables[i];
        for (size_t n = 0; n < table->tracks.count; n++) {
            const track *one = &table->tracks.items[n];
            rowtap_kinship kinship = n                ? ROWTAP_KINSHIP_HEIR
                                     : table->has_gap ? ROWTAP_KINSHIP_LOST
                                                      : ROWTAP_KINSHIP_PROVED;
            if (!one->is_gone || kinship == ROWTAP_KINSHIP_LOST)
                TRY(visit(context, i, one->name.space.text, one->name.name.text, one->columns, kinship, error));
        }
    }
    return ROWTAP_OK;
}

rowtap_status log_trace(void *log, const rowtap_earlier_table *tables, size_t count, rowtap_rename_visitor *visit,
                        void *context, rowtap_point *until, rowtap_error **error)
{
    tracing work = {.reader = log, .tables = memory_new(count, sizeof(traced_table)), .count = count};
    if (!work.tables)
        return FAIL_NO_MEMORY(error);
    rowtap_status status = trace(&work, tables, visit, context, error);
    *until = (rowtap_point){work.reader->position.epoch, work.end.file, work.end.offset};
    for (size_t i = 0; i < count && work.tables[i].earlier; i++) {
        free_tracks(&work.tables[i].tracks, work.tables[i].earlier->column_count);
        free_tracks(&work.tables[i].left, work.tables[i].earlier->column_count);
    }
    memory_free(work.tables);
    buffer_free(&work.text);
    sql_connection_mark_idle(work.reader->connection);
    return status;
}
