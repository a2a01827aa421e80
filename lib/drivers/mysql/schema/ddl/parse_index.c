/* Parses indexes and constraints. Only a unique index can be the key, but the others are tracked too, because they take
 * names that the server would otherwise give to a unique one. */
#include "drivers/mysql/schema/ddl/parser.h"

#include <stdio.h>

enum {
    INNODB_MAX_KEY_BYTES = 3072,
    ARIA_MAX_KEY_BYTES = 2300,
    MYISAM_MAX_KEY_BYTES = 1000,
    GENERATED_NAME_STEM_BYTES = 61,
};

void parser_add_index(ddl_parser *parser, parsed_index *index)
{
    if (index->index.primary)
        parser_allocated(parser, memory_replace_text(&index->index.name, "PRIMARY"));
    if (parser_allocated(parser, ARRAY_RESERVE(parser->indexes, parser->index_capacity, parser->index_count + 1)))
        parser->indexes[parser->index_count++] = *index;
    else
        memory_free(index->index.name);
}

static bool accept_method(lexer *in, parsed_index *index)
{
    if (!lexer_accept_any(in, ANY_OF("USING", "TYPE")))
        return false;
    index->asks_for_hash = lexer_at(in, "HASH");
    lexer_next(in);
    return true;
}

void parser_read_index_head(ddl_parser *parser, parsed_index *index)
{
    lexer *in = &parser->in;
    index->if_absent = lexer_accept(in, "IF NOT EXISTS");
    if (lexer_at_name(in) && !lexer_at_any(in, ANY_OF("USING", "ON"))) {
        identifier name = parser_name(parser);
        if (name.text[0] && !(index->index.implied && index->index.name))
            parser_allocated(parser, memory_replace_text(&index->index.name, name.text));
    }
    accept_method(in, index);
}

void parser_read_index_tail(ddl_parser *parser, parsed_index *index)
{
    index->parts = parser->in;
    if (!lexer_at(&parser->in, "("))
        parser_reject(parser, "an index with no columns");
    lexer_skip(&parser->in);
    if (lexer_accept(&parser->in, "REFERENCES"))
        parser_skip_reference(parser);
    while (!parser_at_item_end(parser)) {
        if (!accept_method(&parser->in, index))
            lexer_skip(&parser->in);
    }
    parser_add_index(parser, index);
}

void parser_skip_reference(ddl_parser *parser)
{
    lexer *in = &parser->in;
    do
        lexer_next(in);
    while (lexer_accept(in, "."));
    if (lexer_at(in, "("))
        lexer_skip(in);
    if (lexer_accept(in, "MATCH"))
        lexer_next(in);
    while (lexer_accept_any(in, ANY_OF("ON DELETE", "ON UPDATE")))
        lexer_accept_any(in, ANY_OF("CASCADE", "SET NULL", "RESTRICT", "NO ACTION", "SET DEFAULT"));
}

/* VECTOR is not reserved, so it may also start a column. */
static bool accept_index_kind(lexer *in, index_model *index)
{
    index->primary = lexer_accept(in, "PRIMARY KEY");
    index->unique = index->primary || lexer_accept(in, "UNIQUE");
    index->implied = lexer_accept(in, "FOREIGN KEY");
    index->unordered = lexer_accept_any(in, ANY_OF("FULLTEXT", "SPATIAL", "VECTOR INDEX", "VECTOR KEY"));
    return lexer_accept_any(in, ANY_OF("INDEX", "KEY")) || index->unique || index->implied || index->unordered;
}

bool parser_accept_constraint(ddl_parser *parser)
{
    lexer *in = &parser->in;
    parsed_index index = {0};
    identifier name = {""};
    bool is_named = lexer_accept(in, "CONSTRAINT");
    if (is_named)
        lexer_accept(in, "IF NOT EXISTS");
    if (is_named && !lexer_at_any(in, ANY_OF("PRIMARY", "UNIQUE", "FOREIGN", "CHECK")))
        name = parser_name(parser);
    if (lexer_accept(in, "CHECK")) {
        parser_skip_item(parser);
        return true;
    }
    index.is_period = lexer_accept_any(in, ANY_OF("PERIOD FOR", "PERIOD IF NOT EXISTS FOR"));
    if (!index.is_period && !accept_index_kind(in, &index.index))
        return false;
    if (name.text[0])
        parser_allocated(parser, memory_replace_text(&index.index.name, name.text));
    parser_read_index_head(parser, &index);
    parser_read_index_tail(parser, &index);
    return true;
}

