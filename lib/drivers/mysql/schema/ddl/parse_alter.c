/* Parses ALTER TABLE, CREATE INDEX and DROP INDEX. As in the server, the clauses of one statement name columns and
 * indexes as they were before it, but FIRST, AFTER and new indexes name columns as they are after it. */
#include "drivers/mysql/schema/ddl/parser.h"

/* A column that is added or moved. That happens once every other clause is read, in the order of the statement. */
typedef struct placement {
    column_model added; /* has no name for a move */
    size_t moved;       /* the origin of the column that moves */
    bool first;
    identifier after; /* empty for the end */
} placement;

typedef struct alteration {
    ddl_parser *parser;
    const table_model *before;
    placement *placements;
    size_t placement_count;
    size_t placement_capacity;
    bool dropped_indexes[MODEL_MAX_INDEXES];
} alteration;

static size_t find_origin(const table_model *model, size_t origin)
{
    size_t position = 0;
    while (position < model->column_count && model->columns[position].ddl.origin != origin)
        position++;
    return position;
}

/* NULL if there was no such column, or if it has been dropped. */
static column_model *find_old_column(const alteration *change, const char *name)
{
    table_model *model = change->parser->model;
    size_t position = find_origin(model, model_find_column(change->before, name) + 1);
    return position < model->column_count ? &model->columns[position] : NULL;
}

static column_model *find_added_column(const alteration *change, const char *name)
{
    for (size_t i = 0; i < change->placement_count; i++) {
        column_model *column = &change->placements[i].added;
        if (column->name && model_names_match(column->name, name))
            return column;
    }
    return NULL;
}

static column_model *read_old_column(alteration *change)
{
    bool optional = lexer_accept(&change->parser->in, "IF EXISTS");
    parser_skip_qualifiers(change->parser);
    identifier name = parser_name(change->parser);
    column_model *column = find_old_column(change, name.text);
    if (!column && !optional)
        parser_reject(change->parser, "a column that the table is not known to have");
    return column;
}

static bool read_position(ddl_parser *parser, placement *clause)
{
    clause->first = lexer_accept(&parser->in, "FIRST");
    if (lexer_accept(&parser->in, "AFTER"))
        clause->after = parser_name(parser);
    return clause->first || clause->after.text[0];
}

static void keep_placement(alteration *change, placement *clause)
{
    if (parser_allocated(change->parser,
                         ARRAY_RESERVE(change->placements, change->placement_capacity, change->placement_count + 1)))
        change->placements[change->placement_count++] = *clause;
    else
        column_release(&clause->added);
}

static void add_column(alteration *change, bool if_absent)
{
    ddl_parser *parser = change->parser;
    size_t first_own_index = parser->index_count;
    placement clause = {0};
    parser_read_column(parser, &clause.added);
    read_position(parser, &clause);
    const char *name = clause.added.name;
    for (size_t i = first_own_index; i < parser->index_count; i++)
        parser->indexes[i].if_absent = if_absent;
    if (name && if_absent &&
        (model_find_column(change->before, name) < change->before->column_count ||
         model_find_column(parser->model, name) < parser->model->column_count || find_added_column(change, name)))
        column_release(&clause.added);
    else
        keep_placement(change, &clause);
}

static void read_add(alteration *change)
{
    ddl_parser *parser = change->parser;
    lexer *in = &parser->in;
    if (lexer_accept(in, "SYSTEM VERSIONING")) {
        parser->model->versioned = true;
        return;
    }
    if (!lexer_accept(in, "COLUMN") && parser_accept_constraint(parser))
        return;
    bool if_absent = lexer_accept(in, "IF NOT EXISTS");
    bool in_list = lexer_accept(in, "(");
    do {
        if (!in_list || !parser_accept_constraint(parser))
            add_column(change, if_absent);
    } while (in_list && lexer_accept(in, ","));
    if (in_list)
        parser_expect(parser, ")");
}

static void read_change(alteration *change, bool has_new_name)
{
    ddl_parser *parser = change->parser;
    lexer_accept(&parser->in, "COLUMN");
    lexer definition = parser->in;
    column_model *column = read_old_column(change);
    if (!column) {
        parser_skip_item(parser);
        return;
    }
    if (!has_new_name) {
        parser->in = definition;
        lexer_accept(&parser->in, "IF EXISTS");
    }
    placement clause = {.moved = column->ddl.origin};
    column_release(column);
    parser_read_column(parser, column);
    column->ddl.origin = clause.moved;
    if (read_position(parser, &clause))
        keep_placement(change, &clause);
}

