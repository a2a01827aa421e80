/* A table model: a table's definition as the server has it, with all that is needed to decode its rows and to apply DDL
 * to it. A model's columns are the columns of its rowtap_schema, one for one, invisible and generated ones included.
 * Those that only the server sees (hashes of long unique keys, implicit system-versioning columns) are in neither. */
#ifndef ROWTAP_DRIVERS_MYSQL_SCHEMA_MODEL_H
#define ROWTAP_DRIVERS_MYSQL_SCHEMA_MODEL_H

#include "base/buffer.h"

#include <rowtap/schema.h>

enum {
    MODEL_MAX_COLUMNS = 4096,
    MODEL_MAX_INDEXES = 256,
    MODEL_MAX_INDEX_PARTS = 32,
    MODEL_MAX_LABELS = 65535,
    COLLATION_NAME_SIZE = 65,
};

/* Offsets store these numbers, so only add to the end. */
typedef enum column_kind {
    COLUMN_TINYINT,
    COLUMN_SMALLINT,
    COLUMN_MEDIUMINT,
    COLUMN_INT,
    COLUMN_BIGINT,
    COLUMN_DECIMAL,
    COLUMN_FLOAT,
    COLUMN_DOUBLE,
    COLUMN_BIT,
    COLUMN_YEAR,
    COLUMN_DATE,
    COLUMN_TIME,
    COLUMN_DATETIME,
    COLUMN_TIMESTAMP,
    COLUMN_CHAR, /* with the binary character set, these six are BINARY, VARBINARY and the BLOBs */
    COLUMN_VARCHAR,
    COLUMN_TINYTEXT,
    COLUMN_TEXT,
    COLUMN_MEDIUMTEXT,
    COLUMN_LONGTEXT,
    COLUMN_ENUM,
    COLUMN_SET,
    COLUMN_JSON, /* MySQL's; MariaDB's is a LONGTEXT */
    COLUMN_VECTOR,
    COLUMN_UUID,
    COLUMN_INET4,
    COLUMN_INET6,
    COLUMN_GEOMETRY,
    COLUMN_POINT,
    COLUMN_LINESTRING,
    COLUMN_POLYGON,
    COLUMN_MULTIPOINT,
    COLUMN_MULTILINESTRING,
    COLUMN_MULTIPOLYGON,
    COLUMN_GEOMETRYCOLLECTION,
    COLUMN_KIND_COUNT
} column_kind;

/* Both are "" where there is no text, and "binary" for bytes. "utf8" is always spelled "utf8mb3". */
typedef struct text_encoding {
    char charset[COLLATION_NAME_SIZE];
    char collation[COLLATION_NAME_SIZE];
} text_encoding;

typedef enum literal_kind {
    LITERAL_ABSENT,
    LITERAL_NULL,
    LITERAL_NUMBER,
    LITERAL_TEXT,
    LITERAL_BYTES, /* 0xAB, x'AB' or b'1' */
    LITERAL_NOW,
    LITERAL_UNKNOWN, /* an expression, AUTO_INCREMENT, or anything else that only the server can work out */
} literal_kind;

/* What the DDL statement that is being parsed says of a column. It is never stored. */
typedef struct column_ddl {
    literal_kind default_kind;
    buffer default_text;
    bool default_is_enclosed;     /* in parentheses, which on MySQL make it an expression */
    rowtap_bytes expression_text; /* borrowed from the statement */
    size_t origin;                /* 1 + the column's index before the statement; 0 if the statement added it */
    bool redefined;
    bool binary_collation; /* the BINARY attribute, which waits for the character set to be known */
    bool raw_labels;       /* some label was given as bytes that are not ASCII */
} column_ddl;

typedef struct column_model {
    const char *name;
    column_kind kind;
    uint32_t length; /* characters of CHAR and VARCHAR, digits of DECIMAL and FLOAT(M,D), bits, VECTOR's dimensions */
    uint32_t scale;  /* digits after the point, of a number or of the seconds */
    bool is_unsigned;
    bool zerofill;
    bool nullable;
    bool auto_increment;
    bool ends_version; /* MariaDB's AS ROW END */
    bool generated;
    bool stored;             /* generated, and not VIRTUAL */
    bool depends_on_session; /* generated from more than the row, such as the time zone */
    bool mimics_0900;        /* MariaDB's stand-in for one of MySQL's _0900_ collations, none of which pads */
    text_encoding encoding;
    buffer labels; /* of ENUM and SET, each as buffer_append_sized writes it: UTF-8, or bytes if the column is binary */
    uint32_t label_count;
    column_ddl ddl;
} column_model;

