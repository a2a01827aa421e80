/* Resolves column lists, filters and masks against a schema. When a table is first captured, an unknown column name is
 * an error, since a rule that quietly did nothing would hand out what it was written to hide. From then on the rules
 * follow each column through its renames. */
#include "core/selection/view.h"

#include "base/error.h"
#include "core/chunk/schema_codec.h"

void view_free(view *seen)
{
    rowtap_schema_free(seen->source);
    rowtap_schema_free(seen->shown);
    rowtap_schema_free(seen->without_fills);
    memory_free(seen->kept);
    memory_free(seen->masks);
    filter_free(&seen->rows);
    *seen = (view){0};
}

/* A row that leaves the filter must become a delete, and only its old values can say that it was in. */
static rowtap_status check_old_values(view *seen, const rowtap_driver *driver, rowtap_error **error)
{
    const rowtap_schema *schema = seen->source;
    if (!driver || !seen->rows.count || !schema->table.key_count)
        return ROWTAP_OK;
    bool has_old_rows = driver->logs_old_rows && driver->logs_old_rows(schema);
    for (size_t i = 0; i < schema->table.column_count; i++) {
        seen->needs_old_rows |= filter_uses(&seen->rows, i) && !schema_is_key_column(schema, i);
        if (seen->needs_old_rows && !has_old_rows)
            return FAIL(
                error, ROWTAP_BAD_SETUP,
                "the filter of %s uses column %s, whose old value the log does not carry\n"
                "Filter on key columns only, or have whole old rows logged (on PostgreSQL, REPLICA IDENTITY FULL; "
                "into a chain store, also delta.old_rows=true).",
                schema->table.name, schema->columns[i].name);
    }
    return ROWTAP_OK;
}

static size_t kept_before(const view *seen, size_t column)
{
    size_t count = 0;
    for (size_t i = 0; i < column; i++)
        count += seen->kept[i];
    return count;
}

static rowtap_status project(view *seen, const mask_key *key, rowtap_error **error)
{
    const rowtap_schema *source = seen->source;
    const rowtap_table *table = &source->table;
    if (kept_before(seen, table->column_count) == 0)
        return FAIL(error, ROWTAP_BAD_USAGE, "the column lists leave nothing of %s\nExclude the table instead.",
                    table->name);
    TRY(rowtap_schema_new(table->space, table->local_name, bytes_of(NULL, 0), &seen->shown, error));
    if (!seen->masks_key)
        schema_share_order(source, seen->shown);
    for (size_t i = 0; i < table->column_count; i++) {
        mask_room room;
        rowtap_column column = mask_column(view_mask(seen, i), key, &source->columns[i], &room);
        if (seen->kept[i])
            TRY(rowtap_schema_add_column(seen->shown, &column, error));
    }
    for (size_t i = 0; i < table->key_count; i++) {
        rowtap_key_part part = source->key[i];
        if (!seen->kept[part.column])
            return FAIL(error, ROWTAP_BAD_USAGE,
                        "the column lists leave out %s, which is part of the key of %s\nKeep every key column.",
                        source->columns[part.column].name, table->name);
        /* Hashes have no collation, and come in no order. */
        if (view_mask(seen, part.column).kind != MASK_NONE)
            part = (rowtap_key_part){.size = sizeof part, .column = part.column};
        part.column = kept_before(seen, part.column);
        TRY(rowtap_schema_add_key_part(seen->shown, &part, error));
    }
    return ROWTAP_OK;
}

/* A wildcard may exclude or mask a column in whichever tables have it. */
static bool must_find_columns(const rule *one)
{
    return one->kind == RULE_COLUMNS || !rule_has_wildcard(one);
}

static rowtap_status strip_fills(view *seen, rowtap_error **error)
{
    buffer encoded = {0};
    schema_encode(&encoded, seen->source);
    cursor in = cursor_over(buffer_bytes(&encoded));
    rowtap_status status = encoded.failed ? ROWTAP_NO_MEMORY : schema_decode(&in, &seen->without_fills, NULL);
    buffer_free(&encoded);
    return status == ROWTAP_OK ? ROWTAP_OK : FAIL_NO_MEMORY(error);
}

