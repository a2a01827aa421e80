/* Tells the engine what a table and its columns are called now, so that column lists and filters follow a rename that
 * the reader skipped, as it does when it copies the table again. The answer comes from the delta log's schema events
 * and renames.
 *
 * The writer cannot see a rename while it is not following the table, and old events may have expired. In both cases
 * the engine is told so, and hides every column and table that is in doubt. */
#include "chain/read/log.h"

#define GONE SIZE_MAX
#define MISSING (SIZE_MAX - 1) /* dropped, or renamed unseen */

typedef struct column_trace {
    rowtap_schema *schema; /* the newest that has been seen */
    size_t *columns;       /* for each column of the earlier table, its index in `schema`, GONE or MISSING */
    size_t count;
    size_t table;        /* the id under which the rows now are */
    bool is_name_reused; /* they have another name, and another table has the earlier one */
    bool has_gap;        /* a rename may have been missed */
} column_trace;

/* The index in a schema event's `schema` of the column that was called `name` before the event, or GONE. */
static size_t find_successor(const rowtap_schema *schema, const char *name)
{
    const rowtap_column *column = NULL;
    for (size_t i = 0; (column = rowtap_schema_column(schema, i)); i++) {
        if (!column->fill && text_equal(column->previous_name ? column->previous_name : column->name, name))
            return i;
    }
    return GONE;
}

/* The writer records every rename, except those between losing a table and copying it again. */
static bool records_renames(const chain_table *table)
{
    return table->state == CHAIN_TABLE_COMPLETE || table->state == CHAIN_TABLE_CHANGES_ONLY;
}

bool log_may_miss_rename(const rowtap_schema *old, const delta_event *event)
{
    size_t kept = 0;
    bool is_reordered = false; /* as by two columns that swapped names */
    const rowtap_column *column = NULL;
    for (size_t i = 0, last = 0; (column = rowtap_schema_column(old, i)); i++) {
        size_t successor = find_successor(event->schema, column->name);
        if (successor == GONE)
            continue;
        kept++;
        is_reordered |= successor < last;
        last = successor;
    }
    size_t not_added = 0;
    for (size_t i = 0; (column = rowtap_schema_column(event->schema, i)); i++)
        not_added += !column->fill;
    return !records_renames(event->table) &&
           (is_reordered || (kept < rowtap_schema_table(old)->column_count && kept < not_added));
}

/* Without `is_exact`, the table or its columns may have been renamed unseen. */
static void apply_schema(column_trace *trace, const rowtap_schema *schema, bool is_exact)
{
    for (size_t i = 0; i < trace->count; i++) {
        if (trace->columns[i] >= MISSING)
            continue;
        trace->columns[i] = find_successor(schema, rowtap_schema_column(trace->schema, trace->columns[i])->name);
        if (trace->columns[i] == GONE && !is_exact)
            trace->columns[i] = MISSING;
    }
    trace->has_gap |= !is_exact;
    rowtap_schema *replaced = trace->schema;
    trace->schema = rowtap_schema_retain(schema);
    rowtap_schema_free(replaced);
}

/* A dropped table's entry remembers its rename, also once that has expired, until its name is used again. */
static void skip_expired(const chain_catalog *catalog, column_trace *trace)
{
    for (size_t hops = 0; trace->table < catalog->count && hops < catalog->count; hops++) {
        const chain_table *table = &catalog->tables[trace->table];
        apply_schema(trace, table->schema, false);
        if (table->renamed_to - 1 >= catalog->count)
            return;
        trace->table = table->renamed_to - 1;
    }
}

