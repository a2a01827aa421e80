/* Moves batches from a capture into a target, decides when to commit, and reconnects a target that has gone down. */
#include <rowtap/pipeline.h>

#include "base/error.h"
#include "base/thread.h"
#include "engine/capture/capture.h"
#include "engine/capture/metrics.h"
#include "engine/pipeline/syncer.h"

#include <rowtap/driver.h>

#include <poll.h>
#include <stdatomic.h>

enum {
    TICK_MS = 100,
    LINGER_MS = 50,        /* the least time between two commits that batches may share */
    BARE_LINGER_MS = 1000, /* the same if they have no events */
    SPLIT_FACTOR = 4,
    FIRST_BACKOFF_MS = 100,
    MAX_BACKOFF_MS = 5000,
};

typedef struct outage {
    int64_t began_ms;
    int64_t backoff_ms; /* 0 again once a commit has worked */
    int64_t next_try_ms;
    rowtap_error *cause;
} outage;

typedef struct pipeline_state {
    rowtap_pipeline shown;
    open_target target;
    mutex lock; /* keeps the target from being opened or closed while another thread asks it for metrics */
    syncer *syncs;
    rowtap_batch_watcher *watcher;
    void *watcher_context;

    bool has_offset;        /* the target has stored one */
    rowtap_offset *pending; /* of the last batch that is written and not committed, or NULL */
    int64_t pending_since_ms;
    bool has_events; /* the batches that are pending have */
    int64_t committed_ms;
    int64_t next_ping_ms;
    uint64_t written_batches; /* this and the next count from the last start or rewind */
    uint64_t committed_batches;
    outage down;
    bool is_over; /* a step has returned ROWTAP_END or failed */
    bool has_written;
    bool is_refused; /* for its settings, before the target got anything */
    bool has_server;
    atomic_int_least64_t answered_us;
    atomic_uint_least64_t commits;
    atomic_uint_least64_t reconnects;
} pipeline_state;

static void set_pending(pipeline_state *self, const rowtap_offset *offset)
{
    rowtap_offset_free(self->pending);
    self->pending = offset ? rowtap_offset_retain(offset) : NULL;
}

static void note_answer(pipeline_state *self)
{
    int64_t interval_ms = rowtap_config_get_number(self->target.config, "stats.interval_ms");
    self->answered_us = clock_wall_us();
    self->next_ping_ms = interval_ms ? clock_now_ms() + interval_ms : INT64_MAX;
}

/* A target on the source's own server moves the log with each commit, which brings another batch with no events. */
static int64_t next_commit_ms(const pipeline_state *self)
{
    return self->committed_ms + (self->has_events ? LINGER_MS : BARE_LINGER_MS);
}

static bool is_inside_transaction(const pipeline_state *self)
{
    return rowtap_offset_head(self->pending)->transaction != NULL;
}

/* The first offset names the slot and the publication that were just made, so it is durable before more is written. */
static rowtap_status commit(pipeline_state *self, rowtap_error **error)
{
    rowtap_status status = self->target.table.commit(self->target.handle, self->pending, error);
    if (status == ROWTAP_OK)
        status = self->syncs ? syncer_request(self->syncs, !self->has_offset, error)
                             : rowtap_capture_ack(self->shown.capture, self->pending, error);
    set_pending(self, NULL);
    TRY(status);
    self->commits++;
    self->has_offset = true;
    self->committed_batches = self->written_batches;
    self->committed_ms = clock_now_ms();
    self->has_events = false;
    self->down.backoff_ms = 0;
    if (self->has_server)
        note_answer(self);
    return ROWTAP_OK;
}

static bool is_commit_due(const pipeline_state *self, bool is_idle)
{
    const rowtap_target *table = &self->target.table;
    int64_t now_ms = clock_now_ms();
    int64_t open_ms = now_ms - self->pending_since_ms;
    if (!self->has_offset)
        return true;
    if (is_inside_transaction(self))
        return table->splits_transactions && open_ms >= (int64_t)SPLIT_FACTOR * table->commit_ms;
    return is_idle ? now_ms >= next_commit_ms(self) : open_ms >= table->commit_ms;
}

static int time_to_wait_ms(const pipeline_state *self)
{
    if (!self->pending || is_inside_transaction(self))
        return TICK_MS;
    return (int)MIN(MAX(next_commit_ms(self) - clock_now_ms(), 0), TICK_MS);
}