/* Checks the masks of the columns that are kept, and forgets the others. */
static rowtap_status settle_masks(view *seen, rowtap_error **error)
{
    bool has_masks = false;
    for (size_t i = 0; seen->masks && i < seen->source->table.column_count; i++) {
        if (seen->masks[i].kind != MASK_NONE && seen->source->columns[i].fill && !seen->without_fills)
            TRY(strip_fills(seen, error));
        if (!seen->kept[i])
            seen->masks[i] = (mask){0};
        if (seen->masks[i].kind == MASK_NONE)
            continue;
        TRY(mask_check(seen->masks[i], seen->source, i, error));
        has_masks = true;
        seen->masks_key |= schema_is_key_column(seen->source, i);
    }
    if (!has_masks) {
        memory_free(seen->masks);
        seen->masks = NULL;
    }
    return ROWTAP_OK;
}

/* A filter knows each column by its first name, also if a newer column has taken that. */
static rowtap_status add_filter(view *seen, const rule *one, const alias_set *aliases, rowtap_error **error)
{
    const rowtap_schema *source = seen->source;
    size_t count = source->table.column_count;
    rowtap_schema first = {.table = source->table, .columns = memory_new(count, sizeof(rowtap_column))};
    if (!first.columns)
        return FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        first.columns[i] = source->columns[i];
        first.columns[i].name = aliases_first_name(aliases, source->columns[i].name);
    }
    for (size_t i = 0, newer = 0; i < count; i++) {
        bool is_renamed = first.columns[i].name != source->columns[i].name;
        if (is_renamed && rowtap_schema_find_column(source, first.columns[i].name, &newer) &&
            first.columns[newer].name == source->columns[newer].name)
            first.columns[newer].name = "";
    }
    rowtap_status status = filter_add(&seen->rows, one->body, &first, error);
    memory_free(first.columns);
    return status;
}

/* A listed column may be one that is not listed, under a new name. */
static void exclude_suspects(const rowtap_schema *schema, const alias_set *aliases, const bool *listed, bool *excluded)
{
    for (size_t i = 0, column = 0, former = 0; i < aliases->count; i++) {
        const alias *one = &aliases->items[i];
        if (one->kind == ALIAS_SUSPECT && rowtap_schema_find_column(schema, one->name, &column) &&
            rowtap_schema_find_column(schema, one->former, &former) && !listed[former])
            excluded[column] = true;
    }
}

/* `marks` has two flags for each column: first those that are listed, then those that are excluded. */
static rowtap_status apply_rules(rule_set *rules, view *seen, const alias_set *aliases, bool is_first, bool *marks,
                                 rowtap_error **error)
{
    const rowtap_schema *schema = seen->source;
    size_t count = schema->table.column_count;
    bool has_list = false;
    const rule *one = NULL;
    for (size_t next = 0; (one = rules_next(rules, (ruled_table){&schema->table, aliases}, &next));) {
        has_list |= one->kind == RULE_COLUMNS;
        if (one->kind == RULE_MASK && !seen->masks && !(seen->masks = memory_new(count, sizeof *seen->masks)))
            return FAIL_NO_MEMORY(error);
        if (one->kind == RULE_FILTER)
            TRY(add_filter(seen, one, aliases, error));
        else if (one->kind == RULE_MASK)
            TRY(rule_mask_columns(one, schema, aliases, is_first && must_find_columns(one), seen->masks, error));
        else
            TRY(rule_mark_columns(one, schema, aliases, is_first && must_find_columns(one),
                                  marks + (one->kind == RULE_EXCLUDE ? count : 0), error));
    }
    if (has_list)
        exclude_suspects(schema, aliases, marks, marks + count);
    for (size_t i = 0; i < count; i++)
        marks[i] = (marks[i] || !has_list) && !marks[count + i];
    return settle_masks(seen, error);
}

