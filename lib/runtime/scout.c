/* The thread that looks for new tables. It only ever ends the session: the next one chooses its tables afresh. It holds
 * no connection between looks. */
#include "runtime/session.h"

#include "base/error.h"
#include "runtime/choice.h"

/* A temporary capture cannot be resumed, and so cannot start a second session. */
bool scout_is_needed(const rowtap_config *config)
{
    return strchr(rowtap_config_get(config, "tables"), '*') && rowtap_config_get_number(config, "tables.rescan_ms") &&
           !rowtap_config_get_number(config, "temporary");
}

static rowtap_status look_through(shared *capture, driver_link link, bool *found, rowtap_error **error)
{
    table_choice choice;
    rowtap_offset *offset = outbox_newest(&capture->box);
    rowtap_status status = choice_make(link, capture->config, offset, NULL, &choice, error);
    if (status == ROWTAP_OK)
        status = choice_skip_unfit(link, capture->config, &capture->unfit, &choice, error);
    *found = status == ROWTAP_OK && choice.count > choice.kept_end;
    choice_free(&choice);
    rowtap_offset_free(offset);
    return status;
}

static bool finds_new_table(session *run)
{
    driver_link link = {run->capture->driver, NULL};
    const char *identity = NULL;
    rowtap_error *error = NULL;
    bool found = false;
    rowtap_status status = link.driver->connect(run->source, &link.connection, &identity, &error);
    if (status == ROWTAP_OK) {
        look_through(run->capture, link, &found, &error);
        link.driver->disconnect(link.connection);
    }
    if (error && !atomic_load(&run->stopping))
        rowtap_config_log(run->capture->config, ROWTAP_SEVERITY_WARNING, "cannot look for new tables: %s",
                          error->message);
    rowtap_error_free(error);
    return found;
}

void *scout_run(void *argument)
{
    session *run = argument;
    int64_t interval_ms = rowtap_config_get_number(run->capture->config, "tables.rescan_ms");
    do
        session_pause(run, interval_ms);
    while (!atomic_load(&run->stopping) && !finds_new_table(run));
    session_stop(run);
    return NULL;
}