static rowtap_status replay_schemas(const chain_source *source, uint64_t since, column_trace *trace,
                                    rowtap_error **error)
{
    uint64_t start = 0;
    delta_cursor *reader = NULL;
    TRY(delta_find_start(source->store, &start, error));
    TRY(delta_cursor_open(source->store, MAX(start, since), &reader, error));
    const chain_catalog *catalog = &delta_cursor_state(reader)->catalog;
    if (start > since)
        skip_expired(catalog, trace);
    delta_query query = {.table = trace->table, .until = source->newest.position};
    delta_event event;
    rowtap_status status = ROWTAP_OK;
    while ((status = delta_cursor_next(reader, &query, &event, error)) == ROWTAP_OK) {
        if (event.op == ROWTAP_OP_SCHEMA)
            apply_schema(trace, event.schema, records_renames(event.table));
        if (event.op == ROWTAP_OP_DROP && event.table->renamed_to - 1 < catalog->count) {
            query.table = trace->table = event.table->renamed_to - 1;
            apply_schema(trace, catalog->tables[trace->table].schema, true);
        } else if (event.op == ROWTAP_OP_DROP || event.op == ROWTAP_OP_SET_ASIDE) {
            trace->has_gap = true;
        }
    }
    delta_cursor_close(reader);
    return status_failed(status) ? status : ROWTAP_OK;
}

/* Sets `names`, which borrow from trace->schema, to the current name of each of the earlier table's columns. */
static rowtap_status trace_table(chain_source *source, const rowtap_earlier_table *earlier, column_trace *trace,
                                 const char **names, rowtap_error **error)
{
    const rowtap_table *was = rowtap_schema_table(earlier->schema);
    for (size_t i = 0; i < trace->count; i++)
        trace->columns[i] = i;
    uint64_t since = MAX(earlier->since.offset, schema_metadata_of(earlier->schema).from);
    const chain_table *table = NULL;
    mutex_lock(&source->lock);
    rowtap_status status = source_refresh(source, error);
    if (status == ROWTAP_OK)
        status = source_find(source, was->space, was->local_name, &table, error);
    if (status == ROWTAP_OK && table->changed > since) {
        trace->table = table->id;
        status = replay_schemas(source, since, trace, error);
        trace->is_name_reused = trace->table != table->id && !table->is_dropped;
    }
    mutex_unlock(&source->lock);
    for (size_t i = 0; i < trace->count; i++) {
        size_t now = trace->columns[i];
        if (now != GONE)
            names[i] =
                (now == MISSING ? rowtap_schema_column(earlier->schema, i) : rowtap_schema_column(trace->schema, now))
                    ->name;
    }
    return status;
}

rowtap_status chain_log_trace(void *opened, const rowtap_earlier_table *tables, size_t count,
                              rowtap_rename_visitor *visit, void *context, rowtap_point *until, rowtap_error **error)
{
    *until = (rowtap_point){0};
    const chain_log *log = opened;
    rowtap_status status = ROWTAP_OK;
    for (size_t i = 0; i < count && status == ROWTAP_OK; i++) {
        const rowtap_table *was = rowtap_schema_table(tables[i].schema);
        column_trace trace = {.schema = rowtap_schema_retain(tables[i].schema), .count = was->column_count};
        trace.columns = memory_new(trace.count, sizeof *trace.columns);
        const char **names = memory_new(trace.count, sizeof *names);
        status =
            trace.columns && names ? trace_table(log->source, &tables[i], &trace, names, error) : FAIL_NO_MEMORY(error);
        const rowtap_table *is = rowtap_schema_table(trace.schema);
        if (status == ROWTAP_OK)
            status = visit(context, i, is->space, is->local_name, names,
                           trace.has_gap ? ROWTAP_KINSHIP_LOST : ROWTAP_KINSHIP_PROVED, error);
        for (size_t n = 0; status == ROWTAP_OK && n < trace.count; n++)
            names[n] = rowtap_schema_column(tables[i].schema, n)->name;
        if (status == ROWTAP_OK && trace.is_name_reused)
            status = visit(context, i, was->space, was->local_name, names, ROWTAP_KINSHIP_HEIR, error);
        memory_free(names);
        memory_free(trace.columns);
        rowtap_schema_free(trace.schema);
    }
    return status;
}
