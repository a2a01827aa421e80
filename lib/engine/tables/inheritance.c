/* Hands aliases on to new copies. Whatever rests on a guess is logged as a warning, with the way to undo it. */
#include "engine/tables/inheritance.h"

#include "base/error.h"
#include "core/position/watermark.h"
#include "core/row/schema.h"
#include "engine/tables/scratch_tables.h"

static const ancestor *ancestor_of(const lineage *found, const descendant *successor)
{
    return &found->ancestors[successor->ancestor].table;
}

static bool has_column(const rowtap_schema *schema, const char *name)
{
    return rowtap_schema_find_column(schema, name, &(size_t){0});
}

/* The name under which a rule mentions the column, or NULL. */
static const char *name_in_rules(const lineage *found, const descendant *successor, const char *column)
{
    ruled_table subject = {&successor->today->table, &successor->aliases};
    const char *first = aliases_first_name(&successor->aliases, column);
    if (rules_mention(&found->rules->rules, subject, first))
        return first;
    return rules_mention(&found->rules->rules, subject, column) ? column : NULL;
}

static void suspect(const lineage *found, const rowtap_schema *schema, const char *column, const char *former,
                    alias_set *aliases)
{
    const rule_set *rules = &found->rules->rules;
    const char *option = !rules_have(rules, RULE_MASK)     ? "columns.exclude"
                         : rules_have(rules, RULE_EXCLUDE) ? "columns.mask or columns.exclude"
                                                           : "columns.mask";
    const char *table = schema->table.name;
    size_t known = aliases->count;
    aliases_add(aliases, ALIAS_SUSPECT, column, former);
    if (aliases->count > known)
        rowtap_config_log_table(found->config, ROWTAP_SEVERITY_WARNING, table,
                                "column %s of %s may be %s under a new name, so %s holds for it too; if it is "
                                "not, take %s out of the rule and resume once with the option copy_again=%s",
                                column, table, former, option, former, table);
}

/* If a column that a rule names has gone, any new one may be it. If another has gone, that one may have taken its name,
 * and a new one in its place may be it. */
static void suspect_new_columns(const lineage *found, const descendant *successor, const rowtap_schema *schema,
                                alias_set *aliases)
{
    const rowtap_schema *earlier = successor->today;
    bool has_lost_one = false;
    for (size_t i = 0; i < earlier->table.column_count; i++)
        has_lost_one |= !has_column(schema, earlier->columns[i].name);
    for (size_t i = 0; has_lost_one && i < earlier->table.column_count; i++) {
        const rowtap_column *was = &earlier->columns[i];
        const char *named = name_in_rules(found, successor, was->name);
        bool is_gone = named && !has_column(schema, was->name);
        for (size_t n = 0; named && n < schema->table.column_count; n++) {
            const rowtap_column *is = &schema->columns[n];
            if ((is_gone || (n == i && is->type == was->type)) && !has_column(earlier, is->name))
                suspect(found, schema, is->name, named, aliases);
        }
    }
}

/* A column that stands in another one's place may have swapped names with it. */
static void suspect_swapped_columns(const lineage *found, const descendant *successor, const rowtap_schema *schema,
                                    alias_set *aliases)
{
    alias_set swaps = {0};
    aliases_add_swaps(&swaps, successor->today, schema);
    for (size_t i = 0; i < swaps.count; i++) {
        const alias *swap = &swaps.items[i];
        const char *named = name_in_rules(found, successor, swap->former);
        if (named) {
            suspect(found, schema, swap->name, named, aliases);
        } else if (rules_have(&found->rules->rules, RULE_COLUMNS) && name_in_rules(found, successor, swap->name)) {
            aliases_add(aliases, ALIAS_SUSPECT, swap->name, swap->former);
            rowtap_config_log_table(found->config, ROWTAP_SEVERITY_WARNING, schema->table.name,
                                    "column %s of %s may be %s under a new name, so it is left out; if it is not, "
                                    "take it out of the option columns, resume once with the option copy_again=%s, "
                                    "and then put it back the same way",
                                    swap->name, schema->table.name, swap->former, schema->table.name);
        }
    }
    aliases->failed |= swaps.failed;
    aliases_free(&swaps);
}