/* A name that is not known means that one was guessed wrongly, which matters only if the key might be among them. */
static size_t find_old_index(const alteration *change, const char *name, bool optional)
{
    const table_model *before = change->before;
    const index_model *key = model_key(before);
    size_t position = model_find_index(before, name);
    if (position == before->index_count && !optional && key && !key->primary)
        parser_reject(change->parser, "an index that the table is not known to have");
    return position;
}

static void drop_index(alteration *change, const char *name, bool optional, bool only_unique)
{
    size_t position = find_old_index(change, name, optional);
    if (position < change->before->index_count && (!only_unique || change->before->indexes[position].unique))
        change->dropped_indexes[position] = true;
}

static void read_dropped_index(alteration *change, bool is_constraint)
{
    bool optional = lexer_accept(&change->parser->in, "IF EXISTS");
    identifier name = parser_name(change->parser);
    drop_index(change, name.text, optional || is_constraint, is_constraint);
}

static void read_drop(alteration *change)
{
    ddl_parser *parser = change->parser;
    lexer *in = &parser->in;
    if (lexer_accept(in, "PRIMARY KEY")) {
        drop_index(change, "PRIMARY", false, false);
    } else if (lexer_accept_any(in, ANY_OF("INDEX", "KEY"))) {
        read_dropped_index(change, false);
    } else if (lexer_accept(in, "CONSTRAINT")) {
        read_dropped_index(change, true);
    } else if (lexer_accept(in, "SYSTEM VERSIONING")) {
        parser->model->versioned = false;
    } else if (lexer_accept_any(in, ANY_OF("FOREIGN KEY", "CHECK", "PERIOD FOR", "PERIOD IF EXISTS FOR"))) {
        parser_skip_item(parser);
    } else {
        lexer_accept(in, "COLUMN");
        column_model *column = read_old_column(change);
        lexer_accept_any(in, ANY_OF("RESTRICT", "CASCADE"));
        if (column && column->generated && parser->model->versioned && !column->stored && !column->nullable)
            parser_reject_unlogged_change(parser, "a change of system versioning");
        if (column) {
            column_model taken = model_take_column(parser->model, (size_t)(column - parser->model->columns));
            column_release(&taken);
        }
    }
}

static void read_new_name(ddl_parser *parser, const char **slot)
{
    parser_expect(parser, "TO");
    identifier name = parser_name(parser);
    if (slot)
        parser_allocated(parser, memory_replace_text(slot, name.text));
}

static void read_rename(alteration *change)
{
    ddl_parser *parser = change->parser;
    if (lexer_accept(&parser->in, "COLUMN")) {
        column_model *column = read_old_column(change);
        read_new_name(parser, column ? &column->name : NULL);
    } else if (lexer_accept_any(&parser->in, ANY_OF("INDEX", "KEY"))) {
        bool optional = lexer_accept(&parser->in, "IF EXISTS");
        identifier name = parser_name(parser);
        size_t position = find_old_index(change, name.text, optional);
        read_new_name(parser, position < parser->model->index_count ? &parser->model->indexes[position].name : NULL);
    } else { /* to the name that it has already */
        parser_skip_item(parser);
    }
}

/* A default matters only to a column that the same statement adds. */
static void read_alter(alteration *change)
{
    ddl_parser *parser = change->parser;
    if (!lexer_at_any(&parser->in, ANY_OF("INDEX", "KEY", "CHECK", "CONSTRAINT"))) {
        lexer_accept(&parser->in, "COLUMN");
        lexer_accept(&parser->in, "IF EXISTS");
        parser_skip_qualifiers(parser);
        identifier name = parser_name(parser);
        column_model *added = find_added_column(change, name.text);
        if (added && lexer_accept(&parser->in, "SET DEFAULT"))
            parser_read_default(parser, &added->ddl);
        else if (added && lexer_accept(&parser->in, "DROP DEFAULT"))
            added->ddl.default_kind = LITERAL_UNKNOWN;
    }
    parser_skip_item(parser);
}

