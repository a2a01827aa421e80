/* The relations that the stream has described, and how their rows map onto the captured tables. */
#ifndef ROWTAP_POSTGRES_RELATION_H
#define ROWTAP_POSTGRES_RELATION_H

#include "postgres/catalog/table.h"
#include "postgres/decode/pgoutput.h"

typedef struct pg_relation {
    uint32_t id;
    size_t table; /* SIZE_MAX until the catalogue has been asked whose partition it is */
    bool full_identity;
    pg_wire_column *columns;
    size_t count;
    bool judged; /* the catalogue was consulted since the stream described it */
    /* These hold for one generation of the table's definition; 0 for none. */
    uint64_t generation;
    pg_field *fields;
    bool whole_before;  /* an old row has every column */
    bool names_the_row; /* an update or delete says which row of the table it means */
} pg_relation;

typedef struct pg_relations {
    pg_relation **items; /* by id */
    size_t count;
    size_t capacity;
} pg_relations;

/* Keeps a copy of a relation message, in place of any earlier one. */
rowtap_status pg_relations_put(pg_relations *relations, const pg_message *message, size_t table, rowtap_error **error);
pg_relation *pg_relations_get(const pg_relations *relations, uint32_t id);
void pg_relations_remove(pg_relations *relations, uint32_t id);
void pg_relations_free(pg_relations *relations);

/* Whether the relation's identity is a set of columns that the table's key should equal. */
bool pg_relation_gives_key(const pg_relation *relation, const pg_table *table);

/* Returns false if its rows do not have the table's columns and key. Otherwise they can now be decoded as that. */
bool pg_relation_bind(pg_relation *relation, const pg_table *table);

#endif
