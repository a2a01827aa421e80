/* Gathering a transaction's writes. Each is checked against its table's definition, and touches no row yet. */
#include "memory/database.h"

#include "base/error.h"
#include "base/memory.h"

rowtap_status rowtap_memory_begin(rowtap_memory *database, rowtap_memory_transaction **out, rowtap_error **error)
{
    *out = memory_new(1, sizeof **out);
    if (!*out)
        return FAIL_NO_MEMORY(error);
    (*out)->database = database;
    return ROWTAP_OK;
}

static void change_free(memory_change *change)
{
    memory_row_free(change->key);
    memory_row_free(change->before);
    memory_row_free(change->after);
    rowtap_schema_free(change->schema);
    rowtap_schema_free(change->altered);
    rowtap_schema_free(change->announced);
}

void memory_transaction_free(rowtap_memory_transaction *transaction)
{
    for (size_t i = 0; i < transaction->change_count; i++)
        change_free(&transaction->changes[i]);
    memory_free(transaction->changes);
    memory_free(transaction);
}

/* Its rows are still its own, so this needs no lock. */
void rowtap_memory_rollback(rowtap_memory_transaction *transaction)
{
    if (transaction)
        memory_transaction_free(transaction);
}

/* The table's definition with the columns that the transaction itself has added. */
static const rowtap_schema *schema_within(const rowtap_memory_transaction *transaction, const memory_table *table)
{
    for (size_t i = transaction->altered_until; i-- > 0;) {
        const memory_change *change = &transaction->changes[i];
        if (change->altered && change->table == table)
            return change->altered;
    }
    return table->schema;
}

static rowtap_status change_start(const rowtap_memory_transaction *transaction, rowtap_record_kind kind,
                                  const char *table, memory_change *change, rowtap_error **error)
{
    rowtap_memory *database = transaction->database;
    *change = (memory_change){.kind = kind};
    monitor_enter(&database->lock);
    rowtap_status status = memory_find_table(database, table, &change->table, error);
    if (status == ROWTAP_OK)
        change->schema = rowtap_schema_retain(schema_within(transaction, change->table));
    monitor_leave(&database->lock);
    return status;
}

/* Keeps the change if all went well, and else frees it. */
static rowtap_status change_finish(rowtap_memory_transaction *transaction, memory_change *change, rowtap_status status,
                                   rowtap_error **error)
{
    if (status == ROWTAP_OK &&
        !ARRAY_RESERVE(transaction->changes, transaction->change_capacity, transaction->change_count + 1))
        status = FAIL_NO_MEMORY(error);
    if (status != ROWTAP_OK) {
        change_free(change);
        return status;
    }
    transaction->changes[transaction->change_count++] = *change;
    if (change->altered)
        transaction->altered_until = transaction->change_count;
    return ROWTAP_OK;
}

rowtap_status rowtap_memory_insert(rowtap_memory_transaction *transaction, const char *table, const rowtap_value *row,
                                   size_t column_count, rowtap_error **error)
{
    memory_change change;
    TRY(change_start(transaction, ROWTAP_RECORD_INSERT, table, &change, error));
    rowtap_status status = memory_row_accept(change.schema, row, column_count, false, &change.after, error);
    return change_finish(transaction, &change, status, error);
}

rowtap_status rowtap_memory_update(rowtap_memory_transaction *transaction, const char *table, const rowtap_value *key,
                                   size_t key_count, const rowtap_value *row, size_t column_count, rowtap_error **error)
{
    memory_change change;
    TRY(change_start(transaction, ROWTAP_RECORD_UPDATE, table, &change, error));
    rowtap_status status = memory_row_accept(change.schema, key, key_count, true, &change.key, error);
    if (status == ROWTAP_OK)
        status = memory_row_accept(change.schema, row, column_count, false, &change.after, error);
    return change_finish(transaction, &change, status, error);
}

rowtap_status rowtap_memory_delete(rowtap_memory_transaction *transaction, const char *table, const rowtap_value *key,
                                   size_t key_count, rowtap_error **error)
{
    memory_change change;
    TRY(change_start(transaction, ROWTAP_RECORD_DELETE, table, &change, error));
    rowtap_status status = memory_row_accept(change.schema, key, key_count, true, &change.key, error);
    return change_finish(transaction, &change, status, error);
}

rowtap_status rowtap_memory_truncate(rowtap_memory_transaction *transaction, const char *table, rowtap_error **error)
{
    memory_change change;
    TRY(change_start(transaction, ROWTAP_RECORD_TRUNCATE, table, &change, error));
    return change_finish(transaction, &change, ROWTAP_OK, error);
}

rowtap_status rowtap_memory_message(rowtap_memory_transaction *transaction, rowtap_bytes prefix, rowtap_bytes content,
                                    rowtap_error **error)
{
    const rowtap_value parts[] = {{.bytes = prefix}, {.bytes = content}};
    memory_change change = {.kind = ROWTAP_RECORD_MESSAGE, .after = memory_row_new(parts, COUNT_OF(parts))};
    if (!change.after)
        return FAIL_NO_MEMORY(error);
    return change_finish(transaction, &change, ROWTAP_OK, error);
}

static rowtap_status define_column(memory_change *change, const rowtap_column *given, rowtap_error **error)
{
    rowtap_column column;
    sized_read(&column, sizeof column, given);
    rowtap_value wanted = column.fill ? *column.fill : (rowtap_value){.state = ROWTAP_VALUE_NULL};
    column.fill = NULL;
    column.previous_name = NULL;
    TRY(memory_schema_copy(change->schema, change->table->order, &column, &change->altered, error));

    rowtap_value fill;
    TRY(memory_value_accept(change->altered, memory_schema_width(change->schema), &wanted, &fill, error));
    column.fill = &fill;
    return memory_schema_copy(change->schema, change->table->order, &column, &change->announced, error);
}

rowtap_status rowtap_memory_add_column(rowtap_memory_transaction *transaction, const char *table,
                                       const rowtap_column *column, rowtap_error **error)
{
    memory_change change;
    TRY(change_start(transaction, ROWTAP_RECORD_SCHEMA, table, &change, error));
    return change_finish(transaction, &change, define_column(&change, column, error), error);
}
