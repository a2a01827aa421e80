/* The SQLite replica as a target. Each commit is one transaction, with whole batches and the offset of the last. */
#include <rowtap/target.h>

#include "base/files.h"
#include "base/io_error.h"
#include "targets/sqlite/comparison.h"
#include "targets/sqlite/events.h"
#include "targets/sqlite/new_copies.h"
#include "targets/sqlite/rows.h"
#include "targets/sqlite/set_changes.h"

#include <limits.h>
#include <stdlib.h>

typedef struct sqlite_target {
    replica file;
    catalog tables;
    comparison compared;
    char full_path[PATH_MAX];
    bool is_new; /* this writer has made the file */
} sqlite_target;

static rowtap_status write_replica(void *target, const rowtap_batch *batch, rowtap_error **error)
{
    sqlite_target *self = target;
    if (sqlite3_get_autocommit(self->file.db)) {
        TRY(replica_run(&self->file, error, "BEGIN IMMEDIATE"));
        self->tables.user_objects = 0;
    }
    return events_apply(&self->tables, batch, error);
}

static rowtap_status commit_replica(void *target, const rowtap_offset *offset, rowtap_error **error)
{
    sqlite_target *self = target;
    TRY(catalog_update_states(&self->tables, offset, error));
    TRY(new_copies_settle(&self->tables, error));
    TRY(replica_store_offset(&self->file, offset, error));
    return replica_run(&self->file, error, "COMMIT");
}

static void abandon_replica(void *target)
{
    sqlite_target *self = target;
    self->file.is_abandoned = self->is_new;
}

static void close_replica(void *target)
{
    sqlite_target *self = target;
    comparison_release(&self->compared);
    for (size_t i = 0; i < self->tables.count; i++)
        rows_free_writer(self->tables.tables[i]);
    set_changes_free_writer(&self->tables);
    catalog_free(&self->tables);
    replica_close(&self->file);
    memory_free(self);
}

static rowtap_status open_parts(sqlite_target *self, rowtap_config *config, rowtap_target_access access,
                                rowtap_error **error)
{
    const char *path = text_after(rowtap_config_get(config, "to"), "sqlite:");
    replica_access mode = rowtap_target_writes(access)   ? REPLICA_WRITE
                          : access == ROWTAP_TARGET_HOLD ? REPLICA_HOLD
                                                         : REPLICA_READ;
    bool was_missing = path && path_is_missing(path);
    TRY(replica_open(path, mode, &self->file, error));
    if (!realpath(path, self->full_path))
        return io_fail("find", path, error);
    self->is_new = was_missing && mode == REPLICA_WRITE && !self->file.offset;
    if (mode != REPLICA_WRITE)
        return self->file.offset ? catalog_load(&self->file, config, &self->tables, error) : ROWTAP_OK;
    if (!self->file.offset && !text_equal(rowtap_config_get(config, "start"), "snapshot"))
        return FAIL(error, ROWTAP_BAD_USAGE, "a replica needs the rows that exist already\nLeave out -o start.");
    if (!rowtap_config_is_set(config, "accept"))
        TRY(rowtap_config_set(config, "accept", "delete-where,update-where,rename", error));
    /* Readers keep a table's old rows during a new copy, so no table is too large for one. */
    if (!rowtap_config_is_set(config, "copy_again.max_rows"))
        TRY(rowtap_config_set(config, "copy_again.max_rows", "9223372036854775807", error));
    return catalog_load(&self->file, config, &self->tables, error);
}

static rowtap_status open_replica(void *context, rowtap_config *config, rowtap_target_access access, void **out,
                                  rowtap_target_state *state, rowtap_error **error)
{
    (void)context;
    sqlite_target *self = memory_new(1, sizeof *self);
    if (!self)
        return FAIL_NO_MEMORY(error);
    self->compared.tables = &self->tables;
    rowtap_status status = open_parts(self, config, access, error);
    if (status != ROWTAP_OK) {
        abandon_replica(self);
        close_replica(self);
        return status;
    }
    state->offset = self->file.offset;
    state->place = self->full_path;
    *out = self;
    return ROWTAP_OK;
}

static bool list_table(void *target, size_t index, const char **name, const char **state)
{
    const catalog *tables = &((sqlite_target *)target)->tables;
    if (index >= tables->count)
        return false;
    *name = tables->tables[index]->source_name;
    *state = catalog_state_names[tables->tables[index]->state];
    return true;
}

static rowtap_status compare_start(void *target, const char *name, const rowtap_schema *schema, rowtap_sink *sink,
                                   void *context, rowtap_error **error)
{
    comparison *compared = &((sqlite_target *)target)->compared;
    compared->sink = sink;
    compared->context = context;
    return comparison_start(compared, name, schema, error);
}

static rowtap_status compare_rows(void *target, const rowtap_batch *rows, rowtap_error **error)
{
    return comparison_add_rows(&((sqlite_target *)target)->compared, rows, error);
}

static rowtap_status compare_finish(void *target, rowtap_error **error)
{
    return comparison_finish(&((sqlite_target *)target)->compared, error);
}

const rowtap_target *rowtap_sqlite_target(void)
{
    static const rowtap_target table = {
        .size = sizeof table,
        .name = "sqlite",
        .commit_ms = 500,
        .splits_transactions = true,
        .open = open_replica,
        .write = write_replica,
        .commit = commit_replica,
        .close = close_replica,
        .list_table = list_table,
        .compare_start = compare_start,
        .compare_rows = compare_rows,
        .compare_finish = compare_finish,
        .abandon = abandon_replica,
    };
    return &table;
}
