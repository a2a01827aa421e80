/* The public capture, and its thread: one session after another, for as long as only the link fails. */
#include <rowtap/capture.h>

#include "base/error.h"
#include "config/config.h"
#include "runtime/choice.h"
#include "runtime/identity.h"
#include "runtime/session.h"

enum {
    FIRST_BACKOFF_MS = 50,
    MAX_BACKOFF_MS = 5000,
    /* A session that has lasted this long, or delivered anything, shows that the link works again. */
    HEALTHY_AFTER_MS = 10000,
    /* How long an open log may take to send its last acknowledgement before it is cut off. */
    CLOSE_GRACE_MS = 10000,
};

struct rowtap_capture {
    shared parts;
    pthread_t thread;
    monitor lock; /* guards the rest, and the opening and closing of `run` */
    session run;
    bool run_is_open;
    bool closing;
};

static rowtap_status run_session(rowtap_capture *capture, rowtap_error **error)
{
    rowtap_status status = session_run(&capture->run, error);
    monitor_enter(&capture->lock);
    session_close(&capture->run);
    capture->run_is_open = false;
    monitor_notify(&capture->lock);
    if (capture->closing)
        status = ROWTAP_END;
    monitor_leave(&capture->lock);
    return status;
}

static rowtap_status reopen_after(rowtap_capture *capture, int64_t backoff_ms, rowtap_error **error)
{
    int64_t deadline_ms = clock_now_ms() + backoff_ms;
    monitor_enter(&capture->lock);
    while (!capture->closing && monitor_wait_until(&capture->lock, deadline_ms))
        continue;
    rowtap_status status = capture->closing ? ROWTAP_END : session_open(&capture->run, &capture->parts, error);
    capture->run_is_open = status == ROWTAP_OK;
    monitor_leave(&capture->lock);
    return status;
}

/* Runs the open session, and sets *healthy if it got anywhere. */
static rowtap_status run_and_judge(rowtap_capture *capture, bool *healthy, rowtap_error **error)
{
    int64_t start_ms = clock_now_ms();
    rowtap_offset *before = outbox_newest(&capture->parts.box);
    rowtap_status status = run_session(capture, error);
    rowtap_offset *after = outbox_newest(&capture->parts.box);
    *healthy =
        after != before || (atomic_load(&capture->run.log_is_open) && clock_now_ms() - start_ms >= HEALTHY_AFTER_MS);
    if (after)
        rowtap_error_locate(error, NULL, rowtap_offset_get_head(after)->position.text);
    rowtap_offset_free(before);
    rowtap_offset_free(after);
    return status;
}

static rowtap_status run_sessions(rowtap_capture *capture, rowtap_error **error)
{
    shared *parts = &capture->parts;
    int64_t backoff_ms = 0;
    int64_t give_up_ms = 0;
    for (;;) {
        bool healthy = false;
        rowtap_status status = run_and_judge(capture, &healthy, error);
        if (healthy || !backoff_ms) {
            backoff_ms = FIRST_BACKOFF_MS;
            give_up_ms = clock_now_ms() + rowtap_config_get_number(parts->config, "link.retry_ms");
        }
        /* A link that never worked is more likely a mistake than an outage, and is reported at once. */
        if (status != ROWTAP_DISCONNECTED || !parts->has_started || parts->has_ended || clock_now_ms() >= give_up_ms)
            return status;

        rowtap_config_log(parts->config, ROWTAP_SEVERITY_WARNING, "%s; reconnecting",
                          *error ? (*error)->message : "the link failed");
        error_clear(error);
        TRY(reopen_after(capture, backoff_ms, error));
        atomic_fetch_add(&parts->stats.reconnects, 1);
        backoff_ms = MIN(backoff_ms * 2, MAX_BACKOFF_MS);
    }
}

static void *capture_thread(void *argument)
{
    rowtap_capture *capture = argument;
    rowtap_error *error = NULL;
    rowtap_status status = run_sessions(capture, &error);
    if (status_failed(status))
        rowtap_error_set(&error, status, "the driver failed without saying why");
    outbox_end(&capture->parts.box, status, error);
    return NULL;
}

