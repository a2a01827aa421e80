/* Rows and truncations. A row is decoded only under a definition with exactly its shape; if that takes a new one, the
 * schema record goes first and the message stays held. Every change counts toward the ordinal, captured or not. */
#include "postgres/log/log.h"

#include "base/error.h"
#include "postgres/catalog/change.h"
#include "postgres/log/reshape.h"

#include <inttypes.h>

static bool may_gain_partitions(const pg_table *table)
{
    return table->partitioned && !table->membership.via_root;
}

rowtap_status pg_log_take_relation(pg_log *log, rowtap_error **error)
{
    size_t table = pg_watch_owner(&log->watch, log->message.relation);
    bool wanted = table != SIZE_MAX;
    for (size_t i = 0; i < log->watch.count && !wanted; i++)
        wanted = may_gain_partitions(log->watch.tables[i].known);
    if (wanted)
        TRY(pg_relations_put(&log->relations, &log->message, table, error));
    log->held = false;
    return ROWTAP_OK;
}

/* A commit is streamed before it can be seen, and so before the catalogue shows its DDL. */
static rowtap_status await_visibility(pg_log *log, rowtap_error **error)
{
    pg_transaction *transaction = &log->transaction;
    TRY(pg_link_snapshot(&log->watch.link, &log->watch.latest, error));
    if (pg_snapshot_covers(&log->watch.latest, transaction->xid, transaction->point))
        return ROWTAP_OK;
    if (!transaction->hidden_since_ms)
        transaction->hidden_since_ms = clock_now_ms();
    if (clock_now_ms() - transaction->hidden_since_ms < log->source->timeout_ms)
        return ROWTAP_TIMEOUT;
    return FAIL(error, ROWTAP_SYSTEM_FAILED,
                "transaction %" PRIu32
                " changed a table's definition, and still waits for a synchronous standby\nStart "
                "again once it has ended. If synchronous_standby_names matches this capture, narrow it.",
                transaction->xid);
}

/* Finds the captured table that a relation is a new partition of, if any. */
static rowtap_status find_parent(pg_log *log, pg_relation *relation, rowtap_error **error)
{
    pg_watch *watch = &log->watch;
    relation->table = pg_watch_owner(watch, relation->id);
    if (relation->table != SIZE_MAX)
        return ROWTAP_OK;
    PGresult *result = NULL;
    TRY(pg_link_query(
        &watch->link, &result, error,
        "SELECT relid::oid FROM pg_class LEFT JOIN pg_partition_ancestors(oid) ON true WHERE oid = '%" PRIu32 "'",
        relation->id));
    int rows = PQntuples(result);
    for (int row = 0; row < rows && relation->table == SIZE_MAX; row++)
        relation->table = pg_watch_owner(watch, pg_cell_id(&(pg_cells){result, row, 0}));
    PQclear(result);
    if (rows > 0 || pg_snapshot_covers(&watch->latest, log->transaction.xid, log->transaction.point))
        return ROWTAP_OK;
    TRY(await_visibility(log, error));
    return find_parent(log, relation, error);
}

/* The stream describes a relation anew after any DDL on it. That is the moment to ask the catalogue, so that no row is
 * delivered on top of a change that the log did not show. */
static rowtap_status judge(pg_log *log, pg_relation *relation, rowtap_error **error)
{
    pg_watch *watch = &log->watch;
    if (!pg_snapshot_covers(&watch->covered, log->transaction.xid, log->transaction.point))
        TRY(pg_watch_poll_table(watch, relation->table, error));
    const pg_table *known = watch->tables[relation->table].known;
    const pg_sighting *newest = pg_watch_newest(watch, relation->table);
    if (newest && newest->seen) {
        TRY(pg_change_judge_membership(known, newest->seen, error));
        TRY(pg_change_judge_storage(known, newest->seen, log->transaction.xid, error));
    }
    relation->judged = true;
    return ROWTAP_OK;
}

