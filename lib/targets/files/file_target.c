/* The target that writes lines to one file or to standard output, and keeps the offset in an offset store. Lines are
 * synced to the disk, or read from the pipe, before their offset is stored. */
#include <rowtap/target.h>

#include "base/files.h"
#include "base/thread.h"
#include "targets/files/line_format.h"
#include "targets/files/state_directory.h"
#include "targets/files/tracked_file.h"
#include "targets/files/unread_batches.h"

#include <rowtap/driver.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCHEMAS_UNSENT bytes_of_text(ROWTAP_STORE_SCHEMAS_UNSENT)

/* At the end, the target waits for as long as the reader of its pipe goes on taking bytes. */
enum {
    DRAIN_POLL_MS = 10,
    DRAIN_PATIENCE_MS = 30000,
    HASTY_PATIENCE_MS = 1000,
};

typedef struct file_target {
    const rowtap_config *config;
    rowtap_debezium *debezium;
    fd_sink sink;
    tracked_file *file; /* NULL for what cannot be cut back: standard output, a pipe, a device */
    bool is_new_file;   /* this writer has made it, and has its lock */
    state_directory state;
    bool waits_for_reader; /* it is a pipe, and offsets are stored */
    bool has_offset;
    unread_batches unread;

    mutex lock;         /* guards the rest */
    unread_batch ready; /* the newest batch whose offset may be stored; its offset is NULL once `sync` has taken it */
} file_target;

static rowtap_status write_lines(void *target, const rowtap_batch *batch, rowtap_error **error)
{
    file_target *self = target;
    uint64_t before = self->sink.length;
    if (self->file)
        TRY(tracked_file_prepare(self->file, before, error));
    self->sink.error = error;
    rowtap_status status = line_format_write(self->debezium, batch, fd_sink_write, &self->sink, error);
    /* Half a batch is no use to a reader, and on a full disk its room may be needed for the offset. */
    if (status != ROWTAP_OK && self->file && ftruncate(self->sink.descriptor, (off_t)before) != 0)
        rowtap_config_log(self->config, ROWTAP_SEVERITY_WARNING, "%s ends in part of a batch", self->sink.name);
    return status;
}

/* Hands the batches that are out of reach of a crash of the reader on to `sync`. */
static void release_batches(file_target *self)
{
    if (self->unread.count == 0)
        return;
    uint64_t taken = self->waits_for_reader ? fd_sink_bytes_read(&self->sink) : self->sink.length;
    rowtap_offset *offset = unread_batches_remove(&self->unread, taken);
    if (!offset)
        return;
    mutex_lock(&self->lock);
    rowtap_offset_free(self->ready.offset);
    self->ready = (unread_batch){offset, taken};
    mutex_unlock(&self->lock);
}

static rowtap_status commit_lines(void *target, const rowtap_offset *offset, rowtap_error **error)
{
    file_target *self = target;
    /* The very first offset does not wait for a pipe's reader. It covers only schemas, which a later run repeats. */
    if (self->waits_for_reader && !self->has_offset)
        TRY(rowtap_store_commit(self->state.store, offset, SCHEMAS_UNSENT, error));
    self->has_offset = true;
    TRY(unread_batches_add(&self->unread, offset, self->sink.length, error));
    release_batches(self);
    return ROWTAP_OK;
}

static rowtap_status store_offset(file_target *self, unread_batch batch, rowtap_error **error)
{
    /* Pipes and terminals cannot be synced, and say so with EINVAL. */
    if (fdatasync(self->sink.descriptor) != 0 && errno != EINVAL)
        return io_fail("sync", self->sink.name, error);
    return self->file ? tracked_file_commit(self->file, self->state.store, batch.offset, batch.end, error)
                      : rowtap_store_commit(self->state.store, batch.offset, (rowtap_bytes){0}, error);
}

static rowtap_status sync_lines(void *target, rowtap_offset **durable, rowtap_error **error)
{
    file_target *self = target;
    mutex_lock(&self->lock);
    unread_batch batch = self->ready;
    self->ready.offset = NULL;
    mutex_unlock(&self->lock);
    rowtap_status status = batch.offset && self->state.store ? store_offset(self, batch, error) : ROWTAP_OK;
    if (status == ROWTAP_OK)
        *durable = batch.offset;
    else
        rowtap_offset_free(batch.offset);
    return status;
}

static rowtap_status watch_reader(void *target, rowtap_error **error)
{
    file_target *self = target;
    TRY(fd_sink_check(&self->sink, error));
    release_batches(self);
    return ROWTAP_OK;
}

/* A reader may take the last bytes and end at once, so the pipe is looked at before the count. A signal ends the wait.
 */
static rowtap_status drain_pipe(file_target *self, int patience_ms, rowtap_error **error)
{
    uint64_t taken = 0;
    for (int idle_ms = 0; self->unread.count && idle_ms < patience_ms; idle_ms += DRAIN_POLL_MS) {
        bool has_reader = !self->sink.has_failed && fd_sink_check(&self->sink, NULL) == ROWTAP_OK;
        release_batches(self);
        if (!self->unread.count)
            return ROWTAP_OK;
        if (!has_reader)
            return fd_sink_check(&self->sink, error);
        uint64_t before = taken;
        taken = fd_sink_bytes_read(&self->sink);
        idle_ms = taken > before ? 0 : idle_ms;
        if (poll(NULL, 0, DRAIN_POLL_MS) < 0)
            break;
    }
    if (self->unread.count)
        rowtap_config_log(self->config, ROWTAP_SEVERITY_WARNING,
                          "nothing has read the last events from %s, so the next run repeats them", self->sink.name);
    return ROWTAP_OK;
}