static rowtap_status write_batch(pipeline_state *self, const rowtap_batch *batch, rowtap_error **error)
{
    if (self->watcher)
        self->watcher(self->watcher_context, batch);
    if (!self->pending)
        self->pending_since_ms = clock_now_ms();
    set_pending(self, NULL);
    self->has_written = true;
    TRY(self->target.table.write(self->target.handle, batch, error));
    set_pending(self, rowtap_batch_offset(batch));
    self->written_batches++;
    self->has_events |= rowtap_batch_count(batch) > 0;
    return is_commit_due(self, false) ? commit(self, error) : ROWTAP_OK;
}

static rowtap_status idle(pipeline_state *self, rowtap_error **error)
{
    if (self->pending && is_commit_due(self, true))
        return commit(self, error);
    if (self->target.table.ping && !self->pending && clock_now_ms() >= self->next_ping_ms) {
        TRY(self->target.table.ping(self->target.handle, error));
        note_answer(self);
    }
    if (self->target.table.idle)
        TRY(self->target.table.idle(self->target.handle, error));
    return self->syncs ? syncer_request(self->syncs, false, error) : ROWTAP_OK;
}

static rowtap_status close_target(pipeline_state *self, rowtap_error **error)
{
    set_pending(self, NULL);
    rowtap_status status = syncer_close(self->syncs, error);
    self->syncs = NULL;
    mutex_lock(&self->lock);
    bool was_open = self->target.is_open;
    self->target.is_open = false;
    mutex_unlock(&self->lock);
    if (was_open && self->is_refused && self->target.table.abandon)
        self->target.table.abandon(self->target.handle);
    if (was_open)
        self->target.table.close(self->target.handle);
    return status;
}

/* Takes the failure in *fault for an outage, unless it is another kind or the time for retries has run out. Nothing is
 * acknowledged meanwhile, so the source keeps its log, and the capture stays open to say how much that is. */
static rowtap_status wait_out(pipeline_state *self, rowtap_status status, rowtap_error **fault)
{
    if (status != ROWTAP_DISCONNECTED)
        return status;
    const rowtap_config *config = self->target.config;
    outage *down = &self->down;
    (void)close_target(self, NULL);
    if (!down->backoff_ms)
        down->began_ms = clock_now_ms();
    bool has_run_out = rowtap_config_is_set(config, "target.retry_ms") &&
                       clock_now_ms() - down->began_ms >= rowtap_config_get_number(config, "target.retry_ms");
    if (has_run_out || rowtap_config_get_number(config, "temporary"))
        return status;

    const char *message = *fault ? (*fault)->message : "the target has gone down";
    if (!down->backoff_ms || !down->cause || !text_equal(message, down->cause->message))
        rowtap_config_log(config, ROWTAP_SEVERITY_WARNING, "%s; trying again until the target is back", message);
    rowtap_error_free(down->cause);
    down->cause = *fault;
    *fault = NULL;
    down->backoff_ms = MIN(MAX(down->backoff_ms * 2, FIRST_BACKOFF_MS), MAX_BACKOFF_MS);
    down->next_try_ms = clock_now_ms() + down->backoff_ms;
    return ROWTAP_TIMEOUT;
}

/* Schemas that this run was asked to repeat are repeated again, unless a commit has shown that they arrived. */
static rowtap_status rewind_capture(pipeline_state *self, rowtap_error **error)
{
    const open_target *target = &self->target;
    rewind_point point = {.offset = target->state.offset,
                          .stored_batches = self->committed_batches,
                          .repeats_schemas =
                              target->state.lacks_schemas ||
                              (self->commits == 0 && rowtap_config_get_number(target->config, "repeat_schemas"))};
    self->written_batches = self->committed_batches = 0;
    return capture_rewind(self->shown.capture, point, error);
}