/* An expression, or a period WITHOUT OVERLAPS, gives no part. Neither does the end of a version, which the server adds
 * to unique keys, and which all current rows share. */
static void read_part(ddl_parser *parser, index_model *index, bool in_list)
{
    lexer *in = &parser->in;
    identifier name = lexer_at(in, "(") ? (identifier){""} : parser_name(parser);
    if (!name.text[0] || (in_list && lexer_accept(in, "WITHOUT OVERLAPS"))) {
        index->unordered = true;
        parser_skip_item(parser);
        return;
    }
    index_part part = {.column = (uint32_t)model_find_column(parser->model, name.text)};
    if (in_list && lexer_accept(in, "(")) {
        part.prefix = parser_number(parser);
        parser_expect(parser, ")");
    }
    part.descending = in_list && !lexer_accept(in, "ASC") && lexer_accept(in, "DESC");
    if (part.column == parser->model->column_count || index->part_count == MODEL_MAX_INDEX_PARTS)
        parser_reject(parser, "an index on an unknown column");
    else if (!parser->model->columns[part.column].ends_version)
        index->parts[index->part_count++] = part;
}

static void read_parts(ddl_parser *parser, parsed_index *index)
{
    parser->in = index->parts;
    bool in_list = lexer_accept(&parser->in, "(");
    do
        read_part(parser, &index->index, in_list);
    while (in_list && lexer_accept(&parser->in, ","));
}

static bool index_serves(const index_model *index, const index_model *implied)
{
    if (index == implied || index->unordered || index->part_count < implied->part_count)
        return false;
    for (size_t i = 0; i < implied->part_count; i++) {
        if (index->parts[i].column != implied->parts[i].column || index->parts[i].prefix)
            return false;
    }
    return true;
}

static void drop_needless_implied(table_model *model)
{
    for (size_t i = 0; i < model->index_count;) {
        bool needless = false;
        for (size_t other = 0; other < model->index_count && model->indexes[i].implied; other++)
            needless = needless || index_serves(&model->indexes[other], &model->indexes[i]);
        if (needless)
            model_remove_index(model, i);
        else
            i++;
    }
}

static const char *name_stem(const table_model *model, const index_model *index)
{
    return index->part_count ? model->columns[index->parts[0].column].name : "functional_index";
}

static void generate_name(ddl_parser *parser, index_model *index)
{
    const table_model *model = parser->model;
    const char *base_name = name_stem(model, index);
    char name[NAME_SIZE];
    (void)snprintf(name, sizeof name, "%s", base_name);
    for (unsigned n = 2; model_names_match(name, "PRIMARY") || model_find_index(model, name) < model->index_count; n++)
        (void)snprintf(name, sizeof name, "%.*s_%u", GENERATED_NAME_STEM_BYTES, base_name, n);
    parser_allocated(parser, memory_replace_text(&index->name, name));
}

static void require_values(table_model *model, const index_model *index)
{
    for (size_t i = 0; i < index->part_count; i++)
        model->columns[index->parts[i].column].nullable = false;
}

/* MariaDB keeps a unique index that is too long for its engine as a hash in a hidden column. */
static bool needs_hash(const ddl_parser *parser, const index_model *index)
{
    const table_model *model = parser->model;
    uint64_t size = 0;
    for (size_t i = 0; i < index->part_count; i++) {
        const column_model *column = &model->columns[index->parts[i].column];
        uint64_t whole = column_is_large_text(column) || column->kind >= COLUMN_GEOMETRY ? UINT32_MAX : column->length;
        if (column_is_string(column) || column->kind > COLUMN_POINT || column->kind == COLUMN_GEOMETRY)
            size += (index->parts[i].prefix ? index->parts[i].prefix : whole) *
                    collation_cache_character_bytes(parser->server, column);
    }
    return size > (text_equal(model->engine, "myisam") ? MYISAM_MAX_KEY_BYTES
                   : text_equal(model->engine, "aria") ? ARIA_MAX_KEY_BYTES
                                                       : INNODB_MAX_KEY_BYTES);
}

