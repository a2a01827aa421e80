/* The target that writes lines into a series of files, each of which appears whole and never changes. The writing
 * thread only fills parts; `sync` does all that waits for the disk. */
#include <rowtap/target.h>

#include "base/thread.h"
#include "targets/files/line_format.h"
#include "targets/files/parts.h"
#include "targets/files/state_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

typedef struct files_target {
    rowtap_debezium *debezium;
    uint64_t max_bytes;
    int64_t max_ms;
    folder directory;
    bool was_missing; /* the directory, before the open */
    state_directory state;

    file part; /* open from its first line on */
    char part_name[PART_NAME_SIZE];
    int64_t part_begun_ms;
    part_mark written;
    rowtap_error **error; /* of the write that is under way */
    bool has_failed;

    part_mark stored; /* only `sync` uses this */
    mutex lock;       /* guards the changing of the rest */
    part_mark committed;
    rowtap_offset *offset; /* that belongs to `committed` */
    bool needs_sync;
} files_target;

static void finish_part(files_target *self)
{
    file_close(&self->part);
    self->written.number += self->written.length > 0;
    self->written.length = 0;
}

static rowtap_status append(files_target *self, rowtap_bytes bytes)
{
    if (!file_is_open(&self->part)) {
        self->part = file_named(&self->directory, parts_name(self->written.number, self->part_name));
        self->part_begun_ms = clock_now_ms();
        TRY(file_open(&self->part, O_WRONLY | O_CREAT | O_TRUNC, self->error));
    }
    TRY(file_write(&self->part, bytes, self->error));
    self->written.length += bytes.size;
    return ROWTAP_OK;
}

/* The rowtap_sink. A part ends with the line that brings it to its size. */
static bool take_piece(void *context, rowtap_bytes piece)
{
    files_target *self = context;
    while (piece.size > 0) {
        uint64_t room = self->max_bytes - MIN(self->written.length + 1, self->max_bytes);
        const char *newline = room < piece.size ? memchr(piece.data + room, '\n', piece.size - (size_t)room) : NULL;
        size_t size = newline ? (size_t)(newline + 1 - piece.data) : piece.size;
        if (append(self, bytes_of(piece.data, size)) != ROWTAP_OK)
            return false;
        if (newline)
            finish_part(self);
        piece = bytes_of(piece.data + size, piece.size - size);
    }
    return true;
}

static rowtap_status write_files(void *target, const rowtap_batch *batch, rowtap_error **error)
{
    files_target *self = target;
    self->error = error;
    rowtap_status status = line_format_write(self->debezium, batch, take_piece, self, error);
    self->has_failed = status != ROWTAP_OK;
    return status;
}

/* Has the next `sync` store all that is written, with this offset or, for NULL, the last one. */
static void offer(files_target *self, const rowtap_offset *offset)
{
    mutex_lock(&self->lock);
    if (offset) {
        rowtap_offset_free(self->offset);
        self->offset = rowtap_offset_retain(offset);
    }
    self->needs_sync |= offset || self->committed.number != self->written.number;
    self->committed = self->written;
    mutex_unlock(&self->lock);
}

static rowtap_status commit_files(void *target, const rowtap_offset *offset, rowtap_error **error)
{
    (void)error;
    files_target *self = target;
    if (self->max_ms > 0 && clock_now_ms() - self->part_begun_ms >= self->max_ms)
        finish_part(self);
    offer(self, offset);
    return ROWTAP_OK;
}

/* Each batch has its own commit, so all that is written is committed by now. */
static rowtap_status finish_old_part(void *target, rowtap_error **error)
{
    return commit_files(target, NULL, error);
}

static rowtap_status sync_files(void *target, rowtap_offset **durable, rowtap_error **error)
{
    files_target *self = target;
    mutex_lock(&self->lock);
    part_mark mark = self->committed;
    rowtap_offset *offset = self->needs_sync ? rowtap_offset_retain(self->offset) : NULL;
    self->needs_sync = false;
    mutex_unlock(&self->lock);
    rowtap_status status =
        offset ? parts_store(&self->directory, self->state.store, offset, self->stored, mark, error) : ROWTAP_OK;
    if (status != ROWTAP_OK) {
        rowtap_offset_free(offset);
        return status;
    }
    self->stored = mark;
    *durable = offset;
    return ROWTAP_OK;
}

