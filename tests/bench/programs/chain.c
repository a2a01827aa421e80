/* A host that takes a capture to its end, into a chain store. All is durable before it exits.
 *
 * Usage: bench-chain each|steadily DIRECTORY DRIVER KEY=VALUE...
 *   each      syncs after every batch
 *   steadily  syncs on another thread, with the command's pause between */
#include "drivers.h"
#include "report.h"

#include <rowtap/chain.h>
#include <rowtap/rowtap.h>

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum {
    PAUSE_MS = 50
};

typedef struct host {
    bool syncs_each;
    rowtap_chain *chain;
    rowtap_capture *capture;
    atomic_bool has_ended;
    tally totals;
} host;

static rowtap_status sync_and_acknowledge(host *self, rowtap_error **error)
{
    rowtap_offset *durable = NULL;
    rowtap_status status = rowtap_chain_sync(self->chain, &durable, error);
    if (durable)
        status = rowtap_capture_ack(self->capture, durable, error);
    rowtap_offset_free(durable);
    return status;
}

/* A failure is final, so the last sync reports it. */
static void *sync_steadily(void *context)
{
    host *self = context;
    while (!self->syncs_each && !self->has_ended && sync_and_acknowledge(self, NULL) == ROWTAP_OK) {
        for (int waited_ms = 0; waited_ms < PAUSE_MS && !self->has_ended; waited_ms += 5)
            poll(NULL, 0, 5);
    }
    return NULL;
}

static rowtap_status take_batch(host *self, rowtap_error **error)
{
    rowtap_batch *batch;
    rowtap_status status = rowtap_capture_poll(self->capture, -1, &batch, error);
    if (status != ROWTAP_OK)
        return status;
    rowtap_event event = {.size = sizeof event};
    for (size_t index = 0; rowtap_batch_event(batch, index, &event); index++) {
        if (event.op == ROWTAP_OP_READ || event.op == ROWTAP_OP_INSERT)
            tally_row(&self->totals, rowtap_row_value(event.after, 0).unsigned_integer);
    }
    status = rowtap_chain_append(self->chain, batch, NULL, error);
    rowtap_batch_free(batch);
    return status == ROWTAP_OK && self->syncs_each ? sync_and_acknowledge(self, error) : status;
}

static bool run(host *self, rowtap_error **error)
{
    pthread_t syncer;
    if (pthread_create(&syncer, NULL, sync_steadily, self) != 0)
        return false;
    rowtap_status status = ROWTAP_OK;
    while (status == ROWTAP_OK)
        status = take_batch(self, error);
    self->has_ended = true;
    pthread_join(syncer, NULL);
    if (status != ROWTAP_END || sync_and_acknowledge(self, error) != ROWTAP_OK)
        return false;
    rowtap_writer_stats stats = {.size = sizeof stats};
    rowtap_chain_stats(self->chain, &stats);
    printf("{\"rows\": %" PRIu64 ", \"id_sum\": %" PRIu64 ", \"records\": %" PRIu64 ", \"syncs\": %" PRIu64 "}\n",
           self->totals.rows, self->totals.id_sum, stats.records, stats.syncs);
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    host self = {.syncs_each = strcmp(argv[1], "each") == 0};
    rowtap_error *error = NULL;
    rowtap_config *config = NULL;
    const rowtap_driver *driver = driver_named(argv[3], &error);
    bool ended = driver && config_of_words(driver, argv + 4, &config, &error) == ROWTAP_OK &&
                 rowtap_chain_open(argv[2], config, &self.chain, &error) == ROWTAP_OK &&
                 rowtap_capture_open(config, NULL, &self.capture, &error) == ROWTAP_OK && run(&self, &error);
    if (error)
        fprintf(stderr, "%s\n", error->message);
    rowtap_error_free(error);
    rowtap_capture_close(self.capture);
    rowtap_chain_close(self.chain);
    rowtap_config_free(config);
    return ended ? 0 : 1;
}