/* Leaves a sighting that is no older than the current transaction. */
static rowtap_status sight_again(pg_log *log, size_t table, rowtap_error **error)
{
    TRY(await_visibility(log, error));
    log->watch.tables[table].polled = (pg_version){0};
    return pg_watch_poll_table(&log->watch, table, error);
}

static rowtap_status redefine(pg_log *log, size_t table, pg_table *draft, rowtap_record *record, rowtap_error **error)
{
    pg_table *next = NULL;
    TRY(pg_draft_seal(draft, &next, error));
    pg_watch_replace(&log->watch, table, next, record);
    return ROWTAP_OK;
}

/* Once a partition's rows are delivered, the offset must know it, or its removal could go unnoticed. */
static rowtap_status adopt_partition(pg_log *log, pg_relation *relation, rowtap_record *record, rowtap_error **error)
{
    TRY(sight_again(log, relation->table, error));
    const pg_table *known = log->watch.tables[relation->table].known;
    const pg_sighting *newest = pg_watch_newest(&log->watch, relation->table);
    const pg_leaf *leaf = newest->seen ? pg_table_leaf(newest->seen, relation->id) : NULL;
    if (!leaf || !leaf->began_empty)
        return pg_change_refuse(known, leaf ? "had a partition attached" : "had a partition detached or dropped", NULL,
                                error);
    pg_table *draft = pg_draft_from(known, 0);
    if (!draft)
        return FAIL_NO_MEMORY(error);
    size_t place = draft->leaf_count++;
    for (; place > 0 && draft->leaves[place - 1].id > leaf->id; place--)
        draft->leaves[place] = draft->leaves[place - 1];
    draft->leaves[place] = *leaf;
    draft->fingerprint = 0;
    pg_watch_skip_to(&log->watch, newest);
    return redefine(log, relation->table, draft, record, error);
}

static rowtap_status reshape(pg_log *log, pg_relation *relation, rowtap_record *record, rowtap_error **error)
{
    TRY(sight_again(log, relation->table, error));
    bool backdated = log->transaction.point < log->watch.tables[relation->table].known->notes.defined_at;
    pg_table *next = NULL;
    TRY(pg_reshape(&log->watch, relation, log->transaction.xid, backdated, &next, error));
    pg_watch_replace(&log->watch, relation->table, next, record);
    if (!pg_relation_bind(relation, next))
        return FAIL_TABLE(error, ROWTAP_BAD_DATA, next->name, "the log describes %s as no table can be", next->name);
    return ROWTAP_OK;
}

/* Binds the relation to its table's definition, or gives a schema record on the way there. */
static rowtap_status bind(pg_log *log, pg_relation *relation, rowtap_record *record, rowtap_error **error)
{
    if (!relation->judged)
        TRY(judge(log, relation, error));
    const pg_watched *watched = &log->watch.tables[relation->table];
    if (relation->id != watched->known->id && !pg_table_leaf(watched->known, relation->id))
        return adopt_partition(log, relation, record, error);
    if (!pg_relation_bind(relation, watched->known))
        return reshape(log, relation, record, error);
    if (!ARRAY_RESERVE(log->values, log->value_capacity, 2 * relation->count + 1))
        return FAIL_NO_MEMORY(error);
    relation->generation = watched->generation;
    return ROWTAP_OK;
}

static rowtap_status decode_tuple(pg_log *log, const pg_relation *relation, const pg_tuple *tuple, rowtap_value *row,
                                  rowtap_error **error)
{
    const pg_table *table = log->watch.tables[relation->table].known;
    if (!tuple->present)
        return ROWTAP_OK;
    if (tuple->count != relation->count)
        return FAIL_TABLE(error, ROWTAP_BAD_DATA, table->name, "a row of %s in the log has %zu columns, not %zu",
                          table->name, tuple->count, relation->count);
    size_t good = pg_tuple_decode(tuple, relation->fields, &log->scratch, row);
    if (good == tuple->count)
        return ROWTAP_OK;
    const rowtap_column *column = &table->columns[relation->fields[good].column].shown;
    return FAIL_TABLE(error, ROWTAP_BAD_DATA, table->name, "the log has a value of column \"%s\" of %s that is no %s",
                      column->name, table->name, column->type_name);
}

