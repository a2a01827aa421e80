/* What follows from a traced lineage: the aliases that each new copy gets, and the tables that are left as departed. */
#ifndef ROWTAP_ENGINE_TABLES_INHERITANCE_H
#define ROWTAP_ENGINE_TABLES_INHERITANCE_H

#include "engine/tables/lineage.h"

/* For a table whose copy starts now: brings the text that *aliases owns, which is the offset's or NULL, up to date.
 * `previous` is the schema that the offset has under its name, or NULL. */
rowtap_status inheritance_take(lineage *found, const rowtap_schema *previous, const rowtap_schema *schema,
                               const char **aliases, rowtap_error **error);

/* Whether the offset's table of this name goes on as it is, rather than being dropped or copied again. */
typedef bool inheritance_stays(const void *context, const char *name);

/* After every inheritance_take: replaces the text that *departed owns with that for the next offset's head. */
rowtap_status inheritance_list_departed(const lineage *found, inheritance_stays *stays, const void *context,
                                        const char **departed, rowtap_error **error);

/* For a copy that the user asked for: forgets the former names that no rule holds any more. */
rowtap_status inheritance_forget_unused(selector *rules, const rowtap_table *table, const char **aliases,
                                        rowtap_error **error);

#endif
