/* Choosing tables. No table is chosen twice, and the order does not depend on the server's. */
#include "runtime/choice.h"

#include "base/byte_set.h"
#include "base/error.h"
#include "config/pattern.h"
#include "offset/offset.h"
#include "row/schema.h"

#include <stdlib.h>

enum {
    WANTED,
    EXCLUDED,
    AGAIN,
    LIST_COUNT
};
static const char *const pattern_options[LIST_COUNT] = {"tables", "tables.exclude", "copy_again"};

typedef struct candidate {
    rowtap_chosen_table table;
    table_origin origin;
    bool listed; /* by the server */
} candidate;

typedef struct chooser {
    pattern_list patterns[LIST_COUNT];
    byte_set names; /* of the candidates, in their order */
    candidate *candidates;
    size_t count;
    size_t capacity;
} chooser;

static void table_free(rowtap_chosen_table *table, table_origin *origin)
{
    memory_free(table->space);
    memory_free(table->local_name);
    rowtap_schema_free(table->schema);
    memory_free(origin->name);
}

static void chooser_free(chooser *pick)
{
    for (size_t i = 0; i < LIST_COUNT; i++)
        patterns_free(&pick->patterns[i]);
    for (size_t i = 0; i < pick->count; i++)
        table_free(&pick->candidates[i].table, &pick->candidates[i].origin);
    memory_free(pick->candidates);
    byte_set_free(&pick->names);
}

static rowtap_status read_patterns(chooser *pick, const rowtap_config *config, rowtap_error **error)
{
    if (!rowtap_config_get(config, "tables"))
        return FAIL(error, ROWTAP_BAD_USAGE, "no tables are named\nSet the option tables, for example to public.*.");
    for (size_t i = 0; i < LIST_COUNT; i++)
        TRY(patterns_parse(rowtap_config_get(config, pattern_options[i]), &pick->patterns[i], error));
    return ROWTAP_OK;
}

rowtap_status choice_check_options(const rowtap_config *config, rowtap_error **error)
{
    chooser pick = {0};
    rowtap_status status = read_patterns(&pick, config, error);
    chooser_free(&pick);
    return status;
}

void choice_free(table_choice *choice)
{
    for (size_t i = 0; i < choice->count; i++)
        table_free(&choice->tables[i], &choice->origins[i]);
    memory_free(choice->tables);
    memory_free(choice->origins);
    *choice = (table_choice){0};
}

void choice_remove(table_choice *choice, size_t index)
{
    table_free(&choice->tables[index], &choice->origins[index]);
    size_t later = --choice->count - index;
    memmove(&choice->tables[index], &choice->tables[index + 1], later * sizeof *choice->tables);
    memmove(&choice->origins[index], &choice->origins[index + 1], later * sizeof *choice->origins);
}

/* Finds or adds the table, or sets *out to NULL if the patterns leave it out. */
static rowtap_status consider(chooser *pick, const char *space, const char *local_name, bool named_only,
                              candidate **out, rowtap_error **error)
{
    *out = NULL;
    if (!patterns_match(&pick->patterns[WANTED], space, local_name, named_only) ||
        patterns_match(&pick->patterns[EXCLUDED], space, local_name, false))
        return ROWTAP_OK;
    buffer name = {0};
    schema_append_name(&name, space, local_name);
    size_t number = buffer_text(&name) && ARRAY_RESERVE(pick->candidates, pick->capacity, pick->count + 1)
                        ? byte_set_add(&pick->names, buffer_bytes(&name))
                        : BYTE_SET_ABSENT;
    if (number == pick->count)
        pick->candidates[pick->count++] = (candidate){{memory_copy_text(space), memory_copy_text(local_name), NULL},
                                                      {.name = name.data, .index = CHOICE_NEW},
                                                      false};
    else
        buffer_free(&name);
    if (number >= pick->count || !pick->candidates[number].table.space || !pick->candidates[number].table.local_name)
        return FAIL_NO_MEMORY(error);
    *out = &pick->candidates[number];
    return ROWTAP_OK;
}

static rowtap_status take_offset(chooser *pick, const rowtap_offset *offset, rowtap_error **error)
{
    for (size_t i = 0; offset && i < offset_table_count(offset); i++) {
        const rowtap_table_progress *stored = rowtap_offset_table(offset, i);
        candidate *found = NULL;
        TRY(consider(pick, stored->schema->table.space, stored->schema->table.local_name, false, &found, error));
        if (!found || found->table.schema)
            continue;
        found->table.schema = rowtap_schema_retain(stored->schema);
        found->origin.index = i;
        found->origin.is_known = stored->schema->table.column_count > 0;
        found->origin.is_aside = stored->phase == ROWTAP_PHASE_SET_ASIDE;
    }
    return ROWTAP_OK;
}

