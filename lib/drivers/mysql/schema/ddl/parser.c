/* The parser's basic steps, such as reading a name or a number, and the grammar of CREATE TABLE with its options. */
#include "drivers/mysql/schema/ddl/parser.h"

#include "drivers/mysql/schema/ddl/partition_grammar.h"

void parser_release(ddl_parser *parser)
{
    for (size_t i = 0; i < parser->index_count; i++)
        memory_free(parser->indexes[i].index.name);
    memory_free(parser->indexes);
    model_free(parser->model);
}

bool parser_check(ddl_parser *parser, rowtap_status status)
{
    if (parser_ok(parser))
        parser->status = status;
    if (!parser_ok(parser))
        lexer_start(&parser->in, bytes_of("", 0));
    return parser_ok(parser);
}

bool parser_allocated(ddl_parser *parser, bool allocated)
{
    return parser_check(parser, allocated || !parser_ok(parser) ? ROWTAP_OK : FAIL_NO_MEMORY(parser->error)) &&
           allocated;
}

void parser_reject(ddl_parser *parser, const char *what)
{
    const char *table = parser->model->shown_name;
    if (parser_ok(parser) && parser->from_catalog)
        parser_check(parser,
                     FAIL_TABLE(parser->error, ROWTAP_BAD_SETUP, table,
                                "the definition of %s has %s\nLeave the table out of the capture.", table, what));
    else if (parser_ok(parser))
        parser_check(parser,
                     FAIL_COPY_AGAIN(parser->error, parser->model,
                                     "table %s was redefined by a statement that cannot be followed: it has %s", what));
}

void parser_reject_unlogged_change(ddl_parser *parser, const char *what)
{
    if (parser_ok(parser))
        parser_check(parser, FAIL_COPY_AGAIN(parser->error, parser->model,
                                             "table %s may have had its rows changed by %s", what));
}

void parser_expect(ddl_parser *parser, const char *words)
{
    if (!lexer_accept(&parser->in, words))
        parser_reject(parser, "unknown syntax");
}

identifier parser_name(ddl_parser *parser)
{
    identifier name;
    if (!lexer_take_name(&parser->in, &name))
        parser_reject(parser, "something else in place of a name");
    return name;
}

identifier parser_lower_name(ddl_parser *parser)
{
    identifier name = parser_name(parser);
    for (char *c = name.text; *c; c++)
        *c = (char)ascii_lower(*c);
    return name;
}

uint32_t parser_number(ddl_parser *parser)
{
    if (parser->in.kind != TOKEN_NUMBER)
        parser_reject(parser, "something else in place of a number");
    uint32_t number = catalog_number(parser->in.text);
    lexer_next(&parser->in);
    return number;
}

void parser_skip_qualifiers(ddl_parser *parser)
{
    lexer_accept(&parser->in, ".");
    for (lexer ahead = parser->in; lexer_at_name(&ahead); parser->in = ahead) {
        lexer_next(&ahead);
        if (!lexer_accept(&ahead, "."))
            return;
    }
}

bool parser_at_item_end(const ddl_parser *parser)
{
    return parser->in.kind == TOKEN_END ||
           lexer_at_any(&parser->in, ANY_OF(",", ")", "PARTITION BY", "REMOVE PARTITIONING"));
}

void parser_skip_item(ddl_parser *parser)
{
    while (!parser_at_item_end(parser))
        lexer_skip(&parser->in);
}

bool parser_accept_encoding(ddl_parser *parser, text_encoding *encoding)
{
    bool is_collation = lexer_accept(&parser->in, "COLLATE");
    if (!is_collation && !lexer_accept_any(&parser->in, ANY_OF("CHARACTER SET", "CHAR SET", "CHARSET")))
        return false;
    lexer_accept(&parser->in, "=");
    identifier name = parser_lower_name(parser);
    size_t size = strlen(name.text) + 1;
    if (size > COLLATION_NAME_SIZE)
        parser_reject(parser, "an unknown character set or collation");
    else
        memcpy(is_collation ? encoding->collation : encoding->charset, name.text, size);
    return true;
}

