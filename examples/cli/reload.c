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

static const char *const selecting[] = {"tables",  "tables.exclude",  "copy_again",
                                        "columns", "columns.exclude", "filter"};

static bool has_changed(const char *key, const rowtap_config *fresh, const rowtap_config *config)
{
    const char *value = rowtap_config_get(fresh, key);
    const char *before = rowtap_config_get(config, key);
    /* The command sets these two itself. */
    if (strcmp(key, "temporary") == 0 || (!value && strcmp(key, "name") == 0))
        return false;
    return value && before ? strcmp(value, before) != 0 : value != before;
}

static void note(const char *key, const rowtap_config *fresh, rowtap_config *config)
{
    if (has_changed(key, fresh, config) &&
        rowtap_config_set(config, key, rowtap_config_get(fresh, key), NULL) == ROWTAP_OK)
        console_print(ROWTAP_SEVERITY_INFO, "option %s has changed", key);
}

static bool went_well(rowtap_status status, rowtap_error **error)
{
    if (*error)
        console_report(NULL, ROWTAP_SEVERITY_WARNING, *error);
    rowtap_error_free(*error);
    *error = NULL;
    return status == ROWTAP_OK;
}

/* All or nothing, so that no table is captured without its exclusions. Taking copy_again out asks for nothing. */
static void apply_selection(const rowtap_config *fresh, rowtap_config *config, rowtap_capture *capture)
{
    const char *settings[2 * COUNT_OF(selecting) + 1] = {NULL};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(selecting); i++) {
        const char *value = rowtap_config_get(fresh, selecting[i]);
        if (has_changed(selecting[i], fresh, config) && (value || strcmp(selecting[i], "copy_again") != 0)) {
            settings[count++] = selecting[i];
            settings[count++] = value;
        }
    }
    rowtap_error *error = NULL;
    if (count && !went_well(rowtap_capture_select(capture, settings, &error), &error))
        return;
    for (size_t i = 0; i < COUNT_OF(selecting); i++)
        note(selecting[i], fresh, config);
}

static void apply_option(const char *key, const rowtap_config *fresh, rowtap_config *config, rowtap_capture *capture)
{
    for (size_t i = 0; i < COUNT_OF(selecting); i++) {
        if (strcmp(key, selecting[i]) == 0)
            return;
    }
    rowtap_error *error = NULL;
    if (has_changed(key, fresh, config) &&
        went_well(rowtap_capture_set(capture, key, rowtap_config_get(fresh, key), &error), &error))
        note(key, fresh, config);
}

void reload_apply(const arguments *given, rowtap_config *config, rowtap_capture *capture)
{
    arguments fresh = {0};
    rowtap_config *wanted = NULL;
    rowtap_error *error = NULL;
    if (went_well(read_again(given, &fresh, &wanted, &error), &error)) {
        const rowtap_driver *driver = settings_driver_of(rowtap_config_get(config, "source"));
        for (size_t i = 0; rowtap_option_at(driver, i); i++)
            apply_option(rowtap_option_at(driver, i)->key, wanted, config, capture);
        apply_selection(wanted, config, capture);
    }
    rowtap_config_free(wanted);
    arguments_free(&fresh);
}
