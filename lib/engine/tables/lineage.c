/* Tracing the ancestors. The driver proves a rename; where it cannot, more is hidden rather than less.
 *
 * Renames go on while this runs, so names that were learned at two moments are never compared. Every table whose
 * identity matters goes into one trace, which gives all their names as of one moment. */
#include "engine/tables/lineage.h"

#include "base/error.h"
#include "core/offset/offset.h"
#include "core/position/watermark.h"
#include "core/row/schema.h"

#include <stdlib.h>

/* What has become of a table since it was described. */
typedef struct sighting {
    const char *name; /* today's; NULL if it is gone */
    bool has_same_columns;
} sighting;

/* `earlier` has the ancestors that the driver is asked about, and then the tables that were just described. */
typedef struct tracing {
    lineage *found;
    rowtap_earlier_table *earlier;
    size_t *asked; /* the index of each such ancestor */
    size_t asked_count;
    sighting *sightings;
    size_t described_count;
} tracing;

void lineage_free(lineage *found)
{
    for (size_t i = 0; i < found->count; i++) {
        rowtap_schema_free(found->items[i].today);
        aliases_free(&found->items[i].aliases);
    }
    for (size_t i = 0; i < found->ancestor_count; i++)
        rowtap_schema_free((rowtap_schema *)found->ancestors[i].table.schema);
    memory_free(found->items);
    memory_free(found->ancestors);
    departed_free(&found->departed);
    *found = (lineage){0};
}

static rowtap_status add_ancestor(lineage *found, ancestor table, bool is_in_offset, rowtap_error **error)
{
    if (!table.schema->table.column_count || !selector_has_rules(found->rules, &table.schema->table, table.aliases))
        return ROWTAP_OK;
    if (!ARRAY_RESERVE(found->ancestors, found->ancestor_capacity, found->ancestor_count + 1))
        return FAIL_NO_MEMORY(error);
    rowtap_schema_retain(table.schema);
    found->ancestors[found->ancestor_count++] = (forebear){table, is_in_offset};
    return ROWTAP_OK;
}

rowtap_status lineage_add_unfit(lineage *found, void *connection, const rowtap_table *table, rowtap_error **error)
{
    const rowtap_driver *driver = rowtap_config_driver(found->config);
    if (!found->log || !driver->log_trace || !selector_has_rules(found->rules, table, NULL))
        return ROWTAP_OK;
    rowtap_point now = {0};
    rowtap_schema *schema = NULL;
    TRY(driver->log_trace(found->log, NULL, 0, NULL, NULL, &now, error));
    rowtap_status status = driver->describe(connection, table->space, table->local_name, &schema, error);
    if (status == ROWTAP_OK)
        status = add_ancestor(found, (ancestor){schema, .since = now}, false, error);
    rowtap_schema_free(schema);
    if (status == ROWTAP_DISCONNECTED || status == ROWTAP_NO_MEMORY)
        return status;
    error_clear(error);
    return ROWTAP_OK;
}

static rowtap_status add_stored_ancestors(lineage *found, rowtap_error **error)
{
    const rowtap_head *head = rowtap_offset_head(found->offset);
    for (size_t i = 0; i < offset_table_count(found->offset); i++) {
        const rowtap_table_progress *table = rowtap_offset_table(found->offset, i);
        rowtap_point since = phase_is_followed(table->phase) ? head->position.point : table->since;
        TRY(add_ancestor(found, (ancestor){table->schema, since, table->aliases, ROWTAP_KINSHIP_PROVED}, true, error));
    }
    TRY(departed_parse(head->departed, &found->departed, error));
    for (size_t i = 0; i < found->departed.count; i++)
        TRY(add_ancestor(found, found->departed.tables[i], false, error));
    return ROWTAP_OK;
}

static rowtap_status add_column(rowtap_schema *schema, const rowtap_column *column, bool is_key, rowtap_error **error)
{
    rowtap_key_part part = {.size = sizeof part, .column = schema->table.column_count};
    TRY(rowtap_schema_add_column(schema, column, error));
    return is_key ? rowtap_schema_add_key_part(schema, &part, error) : ROWTAP_OK;
}

