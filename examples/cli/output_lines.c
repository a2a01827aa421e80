/* Events as lines, in a file or a stream, with the offset in a store. Lines reach the disk before the offset that
 * covers them, and that before the server hears of it. */
#include "output.h"

#include "console.h"
#include "saver.h"
#include "tracked_file.h"

#include <rowtap/json.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct lines_output {
    output base;
    rowtap_debezium *debezium; /* NULL for rowtap's own JSON */
    stream stream;
    tracked_file *file; /* NULL for what cannot be cut back: standard output, a pipe, a device */
    rowtap_store *store;
    saver *saver; /* NULL without a store */
    rowtap_capture *capture;
    bool stored_any;
} lines_output;

/* Runs on the saver's thread. */
static rowtap_status store_offset(void *context, const rowtap_offset *offset, uint64_t length, rowtap_error **error)
{
    lines_output *lines = context;
    /* Pipes and terminals cannot be synced, and say so with EINVAL. */
    if (fdatasync(lines->stream.descriptor) != 0 && errno != EINVAL)
        return stream_fail("sync", lines->stream.name, error);
    if (lines->file)
        TRY(tracked_file_commit(lines->file, lines->store, offset, length, error));
    else
        TRY(rowtap_store_commit(lines->store, offset, (rowtap_bytes){0}, error));
    return rowtap_capture_ack(lines->capture, offset, error);
}

static rowtap_status append(lines_output *lines, const rowtap_batch *batch, rowtap_error **error)
{
    uint64_t before = lines->stream.length;
    if (lines->file)
        TRY(tracked_file_prepare(lines->file, before, error));
    lines->stream.error = error;
    rowtap_status status = lines->debezium
                               ? rowtap_debezium_write_lines(lines->debezium, batch, stream_sink, &lines->stream, error)
                               : rowtap_json_write_batch(batch, stream_sink, &lines->stream, error);
    /* Half a batch is no use to a reader, and on a full disk its room may be needed for the offset. */
    if (status != ROWTAP_OK && lines->file && ftruncate(lines->stream.descriptor, (off_t)before) != 0)
        console_print(ROWTAP_SEVERITY_WARNING, "%s ends in part of a batch", lines->stream.name);
    return status;
}

static rowtap_status lines_write(output *self, rowtap_capture *capture, const rowtap_batch *batch, rowtap_error **error)
{
    lines_output *lines = (lines_output *)self;
    if (!batch) {
        TRY(stream_check(&lines->stream, error));
        return lines->saver ? saver_check(lines->saver, error) : ROWTAP_OK;
    }
    TRY(append(lines, batch, error));
    const rowtap_offset *offset = rowtap_batch_offset(batch);
    if (!lines->store)
        return rowtap_capture_ack(capture, offset, error);
    if (lines->stored_any)
        return saver_offer(lines->saver, offset, lines->stream.length, error);
    /* The first offset names what the capture has made on the server, so nothing goes on until it is safe. */
    lines->capture = capture;
    lines->stored_any = true;
    return store_offset(lines, offset, lines->stream.length, error);
}

static rowtap_status lines_close(output *self, rowtap_error **error)
{
    lines_output *lines = (lines_output *)self;
    rowtap_status status = saver_close(lines->saver, error);
    tracked_file_free(lines->file);
    if (lines->stream.descriptor >= 0 && lines->stream.descriptor != STDOUT_FILENO &&
        close(lines->stream.descriptor) != 0 && status == ROWTAP_OK)
        status = stream_fail("write to", lines->stream.name, error);
    rowtap_store_close(lines->store);
    rowtap_debezium_free(lines->debezium);
    free(lines);
    return status;
}

/* /dev/stdout and its like may lead to a regular file, which is nevertheless someone else's to manage. */
static bool is_stream(const char *path)
{
    struct stat facts;
    struct stat standard;
    if (stat(path, &facts) != 0)
        return false;
    return !S_ISREG(facts.st_mode) ||
           (fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == facts.st_dev && standard.st_ino == facts.st_ino);
}

static rowtap_status open_destination(lines_output *lines, const char *path, const char *state, rowtap_error **error)
{
    rowtap_bytes note = lines->store ? lines->store->note : (rowtap_bytes){0};
    rowtap_bytes imported = OUTPUT_IMPORTED_NOTE;
    lines->base.lacks_schemas = note.size == imported.size && memcmp(note.data, imported.data, note.size) == 0;
    if (lines->base.lacks_schemas)
        note = (rowtap_bytes){0};
    if (path && !is_stream(path))
        return tracked_file_open(path, state, note, &lines->stream, &lines->file, error);
    TRY(tracked_file_expect_none(state, note, error));
    if (!path)
        return ROWTAP_OK;
    lines->stream = (stream){.descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC), .name = path};
    if (lines->stream.descriptor < 0)
        return stream_fail("open", path, error);
    if (state)
        console_print(ROWTAP_SEVERITY_WARNING, "%s cannot be cut back, so a restart may repeat events", path);
    return ROWTAP_OK;
}

static rowtap_status open_parts(lines_output *lines, const char *path, const char *state, rowtap_error **error)
{
    if (state) {
        TRY(rowtap_store_open(state, ROWTAP_STORE_WRITE, &lines->store, error));
        TRY(saver_open(store_offset, lines, &lines->saver, error));
        lines->base.resume = lines->store->offset;
    }
    return open_destination(lines, path, state, error);
}

rowtap_status output_open_lines(const char *path, const char *state, rowtap_debezium *debezium, output **out,
                                rowtap_error **error)
{
    lines_output *lines = malloc(sizeof *lines);
    if (!lines) {
        rowtap_debezium_free(debezium);
        return FAIL_NO_MEMORY(error);
    }
    *lines = (lines_output){.base = {.home = state, .write = lines_write, .close = lines_close},
                            .debezium = debezium,
                            .stream = stream_standard(NULL)};
    rowtap_status status = open_parts(lines, path, state, error);
    if (status != ROWTAP_OK) {
        lines_close(&lines->base, NULL);
        return status;
    }
    lines->base.descriptor = lines->stream.descriptor;
    *out = &lines->base;
    return ROWTAP_OK;
}
