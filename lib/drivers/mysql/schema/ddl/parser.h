/* The parser that reads CREATE TABLE and ALTER TABLE into a table model. It keeps the first error and then sees no more
 * tokens, so the grammar needs no check at each step. The server has accepted the statement: the grammar must get its
 * meaning right, but need not reject what is wrong. */
#ifndef ROWTAP_DRIVERS_MYSQL_SCHEMA_DDL_PARSER_H
#define ROWTAP_DRIVERS_MYSQL_SCHEMA_DDL_PARSER_H

#include "drivers/mysql/schema/collation_cache.h"
#include "drivers/mysql/schema/ddl/ddl.h"
#include "drivers/mysql/schema/ddl/lexer.h"
#include "drivers/mysql/schema/model_edit.h"

/* An index may name columns that come later, so its parts are read last, from a saved copy of the lexer. */
typedef struct parsed_index {
    index_model index;
    lexer parts; /* at a list in parentheses, or at the name of one column */
    bool if_absent;
    bool asks_for_hash;
    bool is_period; /* no index, but MariaDB's PERIOD FOR, which makes its columns NOT NULL */
} parsed_index;

typedef struct ddl_parser {
    catalog *server;
    const ddl_event *event;
    bool from_catalog;
    bool transcoded; /* the text is not the bytes that the client sent */
    lexer in;

    table_model *model;
    parsed_index *indexes;
    size_t index_count;
    size_t index_capacity;
    text_encoding stated;    /* by the table's options */
    text_encoding converted; /* by CONVERT TO */
    set_list *sets;          /* for what an ALTER does to rows; NULL if that may not be described */
    bool truncates;
    bool skips_validation;      /* the statement has WITHOUT VALIDATION */
    bool stores_no_rows;        /* it only adds, removes or swaps whole partitions */
    bool gains_strays;          /* it brings in rows that may lie outside their partition's bounds */
    bool breaks_clustering_key; /* a column of it is dropped, or may now be NULL */
    bool uses_database_default; /* its character set, as it is now */

    rowtap_status status;
    rowtap_error **error;
} ddl_parser;

/* Frees the model too, unless it was taken. */
void parser_release(ddl_parser *parser);

static inline bool parser_ok(const ddl_parser *parser)
{
    return parser->status == ROWTAP_OK;
}

/* Keeps the status of a call that was given parser->error, and returns whether all is still well. */
bool parser_check(ddl_parser *parser, rowtap_status status);
bool parser_allocated(ddl_parser *parser, bool allocated);

/* `what` is fixed words, never a part of the statement. The first is for what cannot be followed, and the second for
 * what changes rows without logging them. */
void parser_reject(ddl_parser *parser, const char *what);
void parser_reject_unlogged_change(ddl_parser *parser, const char *what);

void parser_expect(ddl_parser *parser, const char *words);
identifier parser_name(ddl_parser *parser);
identifier parser_lower_name(ddl_parser *parser);
uint32_t parser_number(ddl_parser *parser);

/* MariaDB lets a column be named as `t`.`c` or `shop`.`t`.`c`. This passes all but the last part. */
void parser_skip_qualifiers(ddl_parser *parser);

/* Whether an item of a list ends here; and a way to get there. */
bool parser_at_item_end(const ddl_parser *parser);
void parser_skip_item(ddl_parser *parser);

/* Reads CHARACTER SET or COLLATE, with its name, if it comes next. */
bool parser_accept_encoding(ddl_parser *parser, text_encoding *encoding);

/* A column's name, type and attributes, into a zeroed column that the caller releases. */
void parser_read_column(ddl_parser *parser, column_model *column);
void parser_read_type(ddl_parser *parser, column_model *column);
void parser_read_default(ddl_parser *parser, column_ddl *ddl);

/* Reads an index, a constraint or a period, if one comes next. */
bool parser_accept_constraint(ddl_parser *parser);

/* These follow the words that say what kind of index it is: its name and method, then its parts and options. */
void parser_read_index_head(ddl_parser *parser, parsed_index *index);
void parser_read_index_tail(ddl_parser *parser, parsed_index *index);

/* Takes over the index's name. */
void parser_add_index(ddl_parser *parser, parsed_index *index);

/* Passes what follows REFERENCES. */
void parser_skip_reference(ddl_parser *parser);

/* Reads one table option, if one comes next. */
bool parser_accept_option(ddl_parser *parser);

/* These read all that follows the table's name, and leave a finished model. Changes apply to parser->model, which
 * starts as a copy of `before`. */
void parser_create_table(ddl_parser *parser);
void parser_alter_table(ddl_parser *parser, const table_model *before);

/* alter_partitions.c. The first looks at a clause without passing it, and returns whether it changes partitions in a
 * way that keeps every row, or that `sets` now describes. The second is for the end of any ALTER. */
bool parser_follow_partitions(ddl_parser *parser);
void parser_finish_partitions(ddl_parser *parser, const table_model *before);

/* These start after the word INDEX, and pass over the table's name. */
void parser_create_index(ddl_parser *parser, const table_model *before, index_model kind, bool replaces);
void parser_drop_index(ddl_parser *parser, const table_model *before);

/* For a column that the statement defines as generated, once the model has all its columns. */
bool parser_expression_depends_on_session(const ddl_parser *parser, const column_model *column);

/* Works out what the server leaves until the whole statement is read. `before` is NULL for a new table. */
void parser_finish_columns(ddl_parser *parser);
void parser_finish_indexes(ddl_parser *parser, const table_model *before);

#endif