/* A driver that does not see a column's drop may give two columns one name, which then has the aliases of both. */
static rowtap_status carry_columns(descendant *successor, const ancestor *earlier, const char *const *columns,
                                   rowtap_error **error)
{
    const rowtap_table *was = &earlier->schema->table;
    alias_set old = {0};
    aliases_add_text(&old, earlier->aliases);
    rowtap_status status = ROWTAP_OK;
    for (size_t i = 0, unused = 0; i < was->column_count && status == ROWTAP_OK; i++) {
        const rowtap_column *column = &earlier->schema->columns[i];
        const char *name = columns ? columns[i] : column->name;
        if (!name)
            continue;
        aliases_add_column(&successor->aliases, &old, column->name, name);
        rowtap_column renamed = *column;
        renamed.name = name;
        if (!rowtap_schema_find_column(successor->today, name, &unused))
            status = add_column(successor->today, &renamed, schema_is_key_column(earlier->schema, i), error);
    }
    for (size_t i = 0, unused = 0; i < old.count; i++) {
        const alias *one = &old.items[i];
        if (one->kind == ALIAS_TABLE || !rowtap_schema_find_column(earlier->schema, one->name, &unused))
            aliases_add(&successor->aliases, one->kind, one->name, one->former);
    }
    if (!text_equal(successor->today->table.name, was->name))
        aliases_add(&successor->aliases, ALIAS_TABLE, was->space, was->local_name);
    bool failed = old.failed || successor->aliases.failed;
    aliases_free(&old);
    return status == ROWTAP_OK && failed ? FAIL_NO_MEMORY(error) : status;
}

static rowtap_status add_descendant(lineage *found, size_t index, const rowtap_table *today, const char *const *columns,
                                    rowtap_kinship kinship, rowtap_error **error)
{
    const ancestor *earlier = &found->ancestors[index].table;
    if (!ARRAY_RESERVE(found->items, found->capacity, found->count + 1))
        return FAIL_NO_MEMORY(error);
    descendant *successor = &found->items[found->count];
    *successor = (descendant){.ancestor = index, .kinship = MAX(kinship, earlier->kinship), .is_traced = columns};
    TRY(rowtap_schema_new(today->space, today->local_name, bytes_of(NULL, 0), &successor->today, error));
    found->count++;
    return carry_columns(successor, earlier, columns, error);
}

static rowtap_status note_sighting(sighting *seen, const rowtap_schema *described, const rowtap_table *today,
                                   const char *const *columns, rowtap_error **error)
{
    buffer name = {0};
    schema_append_name(&name, today->space, today->local_name);
    bool noted = buffer_text(&name) && memory_replace_text(&seen->name, name.data);
    buffer_free(&name);
    seen->has_same_columns = true;
    for (size_t i = 0; i < described->table.column_count; i++)
        seen->has_same_columns &= columns[i] && text_equal(columns[i], described->columns[i].name);
    return noted ? ROWTAP_OK : FAIL_NO_MEMORY(error);
}

static rowtap_status visit(void *context, size_t table, const char *space, const char *local_name,
                           const char *const *columns, rowtap_kinship kinship, rowtap_error **error)
{
    const tracing *work = context;
    rowtap_table today = {.space = space, .local_name = local_name};
    if (table < work->asked_count)
        return add_descendant(work->found, work->asked[table], &today, columns, kinship, error);
    if (kinship == ROWTAP_KINSHIP_HEIR)
        return ROWTAP_OK;
    return note_sighting(&work->sightings[table - work->asked_count], work->earlier[table].schema, &today, columns,
                         error);
}

/* Lists the ancestors for the driver. One that it cannot trace is taken to have kept its name. A table of the offset
 * has no point if it departed when a history was lost, or was set aside by release 1.0.0. */