static rowtap_status start_capture(pipeline_state *self, rowtap_error **error)
{
    open_target *target = &self->target;
    /* A run that nothing can resume must not leave a slot behind to hold the server's log. */
    if (!target->state.place)
        TRY(rowtap_config_set(target->config, "temporary", "true", error));
    else if (rowtap_config_get_number(target->config, "temporary"))
        return FAIL(error, ROWTAP_BAD_USAGE,
                    "a temporary capture cannot be resumed from a stored offset\nLeave out --state or -o temporary.");
    TRY(open_target_name_slot(target, error));
    if (target->state.lacks_schemas)
        TRY(rowtap_config_set(target->config, "repeat_schemas", "true", error));
    rowtap_capture *capture = NULL;
    TRY(rowtap_capture_open(target->config, target->state.offset, &capture, error));
    mutex_lock(&self->lock);
    self->shown.capture = capture;
    self->has_server = target->state.place && *target->state.place != '/';
    mutex_unlock(&self->lock);
    return ROWTAP_OK;
}

/* Opens the target, and has the capture go on from its offset. */
static rowtap_status connect_target(pipeline_state *self, rowtap_error **error)
{
    open_target *target = &self->target;
    bool is_first = !self->shown.capture;
    TRY(open_target_open(target, is_first ? ROWTAP_TARGET_WRITE : ROWTAP_TARGET_RECONNECT, error));
    mutex_lock(&self->lock);
    target->is_open = true;
    mutex_unlock(&self->lock);
    note_answer(self);
    if (self->has_offset && !target->state.offset)
        return FAIL(error, ROWTAP_BAD_OFFSET,
                    "the target has come back without the offset that was stored in it\nRestore it; or run rowtap "
                    "drop, empty the target, and start again.");
    self->has_offset = target->state.offset != NULL;
    self->reconnects += !is_first;
    if (self->down.backoff_ms)
        rowtap_config_log(target->config, ROWTAP_SEVERITY_INFO, "the target is back");
    TRY(is_first ? start_capture(self, error) : rewind_capture(self, error));
    return target->table.sync ? syncer_open(target, self->shown.capture, &self->syncs, error) : ROWTAP_OK;
}

static rowtap_status reconnect(pipeline_state *self, rowtap_error **error)
{
    int64_t left_ms = self->down.next_try_ms - clock_now_ms();
    if (left_ms > 0)
        (void)poll(NULL, 0, (int)MIN(left_ms, TICK_MS));
    rowtap_status status = left_ms > 0 ? ROWTAP_OK : connect_target(self, error);
    return status == ROWTAP_OK ? ROWTAP_TIMEOUT : wait_out(self, status, error);
}

static rowtap_status step(pipeline_state *self, rowtap_error **error)
{
    if (!self->target.is_open)
        return reconnect(self, error);
    rowtap_batch *batch = NULL;
    rowtap_status polled = rowtap_capture_poll(self->shown.capture, time_to_wait_ms(self), &batch, error);
    if (status_failed(polled))
        return polled;
    rowtap_status status = ROWTAP_OK;
    if (polled != ROWTAP_END)
        status = batch ? write_batch(self, batch, error) : idle(self, error);
    else if (self->pending)
        status = commit(self, error);
    rowtap_batch_free(batch);
    if (status == ROWTAP_OK)
        return polled;
    set_pending(self, NULL);
    return wait_out(self, status, error);
}

/* After another kind of failure the source may have a slot by now, whose name only the target's place can give. */
static void note_outcome(pipeline_state *self, rowtap_status status)
{
    self->is_over = status != ROWTAP_OK && status != ROWTAP_TIMEOUT;
    self->is_refused =
        (status == ROWTAP_BAD_USAGE || status == ROWTAP_BAD_SETUP) && !self->has_offset && !self->has_written;
}

/* The pipeline needs the message of a failure also if the host wants none. */
static void pass_on(rowtap_error *fault, rowtap_error **error)
{
    if (fault)
        error_copy(error, fault);
    rowtap_error_free(fault);
}

rowtap_status rowtap_pipeline_step(rowtap_pipeline *pipeline, rowtap_error **error)
{
    pipeline_state *self = (pipeline_state *)pipeline;
    if (self->is_over)
        return FAIL(error, ROWTAP_BAD_USAGE, "the pipeline has ended\nClose it.");
    rowtap_error *fault = NULL;
    rowtap_status status = step(self, &fault);
    note_outcome(self, status);
    pass_on(fault, error);
    return status;
}

static rowtap_status free_pipeline(pipeline_state *self, rowtap_error **error)
{
    rowtap_status status = close_target(self, error);
    rowtap_capture_close(self->shown.capture);
    open_target_free(&self->target);
    rowtap_error_free(self->down.cause);
    mutex_destroy(&self->lock);
    memory_free(self);
    return status;
}

