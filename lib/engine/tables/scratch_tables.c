/* Scratch tables are recognized by name. That proves nothing, but a wrong guess here only ever hides more. */
#include "engine/tables/scratch_tables.h"

#include "base/error.h"
#include "core/offset/offset.h"
#include "core/row/schema.h"

/* The table that an online schema change works on, if this is one of the names that pt-online-schema-change and gh-ost
 * give their scratch tables: _t_new, __t_old, _t_gho, _t_del or _t_20260301100000_del. */
static bool find_original(const char *name, size_t underscores, rowtap_bytes *original)
{
    static const char *const endings[] = {"_new", "_old", "_gho", "_del"};
    enum {
        ENDING_SIZE = 4,
        STAMP_DIGITS = 14
    };
    size_t size = strlen(name);
    bool is_scratch = false;
    for (size_t i = 0; i < COUNT_OF(endings) && size > underscores + ENDING_SIZE; i++)
        is_scratch |= text_equal(name + size - ENDING_SIZE, endings[i]);
    if (!is_scratch)
        return false;
    *original = bytes_of(name + underscores, size - underscores - ENDING_SIZE);
    if (original->size <= STAMP_DIGITS + 1)
        return true;
    const char *stamp = original->data + original->size - STAMP_DIGITS;
    if (stamp[-1] == '_' && strspn(stamp, "0123456789") == STAMP_DIGITS)
        original->size -= STAMP_DIGITS + 1;
    return true;
}

bool scratch_table_is_for(const rowtap_table *table, const rowtap_table *original)
{
    rowtap_bytes name = {0};
    for (size_t underscores = 1;
         underscores <= strspn(table->local_name, "_") && find_original(table->local_name, underscores, &name);
         underscores++) {
        if (bytes_equal(name, bytes_of_text(original->local_name)))
            return text_equal(table->space, original->space);
    }
    return false;
}

static rowtap_status has_rules(rule_set *rules, const rowtap_offset *offset, const rowtap_table *table, bool *found,
                               rowtap_error **error)
{
    alias_set aliases = {0};
    for (size_t i = 0; offset && i < offset_table_count(offset); i++) {
        const rowtap_table_progress *stored = rowtap_offset_table(offset, i);
        if (stored->aliases && text_equal(stored->schema->table.space, table->space) &&
            text_equal(stored->schema->table.local_name, table->local_name))
            aliases_add_text(&aliases, stored->aliases);
    }
    *found = rules_note_table(rules, (ruled_table){table, &aliases});
    bool failed = aliases.failed;
    aliases_free(&aliases);
    return failed ? FAIL_NO_MEMORY(error) : ROWTAP_OK;
}

rowtap_status scratch_table_hides_data(rule_set *rules, const rowtap_offset *offset, const char *space,
                                       const char *local_name, bool *hides, rowtap_error **error)
{
    *hides = false;
    rowtap_bytes original = {0};
    for (size_t underscores = 1; rules->count && !*hides && underscores <= strspn(local_name, "_") &&
                                 find_original(local_name, underscores, &original);
         underscores++) {
        rowtap_table table = {.space = space, .local_name = memory_copy(original.data, original.size)};
        rowtap_status status =
            table.local_name ? has_rules(rules, offset, &table, hides, error) : FAIL_NO_MEMORY(error);
        memory_free(table.local_name);
        TRY(status);
    }
    return ROWTAP_OK;
}
