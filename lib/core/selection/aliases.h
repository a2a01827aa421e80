/* The former names of one table and its columns. Column lists and filters are written with names, but must go on hiding
 * the same data after a rename. So the offset keeps the old names as text. For a table that was shop.users, whose
 * column hash was called password:
 *   table "shop" "users" column "hash" "password" */
#ifndef ROWTAP_CORE_SELECTION_ALIASES_H
#define ROWTAP_CORE_SELECTION_ALIASES_H

#include <rowtap/schema.h>

typedef enum alias_kind {
    ALIAS_TABLE,   /* `name` and `former` are the two parts of a former name of the table */
    ALIAS_COLUMN,  /* the column `name` was called `former`; of several, the oldest comes first */
    ALIAS_SUSPECT, /* the column `name` may have been `former`: enough to exclude it, not to filter on it */
} alias_kind;

typedef struct alias {
    alias_kind kind;
    char *name;
    char *former;
} alias;

/* A zeroed set is empty. Without memory it is `failed`, and additions do nothing. */
typedef struct alias_set {
    alias *items;
    size_t count;
    size_t capacity;
    bool failed;
} alias_set;

void aliases_free(alias_set *set);

/* These add to the set, unless it has the alias already. `text` may be NULL. */
void aliases_add(alias_set *set, alias_kind kind, const char *name, const char *former);
void aliases_add_text(alias_set *set, const char *text);
void aliases_add_all(alias_set *set, const alias_set *from);

/* For two definitions of a table between which renames went unseen. Two columns that swap names seem to swap places, so
 * this adds a suspect for each column that stands where another of its type stood, among those that both have. */
void aliases_add_swaps(alias_set *set, const rowtap_schema *before, const rowtap_schema *after);

bool aliases_include(const alias_set *set, const alias_set *part);

/* For a column that was called `was` and is now called `is`: copies its aliases from `from`, and adds `was` to them. */
void aliases_add_column(alias_set *set, const alias_set *from, const char *was, const char *is);

/* Replaces the text that *slot owns, with NULL for an empty set. Returns false without memory. */
bool aliases_print(const alias_set *set, const char **slot);

/* Brings such text up to date with the renames in the schema of a schema event. Returns false without memory. */
bool aliases_follow(const char **slot, const rowtap_schema *schema);

/* Adds the table's old name to such text, if it has been renamed. Returns false without memory. */
bool aliases_follow_name(const char **slot, const rowtap_table *was, const rowtap_table *is);

/* The column's oldest name, and whether it ever had, or may have had, this one. */
const char *aliases_first_name(const alias_set *set, const char *column);
bool aliases_had_name(const alias_set *set, const char *column, const char *name);

#endif