static rowtap_status bind(rule_set *rules, const rowtap_driver *driver, const rowtap_schema *schema,
                          const char *alias_text, bool is_first, view *out, rowtap_error **error)
{
    size_t count = schema->table.column_count;
    *out = (view){.source = rowtap_schema_retain(schema), .kept = memory_new(2 * count, sizeof(bool))};
    if (!out->kept)
        return FAIL_NO_MEMORY(error);
    alias_set aliases = {0};
    aliases_add_text(&aliases, alias_text);
    rowtap_status status =
        aliases.failed ? FAIL_NO_MEMORY(error) : apply_rules(rules, out, &aliases, is_first, out->kept, error);
    aliases_free(&aliases);
    TRY(status);
    TRY(check_old_values(out, driver, error));
    if (kept_before(out, count) < count || out->masks) {
        for (size_t i = 0; i < count; i++)
            out->kept[count + i] =
                (!out->kept[i] || view_mask(out, i).kind == MASK_NULL) && !filter_uses(&out->rows, i);
        out->unwanted = out->kept + count;
        return project(out, &rules->key, error);
    }
    memory_free(out->kept);
    out->kept = NULL;
    out->shown = rowtap_schema_retain(schema);
    return ROWTAP_OK;
}

rowtap_status view_bind(rule_set *rules, const rowtap_driver *driver, const rowtap_schema *schema, view *out,
                        rowtap_error **error)
{
    return bind(rules, driver, schema, NULL, true, out, error);
}

rowtap_status view_rebind(rule_set *rules, const rowtap_driver *driver, const rowtap_schema *schema,
                          const char *aliases, view *out, rowtap_error **error)
{
    return bind(rules, driver, schema, aliases, false, out, error);
}

rowtap_status view_try(rule_set *rules, const rowtap_driver *driver, const rowtap_schema *schema, const char *aliases,
                       rowtap_error **error)
{
    view seen;
    rowtap_status status = bind(rules, driver, schema, aliases, true, &seen, error);
    view_free(&seen);
    return status;
}

const char *view_find_remasked_column(const view *before, const view *after)
{
    for (size_t i = 0, was = 0; (before->masks || after->masks) && i < after->source->table.column_count; i++) {
        const rowtap_column *column = &after->source->columns[i];
        if (column->fill || (after->kept && !after->kept[i]) ||
            !rowtap_schema_find_column(before->source, column->previous_name ? column->previous_name : column->name,
                                       &was))
            continue;
        mask how = view_mask(after, i);
        bool spells_alike = type_family(before->source->columns[was].type) == type_family(column->type);
        if (!mask_equal(view_mask(before, was), how) ||
            (how.kind != MASK_NONE && how.kind != MASK_NULL && !spells_alike))
            return column->name;
    }
    return NULL;
}

rowtap_status rowtap_schema_apply_rules(const rowtap_schema *schema, const rowtap_config *config, rowtap_schema **out,
                                        rowtap_error **error)
{
    rule_set rules;
    view seen = {0};
    rowtap_status status = rules_from_config(config, &rules, error);
    if (status == ROWTAP_OK)
        status = view_bind(&rules, NULL, schema, &seen, error);
    *out = status == ROWTAP_OK ? rowtap_schema_retain(seen.shown) : NULL;
    view_free(&seen);
    rules_free(&rules);
    return status;
}

/* A filter compares by value, so the range says nothing where the server has an order of its own. */
bool view_may_show(const view *seen, const rowtap_range *range)
{
    const rowtap_key_part *first = rowtap_schema_key_part(seen->source, 0);
    if (!first || first->ordered_by_server)
        return true;
    const rowtap_value *ends[] = {range->from.key, range->to.key};
    return filter_may_pass(&seen->rows, first->column, ends[first->descending], ends[!first->descending]);
}