static rowtap_status visit(void *pick, const char *space, const char *local_name, bool named_only, rowtap_error **error)
{
    candidate *found = NULL;
    TRY(consider(pick, space, local_name, named_only, &found, error));
    if (found)
        found->listed = true;
    return ROWTAP_OK;
}

/* A table to copy again forgets what the offset says of it, and one with a fault is set aside. */
static rowtap_status decide(chooser *pick, candidate *one, const recovery *mending, rowtap_error **error)
{
    rowtap_chosen_table *table = &one->table;
    if (patterns_match(&pick->patterns[AGAIN], table->space, table->local_name, false) || mending->history) {
        rowtap_schema_free(table->schema);
        table->schema = NULL;
        one->origin.is_aside = false;
    }
    one->origin.fault = recovery_find(mending, one->origin.name);
    one->origin.is_aside |= one->origin.fault != NULL;
    if (one->origin.is_aside && !table->schema)
        return rowtap_schema_new(table->space, table->local_name, bytes_of(NULL, 0), &table->schema, error);
    return ROWTAP_OK;
}

static rowtap_status refuse_unused(const chooser *pick, rowtap_error **error)
{
    const pattern *unused = patterns_unused(&pick->patterns[WANTED]);
    if (unused)
        return FAIL(error, ROWTAP_BAD_USAGE,
                    "the pattern %s matches no table\n"
                    "Check its spelling and letter case, the database in the source, and that the account may see it.",
                    unused->typed);
    unused = patterns_unused(&pick->patterns[AGAIN]);
    if (unused)
        return FAIL(error, ROWTAP_BAD_USAGE,
                    "the pattern %s in copy_again matches no captured table\nCheck its spelling and letter case.",
                    unused->typed);
    if (pick->count == 0)
        return FAIL(error, ROWTAP_BAD_USAGE, "tables.exclude leaves no table to capture\nExclude fewer.");
    return ROWTAP_OK;
}

enum {
    GROUP_ASIDE,
    GROUP_KEPT,
    GROUP_AGAIN,
    GROUP_NEW,
    GROUP_GONE, /* to be copied again, but no longer on the server */
};

static int group_of(const candidate *one)
{
    if (one->table.schema)
        return one->origin.is_aside ? GROUP_ASIDE : GROUP_KEPT;
    if (!one->listed)
        return GROUP_GONE;
    return one->origin.is_known ? GROUP_AGAIN : GROUP_NEW;
}

static int by_group_and_name(const void *left, const void *right)
{
    const candidate *a = left;
    const candidate *b = right;
    return group_of(a) != group_of(b) ? group_of(a) - group_of(b) : strcmp(a->origin.name, b->origin.name);
}

static rowtap_status hand_over(chooser *pick, table_choice *choice, rowtap_error **error)
{
    choice->tables = memory_new(pick->count, sizeof *choice->tables);
    choice->origins = memory_new(pick->count, sizeof *choice->origins);
    if (!choice->tables || !choice->origins)
        return FAIL_NO_MEMORY(error);
    qsort(pick->candidates, pick->count, sizeof *pick->candidates, by_group_and_name);
    for (candidate *one = pick->candidates; choice->count < pick->count && group_of(one) != GROUP_GONE; one++) {
        choice->aside_count += one->origin.is_aside;
        choice->kept_end += one->table.schema != NULL;
        choice->tables[choice->count] = one->table;
        choice->origins[choice->count++] = one->origin;
        *one = (candidate){0};
    }
    return ROWTAP_OK;
}

static rowtap_status choose(chooser *pick, driver_link link, const rowtap_offset *offset, const recovery *mending,
                            rowtap_error **error)
{
    TRY(take_offset(pick, offset, error));
    TRY(link.driver->list_tables(link.connection, visit, pick, error));
    if (!mending)
        patterns_free(&pick->patterns[AGAIN]);
    for (size_t i = 0; mending && i < pick->count; i++)
        TRY(decide(pick, &pick->candidates[i], mending, error));
    return refuse_unused(pick, error);
}

rowtap_status choice_make(driver_link link, const rowtap_config *config, const rowtap_offset *offset,
                          const recovery *mending, table_choice *choice, rowtap_error **error)
{
    *choice = (table_choice){0};
    chooser pick = {0};
    rowtap_status status = read_patterns(&pick, config, error);
    if (status == ROWTAP_OK)
        status = choose(&pick, link, offset, mending, error);
    if (status == ROWTAP_OK && mending && patterns_unused(&pick.patterns[EXCLUDED]))
        rowtap_config_log(config, ROWTAP_SEVERITY_WARNING, "the pattern %s in tables.exclude leaves no table out",
                          patterns_unused(&pick.patterns[EXCLUDED])->typed);
    if (status == ROWTAP_OK)
        status = hand_over(&pick, choice, error);
    chooser_free(&pick);
    return status;
}