static rowtap_status decode_rows(pg_log *log, const pg_relation *relation, rowtap_error **error)
{
    size_t capacity = 0;
    do {
        capacity = log->scratch.capacity;
        buffer_clear(&log->scratch);
        TRY(decode_tuple(log, relation, &log->message.before, log->values, error));
        TRY(decode_tuple(log, relation, &log->message.after, log->values + relation->count, error));
        if (log->scratch.failed)
            return FAIL_NO_MEMORY(error);
    } while (capacity != log->scratch.capacity);
    return ROWTAP_OK;
}

/* Outside the identity, the old row holds NULLs that stand for nothing. */
static void keep_only_key(const pg_table *table, rowtap_value *before)
{
    rowtap_value_state states[PG_MAX_KEY_PARTS];
    for (size_t i = 0; i < table->key_count; i++)
        states[i] = before[table->key[i].shown.column].state;
    for (size_t i = 0; i < table->column_count; i++)
        before[i].state = ROWTAP_VALUE_NOT_SENT;
    for (size_t i = 0; i < table->key_count; i++)
        before[table->key[i].shown.column].state = states[i];
}

static bool holds_value(const rowtap_value *value)
{
    return value->state == ROWTAP_VALUE_PRESENT || value->state == ROWTAP_VALUE_SPELLED;
}

static bool has_key(const pg_table *table, const rowtap_value *row)
{
    for (size_t i = 0; row && i < table->key_count; i++) {
        if (!holds_value(&row[table->key[i].shown.column]))
            return false;
    }
    return true;
}

/* Fills unchanged values from the old row. Returns a column that holds a NULL which it should not, or SIZE_MAX. */
static size_t complete_after(const pg_table *table, const rowtap_value *before, rowtap_value *after)
{
    size_t surprise = SIZE_MAX;
    for (size_t i = 0; i < table->column_count; i++) {
        if (after[i].state == ROWTAP_VALUE_UNCHANGED && before && holds_value(&before[i]))
            after[i] = before[i];
        else if (after[i].state == ROWTAP_VALUE_NULL && !table->columns[i].shown.nullable)
            surprise = i;
    }
    return surprise;
}

/* The stream does not describe NOT NULL, so a row can be the first news that it was dropped. */
static rowtap_status allow_null(pg_log *log, size_t table, size_t column, rowtap_record *record, rowtap_error **error)
{
    TRY(sight_again(log, table, error));
    pg_table *draft = pg_draft_from(log->watch.tables[table].known, 0);
    if (!draft)
        return FAIL_NO_MEMORY(error);
    draft->fingerprint = 0;
    draft->columns[column].shown.nullable = true;
    for (size_t i = 0; i < draft->key_count; i++) {
        if (draft->key[i].shown.column == column)
            draft->key_count = 0;
    }
    return redefine(log, table, draft, record, error);
}

static rowtap_status refuse_unnamed(const pg_table *table, rowtap_error **error)
{
    return FAIL_TABLE(error, ROWTAP_COPY_AGAIN, table->name,
                      "the log does not say which row of %s a change means\nGive the table and each of its partitions "
                      "a replica identity that holds its key, or REPLICA IDENTITY FULL. Then copy it again, by running "
                      "once with the option copy_again=%s.",
                      table->name, table->name);
}

