/* Parses, prints and updates the former names of a table and its columns. A set has one entry for each rename, so it is
 * a plain list. */
#include "core/selection/aliases.h"

#include "core/row/schema.h"
#include "core/selection/scanner.h"

static const char *const kind_words[] = {"table", "column", "suspect"};

void aliases_free(alias_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        memory_free(set->items[i].name);
        memory_free(set->items[i].former);
    }
    memory_free(set->items);
    *set = (alias_set){0};
}

static bool has_alias(const alias_set *set, alias_kind kind, const char *name, const char *former)
{
    for (size_t i = 0; i < set->count; i++) {
        const alias *one = &set->items[i];
        if (one->kind == kind && text_equal(one->name, name) && text_equal(one->former, former))
            return true;
    }
    return false;
}

bool aliases_include(const alias_set *set, const alias_set *part)
{
    bool includes = true;
    for (size_t i = 0; includes && i < part->count; i++)
        includes = has_alias(set, part->items[i].kind, part->items[i].name, part->items[i].former);
    return includes;
}

void aliases_add(alias_set *set, alias_kind kind, const char *name, const char *former)
{
    if (has_alias(set, kind, name, former))
        return;
    alias added = {kind, memory_copy_text(name), memory_copy_text(former)};
    set->failed |= !added.name || !added.former || !ARRAY_RESERVE(set->items, set->capacity, set->count + 1);
    if (!set->failed) {
        set->items[set->count++] = added;
        return;
    }
    memory_free(added.name);
    memory_free(added.former);
}

static void read_alias(alias_set *set, scanner *in)
{
    alias_kind kind = ALIAS_TABLE;
    while (kind < ALIAS_SUSPECT && !text_equal(in->text.data, kind_words[kind]))
        kind++;
    scanner_advance(in);
    char *name = in->kind == WORD_QUOTED && !in->text.failed ? memory_copy_text(in->text.data) : NULL;
    scanner_advance(in);
    set->failed |= !name || in->kind != WORD_QUOTED || in->text.failed;
    if (!set->failed)
        aliases_add(set, kind, name, in->text.data);
    memory_free(name);
    scanner_advance(in);
}

void aliases_add_text(alias_set *set, const char *text)
{
    if (!text)
        return;
    scanner in;
    scanner_open(&in, text);
    while (in.kind != WORD_END && !set->failed)
        read_alias(set, &in);
    set->failed |= in.text.failed;
    scanner_close(&in);
}

void aliases_add_all(alias_set *set, const alias_set *from)
{
    for (size_t i = 0; i < from->count; i++)
        aliases_add(set, from->items[i].kind, from->items[i].name, from->items[i].former);
    set->failed |= from->failed;
}

/* A key goes with its data, so a key column that is in the key under the same name has not been swapped. Suspecting it
 * could only make the table unfit. */
void aliases_add_swaps(alias_set *set, const rowtap_schema *before, const rowtap_schema *after)
{
    for (size_t i = 0, next = 0, same = 0, unused = 0; i < after->table.column_count; i++) {
        const rowtap_column *column = &after->columns[i];
        if (!rowtap_schema_find_column(before, column->name, &same))
            continue;
        while (next < before->table.column_count &&
               !rowtap_schema_find_column(after, before->columns[next].name, &unused))
            next++;
        if (next == before->table.column_count)
            return;
        size_t was = next++;
        if (was != same && before->columns[was].type == column->type &&
            !(schema_is_key_column(before, same) && schema_is_key_column(after, i)))
            aliases_add(set, ALIAS_SUSPECT, column->name, before->columns[was].name);
    }
}

void aliases_add_column(alias_set *set, const alias_set *from, const char *was, const char *is)
{
    for (size_t i = 0; i < from->count; i++) {
        const alias *one = &from->items[i];
        if (one->kind != ALIAS_TABLE && text_equal(one->name, was))
            aliases_add(set, one->kind, is, one->former);
    }
    if (!text_equal(was, is))
        aliases_add(set, ALIAS_COLUMN, is, was);
    set->failed |= from->failed;
}

bool aliases_print(const alias_set *set, const char **slot)
{
    buffer text = {0};
    for (size_t i = 0; i < set->count; i++) {
        buffer_printf(&text, "%s%s ", i ? " " : "", kind_words[set->items[i].kind]);
        buffer_append_quoted(&text, bytes_of_text(set->items[i].name), '"');
        buffer_append_byte(&text, ' ');
        buffer_append_quoted(&text, bytes_of_text(set->items[i].former), '"');
    }
    bool printed =
        !set->failed && (!set->count || buffer_text(&text)) && memory_replace_text(slot, set->count ? text.data : NULL);
    buffer_free(&text);
    return printed;
}

bool aliases_follow(const char **slot, const rowtap_schema *schema)
{
    alias_set before = {0};
    alias_set after = {0};
    aliases_add_text(&before, *slot);
    for (size_t i = 0; i < before.count; i++) {
        if (before.items[i].kind == ALIAS_TABLE)
            aliases_add(&after, ALIAS_TABLE, before.items[i].name, before.items[i].former);
    }
    for (size_t i = 0; i < schema->table.column_count; i++) {
        const rowtap_column *column = &schema->columns[i];
        if (!column->fill)
            aliases_add_column(&after, &before, column->previous_name ? column->previous_name : column->name,
                               column->name);
    }
    bool followed = !before.failed && aliases_print(&after, slot);
    aliases_free(&before);
    aliases_free(&after);
    return followed;
}

bool aliases_follow_name(const char **slot, const rowtap_table *was, const rowtap_table *is)
{
    if (text_equal(was->name, is->name))
        return true;
    alias_set set = {0};
    aliases_add_text(&set, *slot);
    aliases_add(&set, ALIAS_TABLE, was->space, was->local_name);
    bool followed = aliases_print(&set, slot);
    aliases_free(&set);
    return followed;
}

const char *aliases_first_name(const alias_set *set, const char *column)
{
    for (size_t i = 0; i < set->count; i++) {
        if (set->items[i].kind == ALIAS_COLUMN && text_equal(set->items[i].name, column))
            return set->items[i].former;
    }
    return column;
}

bool aliases_had_name(const alias_set *set, const char *column, const char *name)
{
    for (size_t i = 0; i < set->count; i++) {
        const alias *one = &set->items[i];
        if (one->kind != ALIAS_TABLE && text_equal(one->name, column) && text_equal(one->former, name))
            return true;
    }
    return text_equal(column, name);
}
