/* Starting and ending a session. Nothing reaches the host before the driver has accepted the offset's history. */
#include "runtime/session.h"

#include "base/error.h"
#include "offset/offset.h"
#include "runtime/choice.h"
#include "runtime/identity.h"

/* These bound the offset: each kept watermark, pending xid and span has a place in it. */
enum {
    MAX_KEPT_WATERMARKS = 32,
    MAX_PENDING_XIDS = 64,
    MAX_SPANS = 2048,
    MAX_UNSURE_READS = 100,
};

rowtap_status session_open(session *run, shared *capture, rowtap_error **error)
{
    const rowtap_driver *driver = capture->driver;
    *run = (session){.capture = capture, .control.driver = driver};
    TRY(monitor_init(&run->lock, error));
    rowtap_status status = driver->open(driver->context, capture->config, &run->source, error);
    if (status != ROWTAP_OK)
        monitor_destroy(&run->lock);
    return status;
}

void session_close(session *run)
{
    run->capture->driver->close(run->source);
    monitor_destroy(&run->lock);
}

/* The session's lock may be held across a call to the server, so this does not take it: those who wait on it look at
 * the flag at short intervals. */
void session_stop(session *run)
{
    atomic_store(&run->stopping, true);
    outbox_nudge(&run->capture->box);
}

void session_interrupt(session *run)
{
    run->capture->driver->interrupt(run->source);
}

static void report_mismatches(session *run)
{
    uint64_t more = merge_order_mismatches(run->changes) - run->mismatches;
    run->mismatches += more;
    if (more && atomic_fetch_add(&run->capture->stats.order_mismatches, more) == 0)
        rowtap_config_log(run->capture->config, ROWTAP_SEVERITY_WARNING,
                          "the key order \"%s\" disagrees with the source's, which is used instead, so no row is lost; "
                          "chunk.compare=default avoids the check",
                          rowtap_comparator_name(run->capture->comparator));
}

bool session_check(session *run, rowtap_status status, rowtap_error **error)
{
    if (status_failed(status) && run->failure == ROWTAP_OK) {
        run->failure = status;
        run->error = *error;
        *error = NULL;
        session_stop(run);
    }
    error_clear(error);
    report_mismatches(run);
    monitor_notify(&run->lock);
    return !atomic_load(&run->stopping);
}

uint64_t session_want_mark(session *run)
{
    run->marks_wanted = run->marks_asked + 1;
    return run->marks_wanted;
}

static rowtap_status ask_watermark(void *context, rowtap_watermark *watermark, rowtap_error **error)
{
    const session *run = context;
    return run->control.driver->watermark(run->control.connection, watermark, error);
}

static void deliver(void *context, rowtap_batch *batch)
{
    const session *run = context;
    progress_count(&run->capture->stats, batch);
    outbox_put(&run->capture->box, batch);
}

static rowtap_status start_merge(session *run, const rowtap_offset *start, size_t new_count, bool resumed,
                                 rowtap_error **error)
{
    const rowtap_driver *driver = run->capture->driver;
    merge_settings settings = {
        .placer = {run->capture->comparator, driver->locate, run->control.connection, 0},
        .max_fold_bytes = run->capture->shares.fold_bytes,
        .max_kept_watermarks = MAX_KEPT_WATERMARKS,
        .max_pending_xids = MAX_PENDING_XIDS,
        .max_spans = MAX_SPANS,
        .max_unsure_reads = MAX_UNSURE_READS,
        .context = run,
        .watermark = driver->watermark ? ask_watermark : NULL,
        .deliver = deliver,
    };
    run->planning = memory_new(offset_table_count(start), sizeof *run->planning);
    if (!run->planning)
        return FAIL_NO_MEMORY(error);
    TRY(progress_set_tables(&run->capture->stats, start, error));
    TRY(stage_open(&run->staged, start, error));
    return merge_new(&settings, start, new_count, resumed, &run->changes, error);
}

static rowtap_status add_tables(const session *run, const table_choice *choice, const rowtap_offset *resume,
                                rowtap_offset *start, rowtap_error **error)
{
    for (size_t i = 0; i < choice->kept_count; i++) {
        const rowtap_offset_table *table = rowtap_offset_get_table(resume, choice->origins[i]);
        TRY(rowtap_offset_add_table(start, table->schema, table->phase, error));
        for (size_t range = 0; range < table->range_count; range++)
            TRY(rowtap_offset_add_range(start, rowtap_offset_get_range(resume, choice->origins[i], range), error));
    }
    bool copies = resume || text_equal(rowtap_config_get(run->capture->config, "start"), "snapshot");
    for (size_t i = choice->kept_count; i < choice->count; i++) {
        if (!choice->tables[i].schema)
            return FAIL(error, ROWTAP_BAD_DATA, "the driver gave no schema for table %s", choice->tables[i].local_name);
        TRY(rowtap_offset_add_table(start, choice->tables[i].schema,
                                    copies ? ROWTAP_PHASE_COPYING : ROWTAP_PHASE_STREAMING, error));
    }
    return ROWTAP_OK;
}

