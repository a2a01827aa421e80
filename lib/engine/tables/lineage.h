/* Following renames, for column lists, filters and masks. A rule names a table and its columns as they were, so before
 * a table is copied, this finds the tables that it descends from, and gives it their former names (aliases). What was
 * hidden under one name then stays hidden under the next.
 *
 * The ancestors are the offset's tables that have rules, and its departed ones. A table that leaves the offset while no
 * other has its aliases becomes a departed one, so the order in which tables are dropped and copied does not matter. */
#ifndef ROWTAP_ENGINE_TABLES_LINEAGE_H
#define ROWTAP_ENGINE_TABLES_LINEAGE_H

#include "core/selection/selector.h"
#include "engine/tables/departed.h"

typedef struct forebear {
    ancestor table;
    bool is_in_offset; /* as one of its tables, rather than a departed one */
} forebear;

/* What an ancestor has, or may have, become. */
typedef struct descendant {
    rowtap_schema *today; /* the ancestor's, with today's names, and without the driver's detail */
    size_t ancestor;
    alias_set aliases;
    rowtap_kinship kinship;
    bool is_traced;    /* the driver has told of it */
    bool is_inherited; /* by a copy that starts now */
} descendant;

/* The caller sets the first five, which are borrowed. Call lineage_free in any case. */
typedef struct lineage {
    const rowtap_config *config;
    selector *rules;
    void *log;                   /* NULL if it is not of the offset's server */
    const rowtap_offset *offset; /* may be NULL */
    bool is_history_lost;        /* the offset's points mean nothing in the log */

    departed_list departed;
    forebear *ancestors;
    size_t ancestor_count;
    size_t ancestor_capacity;
    descendant *items; /* in order of name */
    size_t count;
    size_t capacity;
    rowtap_point traced_until; /* as the driver's log_trace gives it */
} lineage;

void lineage_free(lineage *found);

/* Before lineage_trace, for a table that has rules and cannot be captured yet. The offset has only its name, so this
 * describes it, to let it depart like any other. */
rowtap_status lineage_add_unfit(lineage *found, void *connection, const rowtap_table *table, rowtap_error **error);

/* Asks the driver, after it has `described` the tables to copy. Fails with ROWTAP_TABLE_CHANGED if one of those has
 * been renamed since, so that the answer does not fit it. */
rowtap_status lineage_trace(lineage *found, const rowtap_schema *const *described, size_t described_count,
                            rowtap_error **error);

/* The descendants with this name are those from the result up to *end. */
size_t lineage_find(const lineage *found, const char *name, size_t *end);

#endif
