/* The thread that now and then measures the server's log and looks for new tables. For a new table it only ends the
 * session: the next one chooses its tables afresh. It holds no connection in between, and its failures stop nothing. */
#include "runtime/session.h"

#include "base/error.h"
#include "runtime/vet.h"

typedef struct errand {
    const char *purpose;
    rowtap_status (*run)(session *run, driver_link link, const rowtap_offset *offset, rowtap_error **error);
    int64_t interval_ms; /* 0 for never */
    int64_t due_ms;
} errand;

static rowtap_status measure_log(session *run, driver_link link, const rowtap_offset *offset, rowtap_error **error)
{
    rowtap_log_extent extent = {0};
    int64_t asked_us = clock_wall_us();
    TRY(link.driver->measure_log(link.connection, &rowtap_offset_head(offset)->position, &extent, error));
    progress_set_extent(&run->capture->stats, &extent, asked_us);
    return ROWTAP_OK;
}

static rowtap_status look_for_tables(session *run, driver_link link, const rowtap_offset *offset, rowtap_error **error)
{
    shared *capture = run->capture;
    table_choice choice;
    rowtap_status status = choice_make(link, capture->config, offset, NULL, &choice, error);
    if (status == ROWTAP_OK)
        status = vet_skip_unfit(link, capture->config, &capture->unfit, &choice, error);
    if (status == ROWTAP_OK && choice.count > choice.kept_end && !atomic_load(&capture->has_ended))
        session_stop(run);
    choice_free(&choice);
    return status;
}

static void run_if_due(session *run, errand *task, driver_link *link)
{
    if (!task->interval_ms || clock_now_ms() < task->due_ms || atomic_load(&run->stopping))
        return;
    const char *identity = NULL;
    rowtap_error *error = NULL;
    rowtap_offset *offset = outbox_newest(&run->capture->box);
    if (link->connection || link->driver->connect(run->source, &link->connection, &identity, &error) == ROWTAP_OK)
        task->run(run, *link, offset, &error);
    if (error && !atomic_load(&run->stopping))
        rowtap_config_log(run->capture->config, ROWTAP_SEVERITY_WARNING, "cannot %s: %s", task->purpose,
                          error->message);
    rowtap_error_free(error);
    rowtap_offset_free(offset);
    task->due_ms = clock_now_ms() + task->interval_ms;
}

void *scout_run(void *argument)
{
    session *run = argument;
    const rowtap_config *config = run->capture->config;
    /* A temporary capture cannot be resumed, and so cannot start a second session. */
    bool may_grow = strchr(rowtap_config_get(config, "tables"), '*') && !rowtap_config_get_number(config, "temporary");
    errand errands[] = {
        {"measure the lag", measure_log,
         run->capture->driver->measure_log ? rowtap_config_get_number(config, "stats.interval_ms") : 0, 0},
        {"look for new tables", look_for_tables, may_grow ? rowtap_config_get_number(config, "tables.rescan_ms") : 0,
         0},
    };
    for (size_t i = 0; i < COUNT_OF(errands); i++)
        errands[i].due_ms = clock_now_ms() + errands[i].interval_ms;

    while (!atomic_load(&run->stopping)) {
        driver_link link = {run->capture->driver, NULL};
        int64_t next_ms = INT64_MAX;
        for (size_t i = 0; i < COUNT_OF(errands); i++) {
            run_if_due(run, &errands[i], &link);
            next_ms = errands[i].interval_ms ? MIN(next_ms, errands[i].due_ms) : next_ms;
        }
        if (link.connection)
            link.driver->disconnect(link.connection);
        session_pause(run, next_ms - clock_now_ms());
    }
    return NULL;
}