static void settle_index(const ddl_parser *parser, index_model *index)
{
    for (size_t i = 0; i < index->part_count; i++) {
        const column_model *column = &parser->model->columns[index->parts[i].column];
        bool is_whole = column_is_string(column) ? column->length && index->parts[i].prefix >= column->length
                                                 : column->kind < COLUMN_GEOMETRY || column->kind == COLUMN_POINT;
        if (is_whole || !index->unique)
            index->parts[i].prefix = 0;
    }
    if (index->primary)
        require_values(parser->model, index);
    else if (index->unique && parser->server->mariadb && !parser->from_catalog && needs_hash(parser, index))
        index->hashed = true;
    for (size_t i = 0; i < index->part_count && index->hashed; i++)
        index->parts[i].descending = false;
}

static const char *given_name(const table_model *model, const index_model *index)
{
    return index->name ? index->name : name_stem(model, index);
}

/* IF NOT EXISTS looks at the indexes from before the statement, also those that it drops or renames, and at those of
 * the same kind that it has added so far. The latter start at `first_added`. */
static bool exists(const table_model *before, const table_model *model, size_t first_added, const index_model *index)
{
    const char *name = given_name(model, index);
    bool found = before && model_find_index(before, name) < before->index_count;
    for (size_t i = first_added; !found && i < model->index_count; i++)
        found =
            model->indexes[i].unique == index->unique && model_names_match(given_name(model, &model->indexes[i]), name);
    return found;
}

static void add_parsed(ddl_parser *parser, const table_model *before, size_t first_added, parsed_index *parsed)
{
    table_model *model = parser->model;
    index_model *index = &parsed->index;
    read_parts(parser, parsed);
    if (parsed->is_period)
        require_values(model, index);
    if (parsed->is_period || (parsed->if_absent && exists(before, model, first_added, index)))
        return;
    index->hashed = parsed->asks_for_hash && index->unique && !index->primary && parser->server->mariadb &&
                    !text_equal(model->engine, "memory");
    if (model->index_count == MODEL_MAX_INDEXES)
        parser_reject(parser, "too many indexes");
    else if (parser_ok(parser))
        parser_allocated(parser, model_append_index(model, index));
}

static unsigned index_rank(const table_model *model, const index_model *index)
{
    bool has_prefix = false;
    for (size_t i = 0; i < index->part_count; i++)
        has_prefix = has_prefix || index->parts[i].prefix;
    if (!index->unique || index->hashed)
        return index->unique ? 5 : 6;
    return index->primary ? 0 : 1U + (index_is_nullable(model, index) ? 2U : 0U) + (has_prefix ? 1U : 0U);
}

/* The server keeps the order of equals. */
static void sort_indexes(table_model *model, const unsigned *ranks)
{
    unsigned sorted_ranks[MODEL_MAX_INDEXES];
    for (size_t sorted = 0; sorted < model->index_count; sorted++) {
        index_model index = model->indexes[sorted];
        size_t position = sorted;
        for (; position && sorted_ranks[position - 1] > ranks[sorted]; position--) {
            model->indexes[position] = model->indexes[position - 1];
            sorted_ranks[position] = sorted_ranks[position - 1];
        }
        model->indexes[position] = index;
        sorted_ranks[position] = ranks[sorted];
    }
}

/* Each is ranked in its turn, so one that precedes a new primary key counts as nullable for one more statement. */
static void settle_indexes(ddl_parser *parser, bool sorts)
{
    table_model *model = parser->model;
    unsigned ranks[MODEL_MAX_INDEXES] = {0};
    for (size_t i = 0; i < model->index_count; i++) {
        if (!model->indexes[i].name)
            generate_name(parser, &model->indexes[i]);
        settle_index(parser, &model->indexes[i]);
        ranks[i] = index_rank(model, &model->indexes[i]);
    }
    if (sorts && !parser->from_catalog)
        sort_indexes(model, ranks);
}

/* MySQL sorts the indexes after every statement. MariaDB does so only for a new index or another clustering key. */
void parser_finish_indexes(ddl_parser *parser, const table_model *before)
{
    table_model *model = parser->model;
    size_t old_count = model->index_count;
    for (size_t i = 0; i < model->index_count; i++)
        model->indexes[i].hashed = false; /* each ALTER forgets that a hash was asked for */
    for (size_t i = 0; i < parser->index_count && parser_ok(parser); i++)
        add_parsed(parser, before, old_count, &parser->indexes[i]);
    if (!parser_ok(parser))
        return;
    bool sorts = !parser->server->mariadb || model->index_count > old_count || parser->breaks_clustering_key;
    drop_needless_implied(model);
    settle_indexes(parser, sorts);
}