/* Ranges that were finished in one order would mean other keys in another. */
static rowtap_status check_key_order(const table_choice *choice, const rowtap_offset *resume, const char *order,
                                     rowtap_error **error)
{
    for (size_t i = 0; i < choice->kept_count; i++) {
        const char *stored = rowtap_offset_get_head(resume)->key_order;
        const rowtap_offset_table *table = rowtap_offset_get_table(resume, choice->origins[i]);
        const char *name = table->schema->table.name;
        if (table->phase != ROWTAP_PHASE_STREAMING && !text_equal(stored, order))
            return FAIL_TABLE(error, ROWTAP_BAD_USAGE, name,
                              "the copy of %s began in the key order \"%s\", and cannot go on in \"%s\"\n"
                              "Restore chunk.compare and chunk.locale, or resume once with the option copy_again=%s.",
                              name, stored, order, name);
    }
    return ROWTAP_OK;
}

static rowtap_status open_log(session *run, table_choice *choice, const rowtap_offset *resume, const char *identity,
                              rowtap_offset **start, rowtap_error **error)
{
    const rowtap_driver *driver = run->capture->driver;
    const rowtap_offset_head *stored = resume ? rowtap_offset_get_head(resume) : NULL;
    rowtap_offset_head head = stored ? *stored : (rowtap_offset_head){.size = sizeof head};
    head.driver = driver->name;
    head.identity = identity;
    head.key_order = rowtap_comparator_name(run->capture->comparator);
    TRY(check_key_order(choice, resume, head.key_order, error));

    TRY(driver->log_open(run->control.connection, stored, choice->tables, choice->count, &run->log, error));
    atomic_store(&run->log_is_open, true);
    TRY(driver->log_position(run->log, &head.position, error));
    TRY(rowtap_offset_new(&head, start, error));
    return add_tables(run, choice, resume, *start, error);
}

static rowtap_status connect_and_resume(session *run, const rowtap_offset *resume, rowtap_error **error)
{
    shared *capture = run->capture;
    const char *identity = NULL;
    TRY(capture->driver->connect(run->source, &run->control.connection, &identity, error));
    if (resume)
        TRY(identity_check(rowtap_offset_get_head(resume), capture->driver, identity, error));

    table_choice choice;
    rowtap_offset *start = NULL;
    const char *again = capture->has_started ? NULL : rowtap_config_get(capture->config, "copy_again");
    rowtap_status status =
        choice_make(run->control, rowtap_config_get(capture->config, "tables"), again, resume, &choice, error);
    if (status == ROWTAP_OK)
        status = open_log(run, &choice, resume, identity, &start, error);
    if (status == ROWTAP_OK)
        status = start_merge(run, start, choice.count - choice.kept_count, resume != NULL, error);
    capture->has_started |= status == ROWTAP_OK;
    rowtap_offset_free(start);
    choice_free(&choice);
    return status;
}

static rowtap_status start_workers(session *run, rowtap_error **error)
{
    size_t count = merge_snapshot_done(run->changes) ? 0 : run->capture->shares.workers;
    run->workers = memory_new(count, sizeof *run->workers);
    if (!run->workers)
        return FAIL_NO_MEMORY(error);
    for (; run->worker_count < count; run->worker_count++)
        TRY(thread_start(&run->workers[run->worker_count], worker_run, run, error));
    return ROWTAP_OK;
}

/* The log closes first, while the link still works, so that the server gets the last acknowledgement. */
static void wind_down(session *run)
{
    const rowtap_driver *driver = run->capture->driver;
    session_stop(run);
    if (run->log)
        driver->log_close(run->log);
    session_interrupt(run);
    monitor_enter(&run->lock);
    monitor_notify(&run->lock);
    monitor_leave(&run->lock);
    for (size_t i = 0; i < run->worker_count; i++)
        pthread_join(run->workers[i], NULL);

    if (run->control.connection)
        driver->disconnect(run->control.connection);
    merge_free(run->changes);
    stage_close(&run->staged);
    memory_free(run->workers);
    memory_free(run->planning);
}

rowtap_status session_run(session *run, rowtap_error **error)
{
    rowtap_offset *resume = outbox_newest(&run->capture->box);
    rowtap_status status = connect_and_resume(run, resume, error);
    rowtap_offset_free(resume);
    if (status == ROWTAP_OK)
        status = start_workers(run, error);
    if (status == ROWTAP_OK)
        log_reader_run(run);
    wind_down(run);

    if (status == ROWTAP_OK && run->failure != ROWTAP_OK) {
        *error = run->error;
        return run->failure;
    }
    rowtap_error_free(run->error);
    if (status != ROWTAP_OK && !status_failed(status))
        return FAIL(error, ROWTAP_DISCONNECTED, "the source was not ready to start the capture\nTry again.");
    return status;
}