static void read_engine(ddl_parser *parser)
{
    lexer_accept(&parser->in, "=");
    identifier name = parser_lower_name(parser);
    const char *engine = text_equal(name.text, "heap") ? "memory" : name.text;
    parser_allocated(parser, memory_replace_text(&parser->model->engine, engine));
}

bool parser_accept_option(ddl_parser *parser)
{
    static const char *const with_one_value[] = {"ALGORITHM",
                                                 "AUTOEXTEND_SIZE",
                                                 "AUTO_INCREMENT",
                                                 "AVG_ROW_LENGTH",
                                                 "CHECKSUM",
                                                 "COMMENT",
                                                 "COMPRESSION",
                                                 "CONNECTION",
                                                 "DATA DIRECTORY",
                                                 "DELAY_KEY_WRITE",
                                                 "ENCRYPTED",
                                                 "ENCRYPTION",
                                                 "ENCRYPTION_KEY_ID",
                                                 "ENGINE_ATTRIBUTE",
                                                 "INDEX DIRECTORY",
                                                 "INSERT_METHOD",
                                                 "KEY_BLOCK_SIZE",
                                                 "LOCK",
                                                 "MAX_ROWS",
                                                 "MIN_ROWS",
                                                 "PACK_KEYS",
                                                 "PAGE_CHECKSUM",
                                                 "PAGE_COMPRESSED",
                                                 "PAGE_COMPRESSION_LEVEL",
                                                 "PASSWORD",
                                                 "ROW_FORMAT",
                                                 "SECONDARY_ENGINE",
                                                 "SECONDARY_ENGINE_ATTRIBUTE",
                                                 "START",
                                                 "STATS_AUTO_RECALC",
                                                 "STATS_PERSISTENT",
                                                 "STATS_SAMPLE_PAGES",
                                                 "STORAGE",
                                                 "TABLESPACE",
                                                 "TABLE_CHECKSUM",
                                                 "TRANSACTIONAL",
                                                 "UNION",
                                                 NULL};
    lexer *in = &parser->in;
    lexer_accept(in, "DEFAULT");
    if (parser_accept_encoding(parser, &parser->stated))
        return true;
    lexer after_word = *in;
    lexer_next(&after_word);
    if (lexer_accept_any(in, ANY_OF("ENGINE", "STORAGE ENGINE"))) {
        read_engine(parser);
    } else if (lexer_accept(in, "WITH SYSTEM VERSIONING")) {
        parser->model->versioned = true;
    } else if (lexer_accept_any(in, with_one_value)) {
        lexer_accept(in, "=");
        lexer_skip(in);
    } else if (parser->from_catalog && lexer_at_name(in) && lexer_accept(&after_word, "=")) {
        *in = after_word; /* an engine's own option */
        lexer_skip(in);
    } else {
        return false;
    }
    return true;
}

static void read_definitions(ddl_parser *parser)
{
    parser_expect(parser, "(");
    do {
        if (parser_accept_constraint(parser))
            continue;
        column_model column = {0};
        parser_read_column(parser, &column);
        if (parser_ok(parser))
            parser_allocated(parser, model_insert_column(parser->model, parser->model->column_count, &column));
        column_release(&column);
    } while (lexer_accept(&parser->in, ","));
    parser_expect(parser, ")");
}

void parser_create_table(ddl_parser *parser)
{
    read_definitions(parser);
    while (parser_accept_option(parser))
        lexer_accept(&parser->in, ",");
    if (parser->in.kind != TOKEN_END && !lexer_at(&parser->in, "PARTITION BY"))
        parser_reject(parser, "an unknown table option");
    if (parser->server->tracks_partitions)
        partition_grammar_read_scheme(parser->in, &parser->model->partitions);
    parser_allocated(parser, !parser->model->partitions.failed);
    parser_finish_columns(parser);
    parser_finish_indexes(parser, NULL);
}