/* These clauses put each row into the partition that it belongs to, and fail if it has none; or they leave the rows
 * alone. Only REORGANIZE drops such a row instead, so it is safe just for ranges, which may not shrink. */
static bool keeps_every_row(const lexer *in)
{
    if (lexer_at(in, "REORGANIZE PARTITION"))
        return lexer_finds_any(*in, ANY_OF("VALUES LESS"));
    return lexer_at_any(in, ANY_OF("PARTITION BY", "REMOVE PARTITIONING", "ADD PARTITION", "COALESCE PARTITION",
                                   "REBUILD PARTITION", "ANALYZE PARTITION", "CHECK PARTITION", "OPTIMIZE PARTITION"));
}

/* An engine that the partitions name becomes the table's. */
static bool names_another_engine(lexer in, const char *engine)
{
    for (; in.kind != TOKEN_END; lexer_next(&in)) {
        identifier name;
        lexer ahead = in;
        if (lexer_accept_any(&ahead, ANY_OF("ENGINE =", "ENGINE")) && lexer_take_name(&ahead, &name) &&
            !model_names_match(name.text, engine))
            return true;
    }
    return false;
}

/* Each of these runs to the end of the statement. */
static bool accept_partition_clause(ddl_parser *parser)
{
    lexer *in = &parser->in;
    lexer after_verb = *in;
    lexer_next(&after_verb);
    bool is_safe = parser_follow_partitions(parser) || keeps_every_row(in);
    if (lexer_at(in, "TRUNCATE PARTITION ALL"))
        parser->truncates = true;
    else if (lexer_at_any(in, ANY_OF("DISCARD", "IMPORT")))
        parser_reject_unlogged_change(parser, "a change of tablespace");
    else if (!is_safe && !lexer_at(in, "CONVERT TABLE") &&
             (!lexer_at(&after_verb, "PARTITION") || lexer_at(&after_verb, "PARTITION BY")))
        return false;
    else if (!is_safe || names_another_engine(*in, parser->model->engine))
        parser_reject_unlogged_change(parser, "a change of partitions");
    lexer_start(in, bytes_of("", 0));
    return true;
}

/* Later columns of an ORDER BY look like clauses, but no clause is a lone name. */
static void skip_order(ddl_parser *parser)
{
    for (;;) {
        parser_skip_item(parser);
        lexer ahead = parser->in;
        if (!lexer_accept(&ahead, ","))
            return;
        lexer_next(&ahead);
        if (ahead.kind != TOKEN_END && !lexer_at_any(&ahead, ANY_OF(",", "ASC", "DESC")))
            return;
        parser->in = ahead;
    }
}

static void read_clause(alteration *change)
{
    ddl_parser *parser = change->parser;
    lexer *in = &parser->in;
    if (accept_partition_clause(parser))
        return;
    if (lexer_accept(in, "ADD"))
        read_add(change);
    else if (lexer_accept(in, "CHANGE"))
        read_change(change, true);
    else if (lexer_accept(in, "MODIFY"))
        read_change(change, false);
    else if (lexer_accept(in, "DROP"))
        read_drop(change);
    else if (lexer_accept(in, "RENAME"))
        read_rename(change);
    else if (lexer_accept(in, "ALTER"))
        read_alter(change);
    else if (lexer_accept(in, "CONVERT TO") && parser_accept_encoding(parser, &parser->converted))
        parser_accept_encoding(parser, &parser->converted);
    else if (lexer_accept(in, "ORDER BY"))
        skip_order(parser);
    else if (!lexer_accept_any(in, ANY_OF("FORCE", "ENABLE KEYS", "DISABLE KEYS", "WITH VALIDATION",
                                          "WITHOUT VALIDATION", "SECONDARY_LOAD", "SECONDARY_UNLOAD")) &&
             !parser_accept_option(parser))
        parser_reject(parser, "an unknown clause");
}

