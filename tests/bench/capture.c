/* A host that takes a capture to its end, and either reads every value or writes JSON lines to a sink that counts them.
 * Usage: bench-capture DRIVER values|json KEY=VALUE... */
#include "drivers.h"
#include "report.h"

#include <rowtap/capture.h>
#include <rowtap/json.h>

#include <stdio.h>
#include <string.h>

static bool count_bytes(void *context, rowtap_bytes piece)
{
    tally *totals = context;
    totals->bytes += piece.size;
    return true;
}

static void read_values(const rowtap_event *event, tally *totals)
{
    size_t count = rowtap_schema_table(event->schema)->column_count;
    for (size_t column = 1; column < count; column++) {
        rowtap_value value = rowtap_row_value(event->after, column);
        totals->bytes += value.bytes.size ? value.bytes.size : sizeof value.integer;
    }
}

static rowtap_status consume(const rowtap_batch *batch, bool as_json, tally *totals, rowtap_error **error)
{
    rowtap_event event = {.size = sizeof event};
    for (size_t index = 0; rowtap_batch_event(batch, index, &event); index++) {
        if (!event.after.block)
            continue;
        totals->rows++;
        totals->id_sum += (uint64_t)rowtap_row_value(event.after, 0).integer;
        if (!as_json)
            read_values(&event, totals);
    }
    return as_json ? rowtap_json_write_batch(batch, count_bytes, totals, error) : ROWTAP_OK;
}

static rowtap_status run(const rowtap_config *config, bool as_json, tally *totals, rowtap_error **error)
{
    rowtap_capture *capture;
    rowtap_status status = rowtap_capture_open(config, NULL, &capture, error);
    while (status == ROWTAP_OK) {
        rowtap_batch *batch;
        status = rowtap_capture_poll(capture, -1, &batch, error);
        if (status == ROWTAP_OK)
            status = consume(batch, as_json, totals, error);
        if (status == ROWTAP_OK)
            status = rowtap_capture_ack(capture, rowtap_batch_offset(batch), error);
        rowtap_batch_free(batch);
    }
    rowtap_capture_close(capture);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    tally totals = {0};
    rowtap_error *error = NULL;
    rowtap_config *config = NULL;
    const rowtap_driver *driver = driver_named(argv[1], &error);
    bool ended = driver && config_of_words(driver, argv + 3, &config, &error) == ROWTAP_OK &&
                 run(config, strcmp(argv[2], "json") == 0, &totals, &error) == ROWTAP_END;
    if (error)
        fprintf(stderr, "%s\n", error->message);
    rowtap_error_free(error);
    rowtap_config_free(config);
    report(&totals);
    return ended ? 0 : 1;
}
