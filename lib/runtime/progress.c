/* Counting what the host is given. A table's record, and so its name, is kept until the capture closes. */
#include "runtime/progress.h"

#include "base/error.h"
#include "offset/offset.h"
#include "row/batch.h"

rowtap_status progress_open(progress *stats, rowtap_error **error)
{
    return monitor_init(&stats->lock, error);
}

void progress_close(progress *stats)
{
    for (size_t i = 0; i < stats->names.count; i++)
        memory_free(stats->records[i].name);
    memory_free(stats->records);
    memory_free(stats->tables);
    byte_set_free(&stats->names);
    monitor_destroy(&stats->lock);
}

static size_t record_for(progress *stats, const char *name)
{
    size_t number = byte_set_find(&stats->names, bytes_of_text(name));
    if (number != BYTE_SET_ABSENT)
        return number;
    char *copy = memory_copy_text(name);
    if (copy && ARRAY_RESERVE(stats->records, stats->record_capacity, stats->names.count + 1))
        number = byte_set_add(&stats->names, bytes_of_text(name));
    if (number == BYTE_SET_ABSENT)
        memory_free(copy);
    else
        stats->records[number] = (rowtap_table_stats){.size = sizeof(rowtap_table_stats), .name = copy};
    return number;
}

static bool number_tables(progress *stats, const rowtap_offset *offset, size_t *tables)
{
    for (size_t i = 0; i < offset_table_count(offset); i++) {
        const rowtap_offset_table *table = rowtap_offset_get_table(offset, i);
        tables[i] = record_for(stats, table->schema->table.name);
        if (tables[i] == BYTE_SET_ABSENT)
            return false;
        stats->records[tables[i]].snapshot_done = table->phase == ROWTAP_PHASE_STREAMING;
        stats->records[tables[i]].set_aside = table->phase == ROWTAP_PHASE_SET_ASIDE;
    }
    return true;
}

rowtap_status progress_set_tables(progress *stats, const rowtap_offset *offset, rowtap_error **error)
{
    size_t *tables = memory_new(offset_table_count(offset), sizeof *tables);
    monitor_enter(&stats->lock);
    bool numbered = tables && number_tables(stats, offset, tables);
    memory_free(numbered ? stats->tables : tables);
    if (numbered) {
        stats->tables = tables;
        stats->table_count = offset_table_count(offset);
    }
    monitor_leave(&stats->lock);
    return numbered ? ROWTAP_OK : FAIL_NO_MEMORY(error);
}

static rowtap_table_stats *record_of(progress *stats, size_t table)
{
    return &stats->records[stats->tables[table]];
}

void progress_set_estimate(progress *stats, size_t table, uint64_t rows)
{
    monitor_enter(&stats->lock);
    record_of(stats, table)->estimated_rows = rows;
    monitor_leave(&stats->lock);
}

void progress_count(progress *stats, const rowtap_batch *batch)
{
    monitor_enter(&stats->lock);
    if (batch->read_count)
        record_of(stats, batch->blocks[0]->table)->rows_read += batch->read_count;
    for (size_t i = 0; i < batch->entry_count; i++) {
        const batch_entry *entry = &batch->entries[i];
        if (entry->block == BATCH_NONE)
            continue;
        rowtap_table_stats *record = record_of(stats, batch->blocks[entry->block]->table);
        record->rows_read += entry->op == ROWTAP_OP_READ;
        record->changes += entry->ordinal != 0;
        record->snapshot_done |= entry->op == ROWTAP_OP_SNAPSHOT_DONE;
    }
    monitor_leave(&stats->lock);
}

void progress_get(progress *stats, rowtap_stats *out)
{
    monitor_enter(&stats->lock);
    out->table_count = stats->table_count;
    monitor_leave(&stats->lock);
    out->chunk_retries = atomic_load(&stats->chunk_retries);
    out->reconnects = atomic_load(&stats->reconnects);
    out->order_mismatches = atomic_load(&stats->order_mismatches);
}

bool progress_get_table(progress *stats, size_t table, rowtap_table_stats *out)
{
    monitor_enter(&stats->lock);
    bool exists = table < stats->table_count;
    if (exists)
        sized_write(out, record_of(stats, table), sizeof *out);
    monitor_leave(&stats->lock);
    return exists;
}
