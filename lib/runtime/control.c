/* Changing a capture's options while it runs. A change that is refused leaves it as it was. */
#include <rowtap/capture.h>

#include "base/error.h"
#include "config/config.h"
#include "runtime/source.h"
#include "runtime/supervisor.h"

static rowtap_status set_pace(rowtap_capture *capture, const char *key, const char *value, rowtap_error **error)
{
    monitor_enter(&capture->lock);
    rowtap_status status = rowtap_config_set(capture->wanted, key, value, error);
    supervisor_apply_pace(capture);
    monitor_leave(&capture->lock);
    return status;
}

/* With the lock held. A request to copy again joins those that no session has carried out yet. */
static rowtap_status set_patterns(rowtap_config *config, const char *key, const char *value, rowtap_error **error)
{
    const char *waiting = text_equal(key, "copy_again") ? rowtap_config_get(config, key) : NULL;
    if (!waiting || !value)
        return rowtap_config_set(config, key, value, error);
    buffer joined = {0};
    buffer_printf(&joined, "%s,%s", waiting, value);
    rowtap_status status =
        buffer_text(&joined) ? rowtap_config_set(config, key, joined.data, error) : FAIL_NO_MEMORY(error);
    buffer_free(&joined);
    return status;
}

static rowtap_status vet(rowtap_capture *capture, const char *key, const char *value, rowtap_error **error)
{
    rowtap_config *trial = NULL;
    monitor_enter(&capture->lock);
    supervisor_forget_spent(capture);
    rowtap_status status = config_copy(capture->wanted, &trial, error);
    monitor_leave(&capture->lock);
    if (status == ROWTAP_OK && rowtap_config_get_number(trial, "temporary"))
        status = FAIL(error, ROWTAP_BAD_USAGE,
                      "a temporary capture cannot change its tables\nStart one that stores its offset.");
    if (status == ROWTAP_OK)
        status = set_patterns(trial, key, value, error);

    rowtap_offset *offset = outbox_newest(&capture->parts.box);
    if (status == ROWTAP_OK)
        status = source_vet_tables(trial, offset, error);
    rowtap_offset_free(offset);
    rowtap_config_free(trial);
    return status;
}

static rowtap_status set_tables(rowtap_capture *capture, const char *key, const char *value, rowtap_error **error)
{
    TRY(vet(capture, key, value, error));
    monitor_enter(&capture->lock);
    supervisor_forget_spent(capture);
    rowtap_status status = set_patterns(capture->wanted, key, value, error);
    if (status == ROWTAP_OK && capture->run_is_open)
        session_stop(&capture->run);
    monitor_leave(&capture->lock);
    return status;
}

rowtap_status rowtap_capture_set(rowtap_capture *capture, const char *key, const char *value, rowtap_error **error)
{
    if (text_equal(key, "snapshot.paused") || text_equal(key, "snapshot.max_rows_per_second"))
        return set_pace(capture, key, value, error);
    if (text_equal(key, "tables") || text_equal(key, "tables.exclude") || text_equal(key, "copy_again"))
        return set_tables(capture, key, value, error);
    return FAIL(
        error, ROWTAP_BAD_USAGE,
        "option \"%s\" cannot change while a capture runs\nClose the capture, and open it again from its offset.",
        key ? key : "");
}