static void position_column(ddl_parser *parser, placement *clause)
{
    table_model *model = parser->model;
    if (!clause->added.name) {
        size_t from = find_origin(model, clause->moved);
        if (from == model->column_count) {
            parser_reject(parser, "a column that is both moved and dropped");
            return;
        }
        clause->added = model_take_column(model, from);
    }
    size_t to = clause->after.text[0] ? model_find_column(model, clause->after.text) + 1 : model->column_count;
    if (to > model->column_count)
        parser_reject(parser, "a column that the table is not known to have");
    else
        parser_allocated(parser, model_insert_column(model, clause->first ? 0 : to, &clause->added));
}

/* A part goes to the first column that either is its own, or is new and has the name that its own had. */
static size_t find_successor(const alteration *change, uint32_t old_position)
{
    const table_model *model = change->parser->model;
    const char *old_name = change->before->columns[old_position].name;
    for (size_t i = 0; i < model->column_count; i++) {
        const column_model *column = &model->columns[i];
        if (column->ddl.origin ? column->ddl.origin == old_position + 1 : model_names_match(column->name, old_name))
            return i;
    }
    return model->column_count;
}

/* The primary key, or the unique index that the engine takes for it. */
static bool is_clustering_key(const table_model *model, size_t position)
{
    const index_model *index = &model->indexes[position];
    bool is_whole = !index->hashed && !index->unordered;
    for (size_t i = 0; i < index->part_count; i++)
        is_whole &= !index->parts[i].prefix;
    return position == 0 && (index->primary || (index->unique && is_whole && !index_is_nullable(model, index)));
}

/* A part keeps its length when it goes to a new column, and that of a POINT also when its type changes. For a longer
 * string, that length is then a prefix. */
static void follow_columns(const alteration *change, index_model *index)
{
    const table_model *model = change->parser->model;
    uint32_t kept = 0;
    for (size_t i = 0; i < index->part_count; i++) {
        index_part part = index->parts[i];
        const column_model *was = &change->before->columns[part.column];
        part.column = (uint32_t)find_successor(change, part.column);
        if (part.column == model->column_count)
            continue;
        const column_model *is = &model->columns[part.column];
        if (!part.prefix && column_is_string(is) && (!is->ddl.origin || was->kind == COLUMN_POINT))
            part.prefix = column_key_length(was);
        index->parts[kept++] = part;
    }
    index->part_count = kept;
}

static void finish(alteration *change)
{
    ddl_parser *parser = change->parser;
    for (size_t i = 0; i < change->placement_count; i++) {
        if (parser_ok(parser))
            position_column(parser, &change->placements[i]);
        column_release(&change->placements[i].added);
    }
    memory_free(change->placements);
    if (!parser_ok(parser))
        return;

    for (size_t i = parser->model->index_count; i-- > 0;) {
        index_model *index = &parser->model->indexes[i];
        uint32_t had_parts = index->part_count;
        follow_columns(change, index);
        if (!change->dropped_indexes[i] && is_clustering_key(change->before, i))
            parser->breaks_clustering_key =
                index->part_count < had_parts || (!index->primary && index_is_nullable(parser->model, index));
        if (change->dropped_indexes[i] || (had_parts && !index->part_count && !(index->unordered && index->unique)))
            model_remove_index(parser->model, i);
    }
    parser_finish_columns(parser);
    parser_finish_indexes(parser, change->before);
    parser_finish_partitions(parser, change->before);
}

void parser_alter_table(ddl_parser *parser, const table_model *before)
{
    alteration change = {.parser = parser, .before = before};
    parser->skips_validation = lexer_finds_any(parser->in, ANY_OF("WITHOUT VALIDATION"));
    while (parser->in.kind != TOKEN_END) {
        read_clause(&change);
        lexer_accept(&parser->in, ",");
    }
    finish(&change);
}

void parser_create_index(ddl_parser *parser, const table_model *before, index_model kind, bool replaces)
{
    alteration change = {.parser = parser, .before = before};
    parsed_index index = {.index = kind};
    parser_read_index_head(parser, &index);
    if (replaces && index.index.name)
        drop_index(&change, index.index.name, true, false);
    while (parser->in.kind != TOKEN_END && !lexer_at(&parser->in, "("))
        lexer_next(&parser->in);
    parser_read_index_tail(parser, &index);
    finish(&change);
}

void parser_drop_index(ddl_parser *parser, const table_model *before)
{
    alteration change = {.parser = parser, .before = before};
    read_dropped_index(&change, false);
    finish(&change);
}