static void inherit(const lineage *found, const descendant *successor, const rowtap_schema *schema, alias_set *aliases)
{
    aliases_add_all(aliases, &successor->aliases);
    if (successor->kinship != ROWTAP_KINSHIP_PROVED)
        suspect_new_columns(found, successor, schema, aliases);
    if (successor->kinship == ROWTAP_KINSHIP_LOST)
        suspect_swapped_columns(found, successor, schema, aliases);
}

/* Whether more than half of the columns of each table are in the other, by name. */
static bool resembles(const rowtap_schema *a, const rowtap_schema *b)
{
    size_t shared = 0;
    for (size_t i = 0; i < a->table.column_count; i++)
        shared += has_column(b, a->columns[i].name);
    return 2 * shared > MAX(a->table.column_count, b->table.column_count);
}

/* A table that has come to look like one whose rows cannot be traced may have those rows. */
static void inherit_from_lost(const lineage *found, const rowtap_schema *previous, const rowtap_schema *schema,
                              alias_set *aliases)
{
    const char *name = schema->table.name;
    for (size_t i = 0; i < found->count; i++) {
        const descendant *lost = &found->items[i];
        const rowtap_table *was = &lost->today->table;
        if (lost->kinship != ROWTAP_KINSHIP_LOST || text_equal(was->name, name) || !resembles(lost->today, schema) ||
            (previous && resembles(lost->today, previous)))
            continue;
        size_t known = aliases->count;
        aliases_add(aliases, ALIAS_TABLE, was->space, was->local_name);
        if (aliases->count > known)
            rowtap_config_log_table(found->config, ROWTAP_SEVERITY_WARNING, name,
                                    "%s looks like %s, whose renames cannot be traced, so the rules of that table hold "
                                    "for it too; if it is another table, resume once without those rules and with the "
                                    "option copy_again=%s",
                                    name, was->name, name);
        inherit(found, lost, schema, aliases);
    }
}

/* A wildcard skips a scratch table only if the offset knows the original by today's name. */
static void inherit_from_original(const lineage *found, const rowtap_schema *schema, alias_set *aliases)
{
    for (size_t i = 0; schema->table.local_name[0] == '_' && i < found->count; i++) {
        const descendant *original = &found->items[i];
        const rowtap_table *names = &original->today->table;
        if (!scratch_table_is_for(&schema->table, names))
            continue;
        aliases_add(aliases, ALIAS_TABLE, names->space, names->local_name);
        aliases_add_all(aliases, &original->aliases);
        suspect_new_columns(found, original, schema, aliases);
    }
}

rowtap_status inheritance_take(lineage *found, const rowtap_schema *previous, const rowtap_schema *schema,
                               const char **aliases, rowtap_error **error)
{
    const char *name = schema->table.name;
    alias_set all = {0};
    bool is_itself = false;
    for (size_t end = 0, i = lineage_find(found, name, &end); i < end; i++) {
        descendant *successor = &found->items[i];
        const forebear *earlier = &found->ancestors[successor->ancestor];
        is_itself |= earlier->is_in_offset && text_equal(earlier->table.schema->table.name, name);
        successor->is_inherited = true;
        inherit(found, successor, schema, &all);
    }
    if (!is_itself)
        aliases_add_text(&all, *aliases);
    inherit_from_lost(found, previous, schema, &all);
    inherit_from_original(found, schema, &all);
    bool printed = aliases_print(&all, aliases);
    aliases_free(&all);
    return printed ? ROWTAP_OK : FAIL_NO_MEMORY(error);
}

typedef struct listing {
    const lineage *found;
    inheritance_stays *stays;
    const void *context;
} listing;

