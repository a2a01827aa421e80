/* A host that takes a capture to its end, and does one kind of work with each batch. Output goes to a sink that counts
 * it.
 *
 * Usage: bench-capture [-f OFFSET_FILE] [-t OFFSET_FILE] [-n ROWS] DRIVER values|json|arrow|debezium KEY=VALUE...
 *   -f  resumes from this offset
 *   -t  writes the last offset there
 *   -n  follows the log for this many rows, and notes the delay of each commit */
#include "drivers.h"
#include "report.h"

#include <rowtap/rowtap.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct host host;
typedef rowtap_status batch_work(host *self, const rowtap_batch *batch, rowtap_error **error);

struct host {
    const char *from_file, *to_file;
    uint64_t rows_to_follow;
    batch_work *write; /* NULL to read every value instead */
    rowtap_debezium *encoder;
    tally totals;
};

static bool count_bytes(void *context, rowtap_bytes piece)
{
    tally *totals = context;
    totals->checksum += piece.size;
    return true;
}

static rowtap_status write_json(host *self, const rowtap_batch *batch, rowtap_error **error)
{
    return rowtap_json_write_batch(batch, count_bytes, &self->totals, error);
}

static rowtap_status write_debezium(host *self, const rowtap_batch *batch, rowtap_error **error)
{
    return rowtap_debezium_write_lines(self->encoder, batch, count_bytes, &self->totals, error);
}

static rowtap_status write_arrow(host *self, const rowtap_batch *batch, rowtap_error **error)
{
    size_t next = 0;
    const rowtap_schema *schema;
    struct ArrowArray array;
    rowtap_status status;
    while ((status = rowtap_arrow_export_next(batch, &next, NULL, &schema, &array, error)) == ROWTAP_OK) {
        self->totals.checksum += (uint64_t)array.length;
        array.release(&array);
    }
    return status == ROWTAP_END ? ROWTAP_OK : status;
}

static bool choose_work(host *self, const char *name)
{
    static const struct {
        const char *name;
        batch_work *write;
    } kinds[] = {{"values", NULL}, {"json", write_json}, {"arrow", write_arrow}, {"debezium", write_debezium}};
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
        self->write = kinds[kind].write;
        if (strcmp(name, kinds[kind].name) == 0)
            return true;
    }
    return false;
}

static void read_values(const rowtap_event *event, tally *totals)
{
    size_t count = rowtap_schema_table(event->schema)->column_count;
    for (size_t column = 1; column < count; column++) {
        rowtap_value value = rowtap_row_value(event->after, column);
        totals->checksum += value.bytes.size + value.unsigned_integer;
    }
}

static rowtap_status consume(host *self, const rowtap_batch *batch, rowtap_error **error)
{
    rowtap_event event = {.size = sizeof event};
    for (size_t index = 0; rowtap_batch_event(batch, index, &event); index++) {
        if (event.op == ROWTAP_OP_READ || event.op == ROWTAP_OP_INSERT)
            tally_row(&self->totals, rowtap_row_value(event.after, 0).unsigned_integer);
        else if (self->rows_to_follow && event.op == ROWTAP_OP_COMMIT)
            tally_commit(&self->totals, event.commit_time_us);
        else if (self->rows_to_follow && event.op == ROWTAP_OP_CAUGHT_UP)
            report_ready();
        if (event.after.block && !self->write)
            read_values(&event, &self->totals);
    }
    return self->write ? self->write(self, batch, error) : ROWTAP_OK;
}

static rowtap_status file_failed(const char *path, rowtap_error **error)
{
    rowtap_error_set(error, ROWTAP_SYSTEM_FAILED, "cannot use the offset's file, %s", path);
    return ROWTAP_SYSTEM_FAILED;
}

static rowtap_status load_offset(const char *path, rowtap_offset **out, rowtap_error **error)
{
    static unsigned char blob[1 << 16];
    FILE *file = fopen(path, "re");
    if (!file)
        return file_failed(path, error);
    size_t size = fread(blob, 1, sizeof blob, file);
    fclose(file);
    return rowtap_offset_parse((rowtap_bytes){(const void *)blob, size}, out, error);
}

static rowtap_status save_offset(const char *path, const rowtap_offset *offset, rowtap_error **error)
{
    rowtap_bytes blob;
    rowtap_status status = rowtap_offset_serialize(offset, &blob, error);
    if (status != ROWTAP_OK)
        return status;
    FILE *file = fopen(path, "we");
    bool written = file && fwrite(blob.data, 1, blob.size, file) == blob.size;
    return file && fclose(file) == 0 && written ? ROWTAP_OK : file_failed(path, error);
}

static rowtap_status take_batch(host *self, rowtap_capture *capture, rowtap_error **error)
{
    if (self->rows_to_follow && self->totals.delay_count >= self->rows_to_follow)
        return ROWTAP_END;
    rowtap_batch *batch;
    rowtap_status status = rowtap_capture_poll(capture, -1, &batch, error);
    if (status == ROWTAP_OK)
        status = consume(self, batch, error);
    if (status == ROWTAP_OK && self->to_file)
        status = save_offset(self->to_file, rowtap_batch_offset(batch), error);
    if (status == ROWTAP_OK)
        status = rowtap_capture_ack(capture, rowtap_batch_offset(batch), error);
    rowtap_batch_free(batch);
    return status;
}

static rowtap_status run(host *self, const rowtap_config *config, rowtap_error **error)
{
    rowtap_offset *offset = NULL;
    rowtap_capture *capture = NULL;
    rowtap_status status = self->from_file ? load_offset(self->from_file, &offset, error) : ROWTAP_OK;
    if (status == ROWTAP_OK && self->write == write_debezium)
        status = rowtap_debezium_new(config, &self->encoder, error);
    if (status == ROWTAP_OK)
        status = rowtap_capture_open(config, offset, &capture, error);
    while (status == ROWTAP_OK)
        status = take_batch(self, capture, error);
    rowtap_capture_close(capture);
    rowtap_debezium_free(self->encoder);
    rowtap_offset_free(offset);
    return status;
}

static bool read_flags(host *self, int argc, char **argv)
{
    for (int flag; (flag = getopt(argc, argv, "f:t:n:")) != -1;) {
        if (flag == 'f')
            self->from_file = optarg;
        else if (flag == 't')
            self->to_file = optarg;
        else if (flag == 'n')
            self->rows_to_follow = strtoull(optarg, NULL, 10);
        else
            return false;
    }
    return argc - optind >= 2 && choose_work(self, argv[optind + 1]);
}

int main(int argc, char **argv)
{
    host self = {0};
    if (!read_flags(&self, argc, argv))
        return 2;
    rowtap_error *error = NULL;
    rowtap_config *config = NULL;
    const rowtap_driver *driver = driver_named(argv[optind], &error);
    bool ended = driver && config_of_words(driver, argv + optind + 2, &config, &error) == ROWTAP_OK &&
                 run(&self, config, &error) == ROWTAP_END;
    if (error)
        fprintf(stderr, "%s\n", error->message);
    rowtap_error_free(error);
    rowtap_config_free(config);
    report(&self.totals);
    return ended ? 0 : 1;
}