typedef struct index_part {
    uint32_t column;
    uint32_t prefix; /* in characters; 0 for the whole value, and in any index that is not unique */
    bool descending;
} index_part;

typedef struct index_model {
    const char *name; /* "PRIMARY" for the primary key */
    bool primary;
    bool unique;
    bool unordered; /* spatial, full-text, or on an expression: no range scan follows its columns */
    bool hashed;    /* MariaDB keeps it unique through a hidden column, which no range scan follows either */
    bool implied;   /* made for a foreign key, and dropped when another index serves that */
    uint32_t part_count;
    index_part parts[MODEL_MAX_INDEX_PARTS];
} index_model;

typedef enum table_presence {
    TABLE_PRESENT,
    TABLE_GONE,        /* dropped or renamed away; the rest of the model is what it last was */
    TABLE_IN_CUT_OVER, /* renamed away by gh-ost; its rows are kept until a later statement reuses the name */
} table_presence;

typedef struct table_model {
    const char *space;
    const char *name;
    const char *shown_name; /* as events show it */
    const char *engine;     /* in lower case */
    table_presence presence;
    bool versioned; /* MariaDB's system versioning; only current rows are captured */
    /* Only just after show_create_table: it has no foreign key, and cannot be part of a MERGE table. */
    bool lacks_ancestors;
    text_encoding encoding;
    column_model *columns;
    size_t column_count;
    size_t column_capacity;
    index_model *indexes; /* in the server's order */
    size_t index_count;
    size_t index_capacity;
    buffer ancestors;  /* the tables whose changes may cascade to it, as the log reader encodes them; DDL keeps it */
    buffer partitions; /* as partitioning.h encodes them; empty if they are not known */
} table_model;

void model_free(table_model *model);

/* Whether its engine keeps every row that is written to it, until the log shows a change. */
bool model_stores_rows(const table_model *model);

/* The first virtual column that depends on the session, so that the log and a SELECT may disagree on it; or NULL.
 * `unwanted` may be NULL, and flags the columns to pass over. */
const column_model *model_find_unloggable(const table_model *model, const bool *unwanted);

/* The primary key, else the first unique index whose columns are all NOT NULL; NULL for a keyless table. */
const index_model *model_key(const table_model *model);

/* Whether rows read under one are rows of the other, in the same key order. Other indexes may differ. */
bool model_same(const table_model *a, const table_model *b);

/* `compare` is the value of chunk.compare. The caller frees *out.
 *
 * A key part is ordered_by_server if it is a prefix, an ENUM, SET, UUID, INET4, INET6 or geometry, or text that the
 * scans do not order by its UTF-8 bytes. */
rowtap_status model_to_schema(const table_model *model, const char *compare, rowtap_schema **out, rowtap_error **error);

/* Fails with ROWTAP_BAD_OFFSET if the schema's detail is damaged or too new. The caller frees *out. */
rowtap_status model_from_schema(const rowtap_schema *schema, table_model **out, rowtap_error **error);

/* The same definition with another presence, and with no fill values or previous names. The caller frees *out. */
rowtap_status model_with_presence(const rowtap_schema *schema, table_presence presence, const char *compare,
                                  rowtap_schema **out, rowtap_error **error);

rowtap_type column_value_type(const column_model *column);

/* As the catalogue spells it, without modifiers: "varbinary", "mediumint unsigned". */
const char *column_type_name(const column_model *column);

/* Whether it is a CHAR, VARCHAR or TEXT, of any character set. */
/* How long an index on the whole column is: in characters for a string, and otherwise in bytes. It is 0 for the types
 * whose index has no length that could pass to another column. */
uint32_t column_key_length(const column_model *column);

static inline bool column_is_string(const column_model *column)
{
    return column->kind >= COLUMN_CHAR && column->kind <= COLUMN_LONGTEXT;
}

static inline bool column_has_labels(const column_model *column)
{
    return column->kind == COLUMN_ENUM || column->kind == COLUMN_SET;
}

static inline bool column_is_binary(const column_model *column)
{
    return strcmp(column->encoding.charset, "binary") == 0;
}

/* The number by which the index orders a value of an ENUM or SET. Returns false if the column has no such value. */
bool column_label_number(const column_model *column, rowtap_bytes value, uint64_t *number);

#endif