/* A network file system may report a failed write only when a descriptor is closed. `sync` still needs the file's, so
 * a second one is closed for that. */
static rowtap_status finish_lines(void *target, bool in_haste, rowtap_error **error)
{
    file_target *self = target;
    int second = self->file ? fcntl(self->sink.descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    if (second >= 0 && close(second) != 0)
        return io_fail("write to", self->sink.name, error);
    return drain_pipe(self, in_haste ? HASTY_PATIENCE_MS : DRAIN_PATIENCE_MS, error);
}

static void abandon_lines(void *target)
{
    const file_target *self = target;
    if (self->is_new_file)
        (void)unlink(self->sink.name);
    state_directory_abandon(&self->state);
}

static void close_lines(void *target)
{
    file_target *self = target;
    rowtap_offset_free(self->ready.offset);
    rowtap_offset_free(unread_batches_remove(&self->unread, UINT64_MAX));
    memory_free(self->unread.batches);
    tracked_file_free(self->file);
    if (self->sink.descriptor >= 0 && self->sink.descriptor != STDOUT_FILENO)
        close(self->sink.descriptor);
    rowtap_store_close(self->state.store);
    rowtap_debezium_free(self->debezium);
    mutex_destroy(&self->lock);
    memory_free(self);
}

/* /dev/stdout and its like may lead to a regular file, which is nevertheless someone else's to manage. */
static bool is_stream(const char *path)
{
    struct stat info;
    struct stat standard;
    if (stat(path, &info) != 0)
        return false;
    return !S_ISREG(info.st_mode) ||
           (fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == info.st_dev && standard.st_ino == info.st_ino);
}

static rowtap_status open_output(file_target *self, const char *path, const char *directory, rowtap_bytes note,
                                 rowtap_error **error)
{
    if (path && !is_stream(path)) {
        bool was_missing = path_is_missing(path);
        TRY(tracked_file_open(path, directory, note, &self->sink, &self->file, error));
        self->is_new_file = was_missing;
        return ROWTAP_OK;
    }
    TRY(tracked_file_expect_none(directory, note, error));
    if (!path)
        return ROWTAP_OK;
    self->sink = (fd_sink){.descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC), .name = path};
    if (self->sink.descriptor < 0 && errno == EISDIR)
        return FAIL(error, ROWTAP_BAD_USAGE, "%s is a directory\nGive a file, or --to files:%s for files in it.", path,
                    path);
    if (self->sink.descriptor < 0)
        return io_fail("open", path, error);
    if (directory)
        rowtap_config_log(self->config, ROWTAP_SEVERITY_WARNING,
                          "%s cannot be cut back, so a restart may repeat events", path);
    return ROWTAP_OK;
}

static rowtap_status open_parts(file_target *self, rowtap_target_access access, rowtap_target_state *state,
                                rowtap_error **error)
{
    const char *to = rowtap_config_get(self->config, "to");
    const char *directory = rowtap_config_get(self->config, "state");
    if (rowtap_target_writes(access))
        TRY(line_format_open(self->config, &self->debezium, error));
    if (directory)
        TRY(state_directory_open(&self->state, directory, access, state, error));
    if (!rowtap_target_writes(access))
        return ROWTAP_OK;

    rowtap_bytes note = directory ? self->state.store->note : (rowtap_bytes){0};
    state->lacks_schemas = bytes_equal(note, SCHEMAS_UNSENT);
    TRY(open_output(self, text_equal(to, "-") ? NULL : to, directory, state->lacks_schemas ? (rowtap_bytes){0} : note,
                    error));
    self->waits_for_reader = directory && fd_sink_is_pipe(&self->sink);
    self->has_offset = state->offset != NULL;
    return ROWTAP_OK;
}

static rowtap_status open_lines(void *context, rowtap_config *config, rowtap_target_access access, void **out,
                                rowtap_target_state *state, rowtap_error **error)
{
    (void)context;
    file_target *self = memory_new(1, sizeof *self);
    rowtap_status status = self ? mutex_init(&self->lock, error) : FAIL_NO_MEMORY(error);
    if (status != ROWTAP_OK) {
        memory_free(self);
        return status;
    }
    self->config = config;
    self->sink = fd_sink_stdout(NULL);
    status = open_parts(self, access, state, error);
    if (status != ROWTAP_OK) {
        abandon_lines(self);
        close_lines(self);
        return status;
    }
    *out = self;
    return ROWTAP_OK;
}

const rowtap_target *rowtap_file_target(void)
{
    static const rowtap_target table = {
        .size = sizeof table,
        .name = "file",
        .splits_transactions = true,
        .open = open_lines,
        .write = write_lines,
        .commit = commit_lines,
        .close = close_lines,
        .sync = sync_lines,
        .idle = watch_reader,
        .finish = finish_lines,
        .abandon = abandon_lines,
    };
    return &table;
}
