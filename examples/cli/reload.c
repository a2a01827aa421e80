/* Applying a changed configuration file. Only differences count, so reading the same file twice does nothing. */
#include "reload.h"

#include "config_file.h"
#include "console.h"
#include "settings.h"

#include <string.h>

static rowtap_status read_again(const arguments *given, arguments *fresh, rowtap_config **config, rowtap_error **error)
{
    for (size_t i = 0; i < given->count && !given->list[i].line; i++)
        TRY(arguments_append(fresh, given->list[i].kind, given->list[i].value, 0, error));
    TRY(config_file_read(fresh, ~0U, error));
    TRY(arguments_require(fresh, WITH(SOURCE) | WITH(TABLE), error));
    return settings_load(fresh, config, error);
}

static void apply_option(const char *key, const rowtap_config *fresh, rowtap_config *config, rowtap_capture *capture)
{
    const char *value = rowtap_config_get(fresh, key);
    const char *before = rowtap_config_get(config, key);
    if (value && before ? strcmp(value, before) == 0 : value == before)
        return;
    /* The command sets these two itself. Taking a request to copy again out of the file asks for nothing. */
    if (strcmp(key, "temporary") == 0 || (!value && strcmp(key, "name") == 0))
        return;
    bool is_withdrawn = !value && strcmp(key, "copy_again") == 0;

    rowtap_error *error = NULL;
    if ((is_withdrawn || rowtap_capture_set(capture, key, value, &error) == ROWTAP_OK) &&
        rowtap_config_set(config, key, value, &error) == ROWTAP_OK)
        console_print(ROWTAP_SEVERITY_INFO, "option %s has changed", key);
    else
        console_report(NULL, ROWTAP_SEVERITY_WARNING, error);
    rowtap_error_free(error);
}

void reload_apply(const arguments *given, rowtap_config *config, rowtap_capture *capture)
{
    arguments fresh = {0};
    rowtap_config *wanted = NULL;
    rowtap_error *error = NULL;
    if (read_again(given, &fresh, &wanted, &error) == ROWTAP_OK) {
        const rowtap_driver *driver = settings_driver_of(rowtap_config_get(config, "source"));
        for (size_t i = 0; rowtap_option_at(driver, i); i++)
            apply_option(rowtap_option_at(driver, i)->key, wanted, config, capture);
    } else {
        console_report(NULL, ROWTAP_SEVERITY_WARNING, error);
    }
    rowtap_error_free(error);
    rowtap_config_free(wanted);
    arguments_free(&fresh);
}