static rowtap_status configure(shared *parts, const rowtap_config *config, const rowtap_offset *offset,
                               rowtap_error **error)
{
    TRY(choice_check_options(config, error));
    TRY(config_copy(config, &parts->config, error));
    TRY(config_comparator(config, &parts->comparator, error));
    parts->driver = config_driver(parts->config);
    parts->shares = budget_of(config);
    return offset ? identity_check(rowtap_offset_get_head(offset), parts->driver, NULL, error) : ROWTAP_OK;
}

/* The steps of opening, in order, so that a failure undoes exactly those that were done. */
typedef enum opened {
    OPENED_NOTHING,
    OPENED_LOCK,
    OPENED_OUTBOX,
    OPENED_PROGRESS,
} opened;

static rowtap_status open_parts(rowtap_capture *capture, const rowtap_offset *offset, opened *done,
                                rowtap_error **error)
{
    TRY(monitor_init(&capture->lock, error));
    *done = OPENED_LOCK;
    TRY(outbox_open(&capture->parts.box, offset, error));
    *done = OPENED_OUTBOX;
    TRY(progress_open(&capture->parts.stats, error));
    *done = OPENED_PROGRESS;
    TRY(session_open(&capture->run, &capture->parts, error));
    capture->run_is_open = true;
    rowtap_status status = thread_start(&capture->thread, capture_thread, capture, error);
    if (status != ROWTAP_OK)
        session_close(&capture->run);
    return status;
}

static void free_capture(rowtap_capture *capture, opened done)
{
    if (done >= OPENED_PROGRESS)
        progress_close(&capture->parts.stats);
    if (done >= OPENED_OUTBOX)
        outbox_close(&capture->parts.box);
    if (done >= OPENED_LOCK)
        monitor_destroy(&capture->lock);
    rowtap_comparator_free(capture->parts.comparator);
    rowtap_config_free(capture->parts.config);
    memory_free(capture);
}

rowtap_status rowtap_capture_open(const rowtap_config *config, const rowtap_offset *offset, rowtap_capture **out,
                                  rowtap_error **error)
{
    *out = NULL;
    rowtap_capture *capture = memory_new(1, sizeof *capture);
    if (!capture)
        return FAIL_NO_MEMORY(error);
    opened done = OPENED_NOTHING;
    rowtap_status status = configure(&capture->parts, config, offset, error);
    if (status == ROWTAP_OK)
        status = open_parts(capture, offset, &done, error);
    if (status == ROWTAP_OK)
        *out = capture;
    else
        free_capture(capture, done);
    return status;
}

void rowtap_capture_close(rowtap_capture *capture)
{
    if (!capture)
        return;
    monitor_enter(&capture->lock);
    capture->closing = true;
    monitor_notify(&capture->lock);
    if (capture->run_is_open) {
        session_stop(&capture->run);
        int64_t deadline_ms = clock_now_ms() + (atomic_load(&capture->run.log_is_open) ? CLOSE_GRACE_MS : 0);
        while (capture->run_is_open && monitor_wait_until(&capture->lock, deadline_ms))
            continue;
    }
    if (capture->run_is_open)
        session_interrupt(&capture->run);
    monitor_leave(&capture->lock);
    pthread_join(capture->thread, NULL);
    free_capture(capture, OPENED_PROGRESS);
}

rowtap_status rowtap_capture_poll(rowtap_capture *capture, int timeout_ms, rowtap_batch **out, rowtap_error **error)
{
    *out = NULL;
    return outbox_take(&capture->parts.box, timeout_ms, out, error);
}

rowtap_status rowtap_capture_ack(rowtap_capture *capture, const rowtap_offset *offset, rowtap_error **error)
{
    if (!offset)
        return FAIL(error, ROWTAP_BAD_USAGE, "there is no offset to acknowledge");
    return outbox_acknowledge(&capture->parts.box, offset, error);
}

void rowtap_capture_wake(rowtap_capture *capture)
{
    outbox_wake(&capture->parts.box);
}

int rowtap_capture_descriptor(const rowtap_capture *capture)
{
    return capture->parts.box.descriptor;
}

void rowtap_capture_stats(rowtap_capture *capture, rowtap_stats *stats)
{
    rowtap_stats ours = {.size = sizeof ours, .buffered_bytes = outbox_bytes(&capture->parts.box)};
    progress_get(&capture->parts.stats, &ours);
    sized_write(stats, &ours, sizeof ours);
}

bool rowtap_capture_table_stats(rowtap_capture *capture, size_t index, rowtap_table_stats *stats)
{
    return progress_get_table(&capture->parts.stats, index, stats);
}