static rowtap_status open_parts(pipeline_state *self, const rowtap_config *config, const rowtap_target *target,
                                rowtap_error **error)
{
    TRY(capture_check_options(config, error));
    TRY(open_target_init(&self->target, config, target, error));
    rowtap_status status = connect_target(self, error);
    if (status != ROWTAP_DISCONNECTED || !rowtap_config_get_number(config, "link.retry_at_start"))
        return status;
    self->has_server = true;
    status = wait_out(self, status, error);
    return status == ROWTAP_TIMEOUT ? ROWTAP_OK : status;
}

rowtap_status rowtap_pipeline_open(const rowtap_config *config, const rowtap_target *target, rowtap_pipeline **out,
                                   rowtap_error **error)
{
    *out = NULL;
    pipeline_state *self = memory_new(1, sizeof *self);
    rowtap_status status = self ? mutex_init(&self->lock, error) : FAIL_NO_MEMORY(error);
    if (status != ROWTAP_OK) {
        memory_free(self);
        return status;
    }
    rowtap_error *fault = NULL;
    status = open_parts(self, config, target, &fault);
    note_outcome(self, status);
    pass_on(fault, error);
    if (status == ROWTAP_OK)
        *out = &self->shown;
    else
        (void)free_pipeline(self, NULL);
    return status;
}

void rowtap_pipeline_watch(rowtap_pipeline *pipeline, rowtap_batch_watcher *watcher, void *context)
{
    ((pipeline_state *)pipeline)->watcher = watcher;
    ((pipeline_state *)pipeline)->watcher_context = context;
}

static rowtap_status finish(pipeline_state *self, rowtap_error **error)
{
    const rowtap_target *table = &self->target.table;
    if (self->pending && (table->splits_transactions || !is_inside_transaction(self)))
        TRY(commit(self, error));
    rowtap_status status = table->finish ? table->finish(self->target.handle, !self->is_over, error) : ROWTAP_OK;
    if (self->syncs)
        (void)syncer_request(self->syncs, false, NULL);
    return status;
}

rowtap_status rowtap_pipeline_close(rowtap_pipeline *pipeline, rowtap_error **error)
{
    pipeline_state *self = (pipeline_state *)pipeline;
    if (!self)
        return ROWTAP_OK;
    rowtap_status status = self->target.is_open && self->shown.capture ? finish(self, error) : ROWTAP_OK;
    rowtap_status freed = free_pipeline(self, status == ROWTAP_OK ? error : NULL);
    return status == ROWTAP_OK ? freed : status;
}

rowtap_status rowtap_run(const rowtap_config *config, const rowtap_target *target, rowtap_error **error)
{
    rowtap_pipeline *running = NULL;
    TRY(rowtap_pipeline_open(config, target, &running, error));
    rowtap_status status = ROWTAP_OK;
    while (status == ROWTAP_OK || status == ROWTAP_TIMEOUT)
        status = rowtap_pipeline_step(running, error);
    rowtap_status closed = rowtap_pipeline_close(running, status == ROWTAP_END ? error : NULL);
    return status == ROWTAP_END ? closed : status;
}

bool rowtap_pipeline_has_target(rowtap_pipeline *pipeline)
{
    pipeline_state *self = (pipeline_state *)pipeline;
    mutex_lock(&self->lock);
    bool is_open = self->target.is_open;
    mutex_unlock(&self->lock);
    return is_open;
}

rowtap_status rowtap_pipeline_write_metrics(rowtap_pipeline *pipeline, const char *name, rowtap_sink *sink,
                                            void *context, rowtap_error **error)
{
    pipeline_state *self = (pipeline_state *)pipeline;
    const open_target *target = &self->target;
    prometheus_page out = {.capture = name};
    mutex_lock(&self->lock);
    metrics_put(&out, self->shown.capture, self->has_server ? &(link_state){target->is_open, self->answered_us} : NULL);
    prometheus_put_single(&out, "target_reconnects_total", "Times that the target has come back.", self->reconnects);
    prometheus_put_single(&out, "target_commits_total", "Commits of batches with their offset.", self->commits);
    rowtap_status status = prometheus_finish(&out, sink, context, error);
    if (status == ROWTAP_OK && target->is_open && target->table.write_metrics)
        status = target->table.write_metrics(target->handle, name, sink, context, error);
    mutex_unlock(&self->lock);
    return status;
}