static rowtap_status give_row(pg_log *log, const pg_relation *relation, rowtap_record *record, rowtap_error **error)
{
    const pg_message *message = &log->message;
    const pg_table *table = log->watch.tables[relation->table].known;
    TRY(decode_rows(log, relation, error));
    rowtap_value *before = message->before.present ? log->values : NULL;
    rowtap_value *after = message->after.present ? log->values + relation->count : NULL;
    if (before && !relation->whole_before)
        keep_only_key(table, before);
    size_t surprise = after && message->after.has_gaps ? complete_after(table, before, after) : SIZE_MAX;
    if (surprise != SIZE_MAX)
        return allow_null(log, relation->table, surprise, record, error);
    bool inserted = message->kind == PG_MESSAGE_INSERT;
    if (!has_key(table, before) || !has_key(table, after) ||
        !(inserted || (relation->names_the_row && (before || table->key_count))))
        return refuse_unnamed(table, error);

    record->kind = inserted ? ROWTAP_RECORD_INSERT : after ? ROWTAP_RECORD_UPDATE : ROWTAP_RECORD_DELETE;
    record->ordinal = ++log->transaction.ordinal;
    record->table = relation->table;
    record->before = before;
    record->after = after;
    record->before_is_key = before && !relation->whole_before;
    log->held = false;
    return ROWTAP_OK;
}

/* Whether the reads of a table that is new to the capture stand in for the current transaction. */
static bool is_left_to_reads(const pg_log *log, size_t table)
{
    const pg_notes *notes = &log->watch.tables[table].known->notes;
    return notes->skips_earlier && log->transaction.point < notes->defined_at;
}

rowtap_status pg_log_take_row(pg_log *log, rowtap_record *record, rowtap_error **error)
{
    bool covered = log->transaction.ordinal < log->transaction.covered;
    pg_relation *relation = covered ? NULL : pg_relations_get(&log->relations, log->message.relation);
    if (relation && relation->table == SIZE_MAX) {
        TRY(find_parent(log, relation, error));
        if (relation->table == SIZE_MAX) {
            pg_relations_remove(&log->relations, relation->id);
            relation = NULL;
        }
    }
    if (!relation || is_left_to_reads(log, relation->table)) {
        log->transaction.ordinal++;
        log->held = false;
        return ROWTAP_OK;
    }
    if (relation->generation != log->watch.tables[relation->table].generation)
        TRY(bind(log, relation, record, error));
    return record->kind ? ROWTAP_OK : give_row(log, relation, record, error);
}

static bool truncates_all(const pg_message *message, const pg_table *table)
{
    size_t leaves = 0;
    for (size_t i = 0; i < message->count; i++) {
        uint32_t id = pg_truncated_relation(message, i);
        if (id == table->id)
            return true;
        leaves += pg_table_leaf(table, id) != NULL;
    }
    return leaves == table->leaf_count;
}

/* The new file must not be taken for a rewrite, even after a restart, so the definition notes who made it. */
static rowtap_status note_truncation(pg_log *log, size_t table, rowtap_record *record, rowtap_error **error)
{
    pg_table *draft = pg_draft_from(log->watch.tables[table].known, 0);
    if (draft)
        draft->notes.truncated_by = log->transaction.xid;
    return redefine(log, table, draft, record, error);
}

/* Each relation that the message lists has an ordinal. A table's first stands for all its partitions. */
rowtap_status pg_log_take_truncate(pg_log *log, rowtap_record *record, rowtap_error **error)
{
    pg_transaction *transaction = &log->transaction;
    for (; log->step < log->message.count && !record->kind; log->step++, transaction->ordinal++) {
        size_t table = pg_watch_owner(&log->watch, pg_truncated_relation(&log->message, log->step));
        pg_watched *watched = table == SIZE_MAX ? NULL : &log->watch.tables[table];
        if (!watched || watched->truncation == log->truncations + 1 || is_left_to_reads(log, table))
            continue;
        if (transaction->ordinal >= transaction->covered) {
            if (!truncates_all(&log->message, watched->known))
                return pg_change_refuse(watched->known, "had a partition truncated", NULL, error);
            if (watched->known->notes.truncated_by != transaction->xid)
                return note_truncation(log, table, record, error);
            record->kind = ROWTAP_RECORD_TRUNCATE;
            record->ordinal = transaction->ordinal + 1;
            record->table = table;
        }
        watched->truncation = log->truncations + 1;
    }
    log->held = log->step < log->message.count;
    log->truncations += !log->held;
    return ROWTAP_OK;
}