static rowtap_status finish_files(void *target, bool in_haste, rowtap_error **error)
{
    (void)in_haste;
    files_target *self = target;
    if (self->has_failed) {
        self->written = self->committed;
        TRY(parts_cut_back(&self->directory, self->written, error));
    }
    finish_part(self);
    offer(self, NULL);
    return ROWTAP_OK;
}

static void abandon_files(void *target)
{
    const files_target *self = target;
    state_directory_abandon(&self->state);
    if (self->was_missing && self->state.is_new)
        folder_unmake(self->directory.path, (const char *[]){NULL});
}

static void close_files(void *target)
{
    files_target *self = target;
    file_close(&self->part);
    folder_close(&self->directory);
    rowtap_store_close(self->state.store);
    rowtap_debezium_free(self->debezium);
    rowtap_offset_free(self->offset);
    mutex_destroy(&self->lock);
    memory_free(self);
}

static rowtap_status open_parts(files_target *self, const rowtap_config *config, rowtap_target_access access,
                                rowtap_target_state *state, rowtap_error **error)
{
    const char *path = text_after(rowtap_config_get(config, "to"), "files:");
    char store_path[PATH_MAX];
    if (!path || !*path || snprintf(store_path, sizeof store_path, "%s/" PARTS_FOLDER, path) >= PATH_MAX)
        return FAIL(error, ROWTAP_BAD_USAGE, "--to names no directory\nWrite it as --to files:DIR.");
    if (!rowtap_target_writes(access))
        return state_directory_open(&self->state, store_path, access, state, error);

    TRY(line_format_open(config, &self->debezium, error));
    self->was_missing = path_is_missing(path);
    rowtap_status status = folder_find(&self->directory, path, true, error);
    if (status == STATUS_NOT_FOUND) {
        char cause[ERRNO_TEXT_SIZE];
        return FAIL(error, ROWTAP_BAD_USAGE, "cannot use %s: %s\nGive a directory, or a new name whose parent exists.",
                    path, errno_text(errno, cause));
    }
    TRY(status);
    TRY(state_directory_open(&self->state, store_path, access, state, error));
    if (!state->offset)
        TRY(folder_sync_parent(&self->directory, error));
    self->written.is_debezium = self->debezium != NULL;
    TRY(parts_recover(&self->directory, self->state.store, &self->written, error));
    self->stored = self->committed = self->written;
    state->offset = self->state.store->offset;
    return ROWTAP_OK;
}

static rowtap_status open_files(void *context, rowtap_config *config, rowtap_target_access access, void **out,
                                rowtap_target_state *state, rowtap_error **error)
{
    (void)context;
    files_target *self = memory_new(1, sizeof *self);
    rowtap_status status = self ? mutex_init(&self->lock, error) : FAIL_NO_MEMORY(error);
    if (status != ROWTAP_OK) {
        memory_free(self);
        return status;
    }
    self->max_bytes = (uint64_t)rowtap_config_get_number(config, "files.max_bytes");
    self->max_ms = rowtap_config_get_number(config, "files.max_ms");
    self->directory.descriptor = self->part.descriptor = NO_DESCRIPTOR;
    status = open_parts(self, config, access, state, error);
    if (status != ROWTAP_OK) {
        abandon_files(self);
        close_files(self);
        return status;
    }
    *out = self;
    return ROWTAP_OK;
}

const rowtap_target *rowtap_files_target(void)
{
    static const rowtap_target table = {
        .size = sizeof table,
        .name = "files",
        .splits_transactions = true,
        .open = open_files,
        .write = write_files,
        .commit = commit_files,
        .close = close_files,
        .sync = sync_files,
        .idle = finish_old_part,
        .finish = finish_files,
        .abandon = abandon_files,
    };
    return &table;
}