static rowtap_status list_ancestors(tracing *work, rowtap_error **error)
{
    lineage *found = work->found;
    bool can_trace = rowtap_config_driver(found->config)->log_trace;
    for (size_t i = 0; i < found->ancestor_count; i++) {
        const ancestor *earlier = &found->ancestors[i].table;
        bool has_no_point = found->ancestors[i].is_in_offset && !point_before((rowtap_point){0}, earlier->since);
        if (!can_trace || has_no_point) {
            TRY(add_descendant(found, i, &earlier->schema->table, NULL, ROWTAP_KINSHIP_HEIR, error));
        } else if (!found->log || earlier->kinship == ROWTAP_KINSHIP_LOST) {
            TRY(add_descendant(found, i, &earlier->schema->table, NULL, ROWTAP_KINSHIP_LOST, error));
        } else {
            work->earlier[work->asked_count] =
                (rowtap_earlier_table){earlier->schema, found->is_history_lost ? (rowtap_point){0} : earlier->since};
            work->asked[work->asked_count++] = i;
        }
    }
    return ROWTAP_OK;
}

static int by_name(const void *left, const void *right)
{
    const descendant *a = left;
    const descendant *b = right;
    int order = strcmp(a->today->table.name, b->today->table.name);
    return order ? order : (a->ancestor > b->ancestor) - (a->ancestor < b->ancestor);
}

size_t lineage_find(const lineage *found, const char *name, size_t *end)
{
    size_t low = 0;
    for (size_t high = found->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(found->items[middle].today->table.name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (*end = low; *end < found->count && text_equal(found->items[*end].today->table.name, name);)
        ++*end;
    return low;
}

static bool is_descendant(const lineage *found, const char *name)
{
    size_t end = 0;
    return lineage_find(found, name, &end) < end;
}

/* A table whose names have changed matters only if it has, or may have had, rows with rules. */
static rowtap_status check_described(const tracing *work, rowtap_error **error)
{
    for (size_t i = 0; i < work->described_count; i++) {
        const sighting *seen = &work->sightings[i];
        const char *name = work->earlier[work->asked_count + i].schema->table.name;
        bool fits = seen->name && ((seen->has_same_columns && text_equal(seen->name, name)) ||
                                   (!is_descendant(work->found, name) && !is_descendant(work->found, seen->name)));
        if (!fits)
            return FAIL_TABLE(error, ROWTAP_TABLE_CHANGED, name, "%s was altered as its copy was to start\nTry again.",
                              name);
    }
    return ROWTAP_OK;
}

static rowtap_status trace(tracing *work, const rowtap_schema *const *described, size_t count, rowtap_error **error)
{
    lineage *found = work->found;
    const rowtap_driver *driver = rowtap_config_driver(found->config);
    TRY(list_ancestors(work, error));
    rowtap_position now = {0};
    if (work->asked_count && count)
        TRY(driver->log_position(found->log, &now, error));
    work->described_count = work->asked_count ? count : 0;
    for (size_t i = 0; i < work->described_count; i++)
        work->earlier[work->asked_count + i] = (rowtap_earlier_table){described[i], now.point};
    if (work->asked_count)
        TRY(driver->log_trace(found->log, work->earlier, work->asked_count + work->described_count, visit, work,
                              &found->traced_until, error));
    if (found->count)
        qsort(found->items, found->count, sizeof(descendant), by_name);
    return check_described(work, error);
}

rowtap_status lineage_trace(lineage *found, const rowtap_schema *const *described, size_t described_count,
                            rowtap_error **error)
{
    if (found->offset && found->rules->rules.count)
        TRY(add_stored_ancestors(found, error));
    if (!found->ancestor_count)
        return ROWTAP_OK;
    tracing work = {.found = found,
                    .earlier = memory_new(found->ancestor_count + described_count, sizeof(rowtap_earlier_table)),
                    .asked = memory_new(found->ancestor_count, sizeof(size_t)),
                    .sightings = memory_new(described_count, sizeof(sighting))};
    bool made = work.earlier && work.asked && work.sightings;
    rowtap_status status = made ? trace(&work, described, described_count, error) : FAIL_NO_MEMORY(error);
    for (size_t i = 0; made && i < described_count; i++)
        memory_free(work.sightings[i].name);
    memory_free(work.earlier);
    memory_free(work.asked);
    memory_free(work.sightings);
    return status;
}
