/* The scratch tables of online schema changes. Such a table holds another's rows under a name that no rule is about,
 * and perhaps under other column names, so a wildcard passes over it if that other table has rules. */
#ifndef ROWTAP_ENGINE_TABLES_SCRATCH_TABLES_H
#define ROWTAP_ENGINE_TABLES_SCRATCH_TABLES_H

#include <rowtap/offset.h>

#include "core/selection/rules.h"

/* Sets *hides if the name is that of a scratch table for one with rules. `offset`, which may be NULL, has the tables
 * that rules know by former names. */
rowtap_status scratch_table_hides_data(rule_set *rules, const rowtap_offset *offset, const char *space,
                                       const char *local_name, bool *hides, rowtap_error **error);

/* Whether a table has the name of a scratch table for `original`. */
bool scratch_table_is_for(const rowtap_table *table, const rowtap_table *original);

#endif
