/* Turns one stored change or schema event into a record for this reader's shard. An update that moves a key out of
 * the shard becomes a delete, and one that moves it in becomes an insert. */
#include "chain/read/log.h"

#include "chain/merge/row_migration.h"

static bool lacks_values(const delta_event *event)
{
    for (size_t i = 0; i < rowtap_schema_table(event->schema)->column_count; i++) {
        if (event->after[i].state == ROWTAP_VALUE_UNCHANGED)
            return true;
    }
    return false;
}

static rowtap_status advance_lookup(chain_log *log, const delta_event *event, rowtap_error **error)
{
    const chain_table *table = event->table;
    bool serves = log->lookup && log->lookup->table == table->id && log->lookup_since == table->since;
    if (serves && table_state_advance(log->lookup, event->position, NULL) == ROWTAP_OK)
        return ROWTAP_OK;
    table_state_free(log->lookup);
    log->lookup_since = table->since;
    table_state_settings settings = source_state_settings(log->source);
    return table_state_new(&settings, table, event->position, &log->lookup, error);
}

/* Turns an update that moves a row into this shard into an insert. The reader never had the row, so any unchanged
 * (TOAST) values are looked up in the store. */
static rowtap_status move_in(chain_log *log, const delta_event *event, rowtap_record *record, rowtap_error **error)
{
    record->kind = ROWTAP_RECORD_INSERT;
    if (!lacks_values(event))
        return ROWTAP_OK;
    const char *name = rowtap_schema_table(event->schema)->name;
    if (event->table->state == CHAIN_TABLE_CHANGES_ONLY)
        return FAIL_TABLE(error, ROWTAP_BAD_SETUP, name,
                          "a row of %s moved into this shard without one of its values, and the store holds only "
                          "changes, since it was not written with start=snapshot\nRead it without shards.",
                          name);
    TRY(advance_lookup(log, event, error));
    return sorter_complete(&log->lookup->rows, event->after, event->before, &record->after, error);
}

static rowtap_status take_row_change(chain_log *log, const delta_event *event, rowtap_record *record,
                                     rowtap_error **error)
{
    shard own_shard = log->source->own_shard;
    bool is_in = false;
    TRY(shard_holds(own_shard, &log->hashed, event->schema, event->after ? event->after : event->before, &is_in,
                    error));
    bool was_in = is_in;
    if (event->key_changed)
        TRY(shard_holds(own_shard, &log->hashed, event->schema, event->before, &was_in, error));
    record->before = event->before;
    record->after = event->after;
    record->before_is_key = event->before_is_key;
    if (is_in && !was_in)
        return move_in(log, event, record, error);
    if (was_in && (!is_in || event->op == ROWTAP_OP_DELETE))
        record->kind = ROWTAP_RECORD_DELETE;
    else if (is_in)
        record->kind = event->op == ROWTAP_OP_INSERT ? ROWTAP_RECORD_INSERT : ROWTAP_RECORD_UPDATE;
    return ROWTAP_OK;
}

rowtap_status log_take_change(chain_log *log, const delta_event *event, rowtap_record *record, rowtap_error **error)
{
    if (event->op == ROWTAP_OP_READ)
        return CHAIN_DAMAGED(event->page_file, event->page_at, "a page lies inside a transaction", error);
    if (event->op != ROWTAP_OP_MESSAGE && event->op != ROWTAP_OP_TRUNCATE)
        return take_row_change(log, event, record, error);
    record->kind = event->op == ROWTAP_OP_MESSAGE ? ROWTAP_RECORD_MESSAGE : ROWTAP_RECORD_TRUNCATE;
    record->prefix = event->prefix;
    record->content = event->content;
    return ROWTAP_OK;
}

rowtap_status log_take_schema(chain_log *log, const delta_event *event, followed_table *table, rowtap_record *record,
                              rowtap_error **error)
{
    const char *name = rowtap_schema_table(event->schema)->name;
    bool is_empty = event->table->since >= event->position;
    if (log->source->own_shard.count > 1 && !is_empty && !row_migration_keeps_key(table->schema, event->schema))
        return log_stop_following(log, table, ROWTAP_RECORD_STALE, record, error,
                                  "%s has another key, which puts its rows in other shards", name);
    /* The engine works out which columns may be an excluded or masked one only when it copies a table. */
    if (log_has_rules(log, false) && log_may_miss_rename(table->schema, event))
        return log_stop_following(log, table, ROWTAP_RECORD_STALE, record, error,
                                  "a column of %s may have been renamed while the writer was not following it", name);
    schema_metadata metadata = {event->position + 1, event->table->old_rows == CHAIN_OLD_ROWS_KEPT,
                                schema_metadata_of(table->schema).never_loaded};
    rowtap_schema *schema = NULL;
    TRY(schema_metadata_attach(event->schema, metadata, true, &schema, error));
    rowtap_schema_free(table->schema);
    table->schema = schema;
    table->from = metadata.from;
    *record = (rowtap_record){.kind = ROWTAP_RECORD_SCHEMA, .table = table->index, .schema = schema};
    return ROWTAP_OK;
}
