/* Checking new tables through the driver's preflight check and its descriptions. Nothing here changes the server. */
#include "engine/tables/table_check.h"

#include "base/error.h"
#include "core/selection/view.h"

static rowtap_status try_rules(driver_connection connection, rule_set *rules, const rowtap_chosen_table *table,
                               const char *aliases, rowtap_error **error)
{
    rowtap_schema *schema = NULL;
    TRY(connection.driver->describe(connection.handle, table->space, table->local_name, &schema, error));
    rules_note_masked_columns(rules, schema, aliases);
    rowtap_status status = view_try(rules, connection.driver, schema, aliases, error);
    rowtap_schema_free(schema);
    return status;
}

static rowtap_status refuse_other_rules(rules_difference difference, const char *name, rowtap_error **error)
{
    if (difference == RULES_DIFFER_IN_KEY)
        return FAIL_TABLE(error, ROWTAP_BAD_USAGE, name,
                          "columns.mask_key_file has another key than the one that %s was copied with\n"
                          "Restore it, or resume once with the option copy_again=%s.",
                          name, name);
    return FAIL_TABLE(error, ROWTAP_BAD_USAGE, name,
                      "the %s of %s are not those that it was copied with\n"
                      "Restore them, or resume once with the option copy_again=%s.",
                      difference == RULES_DIFFER_IN_MASKS ? "masks" : "column lists or filters", name, name);
}

static rowtap_status compare_rules(driver_connection connection, rule_set *rules, rule_set *before,
                                   const table_selection *selected, size_t index, bool has_departed,
                                   rowtap_error **error)
{
    const table_origin *origin = &selected->origins[index];
    const char *text = origin->stored ? origin->stored->aliases : NULL;
    alias_set aliases = {0};
    aliases_add_text(&aliases, text);
    rowtap_table table = {.space = selected->tables[index].space, .local_name = selected->tables[index].local_name};
    bool has_rules = rules_note_table(rules, (ruled_table){&table, &aliases});
    rules_difference difference = rules_compare(before, rules, (ruled_table){&table, &aliases});
    bool is_same = table_selection_is_known(origin) && difference == RULES_SAME;
    bool failed = aliases.failed;
    aliases_free(&aliases);
    if (failed)
        return FAIL_NO_MEMORY(error);

    /* The host holds what the rules selected when each row was delivered, so they cannot change under a table. */
    if (index >= selected->unfollowed_count && index < selected->kept_end && !is_same)
        return refuse_other_rules(difference, origin->name, error);
    if (origin->stored && (index < selected->kept_end || is_same))
        rules_note_masked_columns(rules, origin->stored->schema, text);
    /* It may be a departed table, whose columns the rules know by their former names. The trace will tell. */
    if (!has_rules || is_same || (has_departed && difference == RULES_SAME && index >= selected->kept_end))
        return ROWTAP_OK;
    /* A table that is not followed need not fit yet, but may be the one that has a masked column. */
    if (index < selected->kept_end) {
        if (rules_have(rules, RULE_MASK))
            try_rules(connection, rules, &selected->tables[index], text, NULL);
        return ROWTAP_OK;
    }
    rowtap_status status = try_rules(connection, rules, &selected->tables[index], text, error);
    if (!status_failed(status))
        return ROWTAP_OK;
    if (status != ROWTAP_DISCONNECTED)
        rowtap_error_locate(error, origin->name, NULL);
    return status;
}

rowtap_status table_check_rules(driver_connection connection, rule_set *rules, const rowtap_offset *offset,
                                const table_selection *selected, rowtap_error **error)
{
    rule_set before;
    bool has_departed = offset && rowtap_offset_head(offset)->departed;
    rowtap_status status = rules_from_text(offset ? rowtap_offset_head(offset)->selection : NULL, &before, error);
    for (size_t i = 0; i < selected->count && status == ROWTAP_OK; i++)
        status = compare_rules(connection, rules, &before, selected, i, has_departed, error);
    if (status == ROWTAP_OK)
        status = rules_refuse_unused_masks(rules, &before, error);
    rules_free(&before);
    return status;
}

static rowtap_status check_new(driver_connection connection, const table_selection *selected, rowtap_reporter *report,
                               void *context, rowtap_error **error)
{
    if (!connection.driver->check || selected->count == selected->kept_end)
        return ROWTAP_OK;
    return connection.driver->check(connection.handle, selected->tables + selected->kept_end,
                                    selected->count - selected->kept_end, report, context, error);
}

static void keep_first(void *first, rowtap_severity severity, const rowtap_error *finding)
{
    if (severity == ROWTAP_SEVERITY_ERROR && finding->table)
        error_copy(first, finding);
}

rowtap_status table_check_refuse_unfit(driver_connection connection, table_selection *selected, rowtap_error **error)
{
    rowtap_error *first = NULL;
    rowtap_status status = check_new(connection, selected, keep_first, &first, error);
    if (status == ROWTAP_OK && first) {
        error_copy(error, first);
        status = first->status;
    }
    rowtap_error_free(first);
    return status;
}

typedef struct refusals {
    const rowtap_config *config;
    bool has_offset;
    table_selection *selected;
    byte_set names; /* of the tables to be described, in order */
    rowtap_status status;
    rowtap_error **error;
} refusals;

static void note_unfit(void *context, rowtap_severity severity, const rowtap_error *finding)
{
    refusals *found = context;
    size_t number = severity == ROWTAP_SEVERITY_ERROR && finding->table
                        ? byte_set_find(&found->names, bytes_of_text(finding->table))
                        : BYTE_SET_ABSENT;
    if (number != BYTE_SET_ABSENT && found->status == ROWTAP_OK)
        found->status = table_selection_refuse(found->selected, found->selected->kept_end + number, found->config,
                                               found->has_offset, finding, found->error);
}

static rowtap_status find_unfit(driver_connection connection, refusals *found, rowtap_error **error)
{
    table_selection *selected = found->selected;
    for (size_t i = selected->kept_end; i < selected->count; i++) {
        if (byte_set_add(&found->names, bytes_of_text(selected->origins[i].name)) == BYTE_SET_ABSENT)
            return FAIL_NO_MEMORY(error);
    }
    TRY(check_new(connection, selected, note_unfit, found, error));
    TRY(found->status);
    return found->names.count ? table_selection_regroup(selected, error) : ROWTAP_OK;
}

rowtap_status table_check_set_aside_unfit(driver_connection connection, const rowtap_config *config, bool has_offset,
                                          table_selection *selected, rowtap_error **error)
{
    refusals found = {.config = config, .has_offset = has_offset, .selected = selected, .error = error};
    rowtap_status status = find_unfit(connection, &found, error);
    byte_set_free(&found.names);
    return status;
}