static bool ancestor_stays(const listing *list, const descendant *successor)
{
    const forebear *earlier = &list->found->ancestors[successor->ancestor];
    return earlier->is_in_offset && list->stays(list->context, earlier->table.schema->table.name);
}

/* Whether the next trace finds the same table and aliases through another ancestor: one that stays in the offset, or
 * one that comes before it in this list. */
static bool is_redundant(const listing *list, const descendant *successor)
{
    const lineage *found = list->found;
    for (size_t end = 0, i = lineage_find(found, successor->today->table.name, &end); i < end; i++) {
        const descendant *other = &found->items[i];
        if (other->kinship == successor->kinship && (other < successor || ancestor_stays(list, other)) &&
            aliases_include(&other->aliases, &successor->aliases))
            return true;
    }
    return false;
}

/* A rule with a wildcard is about many tables that have none of its columns. */
static bool hides_something(const lineage *found, const descendant *successor)
{
    bool hides = false;
    for (size_t i = 0; i < successor->aliases.count; i++)
        hides |= successor->aliases.items[i].kind != ALIAS_TABLE;
    for (size_t i = 0; !hides && i < successor->today->table.column_count; i++)
        hides = name_in_rules(found, successor, successor->today->columns[i].name);
    return hides;
}

/* A table that is traced by its names is stored as it is today, so that the next trace need not go back so far. One
 * that is traced by the driver's detail keeps its schema. */
static void append_departed(const lineage *found, const descendant *successor, buffer *text)
{
    ancestor table = *ancestor_of(found, successor);
    const char *aliases = NULL;
    bool is_lost = successor->kinship == ROWTAP_KINSHIP_LOST;
    if (is_lost || (successor->is_traced && point_before((rowtap_point){0}, found->traced_until))) {
        text->failed |= !aliases_print(&successor->aliases, &aliases);
        table = (ancestor){successor->today, is_lost ? (rowtap_point){0} : found->traced_until, aliases,
                           successor->kinship};
        departed_append(text, &table);
    } else if (successor->kinship == ROWTAP_KINSHIP_PROVED) {
        departed_append(text, &table);
    }
    memory_free(aliases);
}

rowtap_status inheritance_list_departed(const lineage *found, inheritance_stays *stays, const void *context,
                                        const char **departed, rowtap_error **error)
{
    listing list = {found, stays, context};
    buffer text = {0};
    for (size_t i = 0; i < found->count; i++) {
        const descendant *successor = &found->items[i];
        if (!successor->is_inherited && !ancestor_stays(&list, successor) && !is_redundant(&list, successor) &&
            hides_something(found, successor))
            append_departed(found, successor, &text);
    }
    bool listed = buffer_text(&text) && memory_replace_text(departed, text.size ? text.data : NULL);
    buffer_free(&text);
    return listed ? ROWTAP_OK : FAIL_NO_MEMORY(error);
}

static bool is_used(rule_set *rules, ruled_table subject, const alias *one)
{
    if (one->kind == ALIAS_TABLE) {
        rowtap_table former = {.space = one->name, .local_name = one->former};
        return rules_note_table(rules, (ruled_table){&former, &(alias_set){0}});
    }
    return rules_mention(rules, subject, one->former) ||
           (one->kind == ALIAS_SUSPECT && rules_have(rules, RULE_COLUMNS) && rules_mention(rules, subject, one->name));
}

rowtap_status inheritance_forget_unused(selector *rules, const rowtap_table *table, const char **aliases,
                                        rowtap_error **error)
{
    alias_set all = {0};
    alias_set used = {0};
    aliases_add_text(&all, *aliases);
    for (size_t i = 0; i < all.count; i++) {
        const alias *one = &all.items[i];
        if (is_used(&rules->rules, (ruled_table){table, &all}, one))
            aliases_add(&used, one->kind, one->name, one->former);
    }
    bool printed = !all.failed && aliases_print(&used, aliases);
    aliases_free(&all);
    aliases_free(&used);
    return printed ? ROWTAP_OK : FAIL_NO_MEMORY(error);
}
