/* Choosing tables. No table is chosen twice, and the order does not depend on the server's. */
#include "runtime/choice.h"

#include "base/byte_set.h"
#include "base/error.h"
#include "config/pattern.h"
#include "offset/offset.h"
#include "row/schema.h"

#include <stdlib.h>

typedef struct chooser {
    table_choice *choice;
    pattern_list wanted;
    pattern_list again;
    byte_set names;
    buffer name;
} chooser;

rowtap_status choice_check_options(const rowtap_config *config, rowtap_error **error)
{
    if (!rowtap_config_get(config, "tables"))
        return FAIL(error, ROWTAP_BAD_USAGE, "no tables are named\nSet the option tables, for example to public.*.");
    static const char *const keys[] = {"tables", "copy_again"};
    rowtap_status status = ROWTAP_OK;
    for (size_t i = 0; i < COUNT_OF(keys) && status == ROWTAP_OK; i++) {
        pattern_list list;
        status = patterns_parse(rowtap_config_get(config, keys[i]), &list, error);
        patterns_free(&list);
    }
    return status;
}

void choice_free(table_choice *choice)
{
    for (size_t i = 0; i < choice->count; i++) {
        memory_free(choice->tables[i].space);
        memory_free(choice->tables[i].local_name);
        rowtap_schema_free(choice->tables[i].schema);
    }
    memory_free(choice->tables);
    memory_free(choice->origins);
    *choice = (table_choice){0};
}

static rowtap_status add(chooser *pick, const char *space, const char *local_name, const rowtap_schema *schema,
                         rowtap_error **error)
{
    table_choice *choice = pick->choice;
    pick->name.size = 0;
    schema_append_name(&pick->name, space, local_name);
    size_t number = pick->name.failed ? BYTE_SET_ABSENT : byte_set_add(&pick->names, buffer_bytes(&pick->name));
    if (number < choice->count)
        return ROWTAP_OK;
    if (number == BYTE_SET_ABSENT || !ARRAY_RESERVE(choice->tables, choice->capacity, choice->count + 1))
        return FAIL_NO_MEMORY(error);
    rowtap_chosen_table *table = &choice->tables[choice->count++];
    *table = (rowtap_chosen_table){memory_copy_text(space), memory_copy_text(local_name), rowtap_schema_retain(schema)};
    return table->space && table->local_name ? ROWTAP_OK : FAIL_NO_MEMORY(error);
}

static rowtap_status keep_from_offset(chooser *pick, const rowtap_offset *offset, rowtap_error **error)
{
    table_choice *choice = pick->choice;
    size_t count = offset ? offset_table_count(offset) : 0;
    choice->origins = memory_new(count, sizeof *choice->origins);
    if (!choice->origins)
        return FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        const rowtap_schema *schema = rowtap_offset_get_table(offset, i)->schema;
        const rowtap_table *table = &schema->table;
        if (patterns_match(&pick->again, table->space, table->local_name, false) ||
            !patterns_match(&pick->wanted, table->space, table->local_name, false))
            continue;
        choice->origins[choice->count] = i;
        TRY(add(pick, table->space, table->local_name, schema, error));
    }
    choice->kept_count = choice->count;
    return ROWTAP_OK;
}

static rowtap_status visit(void *context, const char *space, const char *local_name, bool named_only,
                           rowtap_error **error)
{
    chooser *pick = context;
    if (!patterns_match(&pick->wanted, space, local_name, named_only))
        return ROWTAP_OK;
    patterns_match(&pick->again, space, local_name, false);
    return add(pick, space, local_name, NULL, error);
}

static int by_name(const void *left, const void *right)
{
    const rowtap_chosen_table *a = left;
    const rowtap_chosen_table *b = right;
    int order = strcmp(a->space, b->space);
    return order ? order : strcmp(a->local_name, b->local_name);
}

static rowtap_status choose(chooser *pick, driver_link link, const rowtap_offset *offset, rowtap_error **error)
{
    TRY(keep_from_offset(pick, offset, error));
    TRY(link.driver->list_tables(link.connection, visit, pick, error));
    const pattern *unused = patterns_unused(&pick->wanted);
    if (unused)
        return FAIL(error, ROWTAP_BAD_USAGE,
                    "the pattern %s matches no table\n"
                    "Check its spelling and letter case, the database in the source, and that the account may see it.",
                    unused->typed);
    unused = patterns_unused(&pick->again);
    if (unused)
        return FAIL(error, ROWTAP_BAD_USAGE,
                    "the pattern %s in copy_again matches no captured table\nCheck its spelling and letter case.",
                    unused->typed);

    table_choice *choice = pick->choice;
    if (choice->count > choice->kept_count)
        qsort(choice->tables + choice->kept_count, choice->count - choice->kept_count, sizeof *choice->tables, by_name);
    return ROWTAP_OK;
}

rowtap_status choice_make(driver_link link, const char *patterns, const char *copy_again, const rowtap_offset *offset,
                          table_choice *choice, rowtap_error **error)
{
    *choice = (table_choice){0};
    chooser pick = {.choice = choice};
    rowtap_status status = patterns_parse(patterns, &pick.wanted, error);
    if (status == ROWTAP_OK)
        status = patterns_parse(copy_again, &pick.again, error);
    if (status == ROWTAP_OK)
        status = choose(&pick, link, offset, error);
    patterns_free(&pick.wanted);
    patterns_free(&pick.again);
    byte_set_free(&pick.names);
    buffer_free(&pick.name);
    return status;
}
