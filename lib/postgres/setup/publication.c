/* Making and dropping publications. Partitions are published under their own names: through the root, the log would
 * hide the truncation of one, and pad its old rows with false NULLs. */
#include "postgres/setup/publication.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdio.h>

#define COMMENT "'Made by rowtap'"
#define OURS_SQL "obj_description(oid, 'pg_publication') = " COMMENT
#define TEMPORARY_PREFIX "rowtap_temporary_"

enum {
    FIRST_WITH_GENERATED = 180000,
    TABLES_PER_STATEMENT = 250, /* each holds a lock until the statement commits */
};

rowtap_status pg_publication_look(pg_link *link, const char *name, pg_publication *out, rowtap_error **error)
{
    PGresult *result = NULL;
    TRY(pg_link_query(link, &result, error,
                      "SELECT " OURS_SQL ", pg_has_role(pubowner, 'USAGE'), "
                      "pubinsert AND pubupdate AND pubdelete AND pubtruncate, pubviaroot, "
                      "to_jsonb(p) ->> 'pubgencols' = 's' FROM pg_publication p WHERE pubname = '%s'",
                      name));
    pg_publication found = {.exists = PQntuples(result) > 0};
    snprintf(found.name, sizeof found.name, "%s", name);
    pg_cells cells = pg_cells_of(result, 0);
    found.ours = pg_cell_flag(&cells);
    found.owned = pg_cell_flag(&cells);
    found.publishes_everything = pg_cell_flag(&cells);
    found.via_root = pg_cell_flag(&cells);
    found.with_generated = found.exists ? pg_cell_flag(&cells) : link->source->server.version >= FIRST_WITH_GENERATED;
    PQclear(result);
    *out = found;
    return ROWTAP_OK;
}

rowtap_status pg_publication_choose_temporary(pg_link *link, pg_ids tables, const char *spare_name,
                                              pg_publication *publication, rowtap_error **error)
{
    if (link->source->server.standby)
        return ROWTAP_OK;
    bool complete = publication->exists;
    if (complete) {
        PGresult *result = NULL;
        TRY(pg_catalog_versions(link, tables, publication->name, &result, error));
        for (size_t i = 0; i < tables.count; i++)
            complete &= pg_version_read(result, i).membership.route != 0;
        PQclear(result);
    }
    if (complete)
        return ROWTAP_OK;
    *publication =
        (pg_publication){.temporary = true, .with_generated = link->source->server.version >= FIRST_WITH_GENERATED};
    snprintf(publication->name, sizeof publication->name, "%s", spare_name);
    return ROWTAP_OK;
}

rowtap_status pg_publication_publish(pg_link *link, const pg_publication *publication, pg_table *const *tables,
                                     size_t count, rowtap_error **error)
{
    const char *name = publication->name;
    if (!publication->exists)
        TRY(pg_link_query(link, NULL, error, "CREATE PUBLICATION \"%s\"%s; COMMENT ON PUBLICATION \"%s\" IS " COMMENT,
                          name, publication->with_generated ? " WITH (publish_generated_columns = stored)" : "", name));
    for (size_t next = 0; next < count;) {
        size_t listed = 0;
        for (; next < count && listed < TABLES_PER_STATEMENT; next++) {
            if (tables[next]->membership.route)
                continue;
            if (listed++ == 0)
                buffer_printf(&link->sql, "ALTER PUBLICATION \"%s\" ADD TABLE ONLY ", name);
            else
                buffer_append_text(&link->sql, ", ONLY ");
            pg_append_table_name(&link->sql, tables[next]->space, tables[next]->local_name);
        }
        if (listed) {
            link->slow_notice = "publishing the tables waits for a lock on one of them; see pg_locks";
            TRY(pg_link_run(link, NULL, 0, error));
        }
    }
    return ROWTAP_OK;
}

rowtap_status pg_publication_drop(pg_link *link, const char *name, rowtap_error **error)
{
    pg_publication publication;
    TRY(pg_publication_look(link, name, &publication, error));
    if (publication.exists && link->source->server.standby) {
        rowtap_config_log(link->source->config, ROWTAP_SEVERITY_INFO,
                          "if nothing else uses the publication, run on the primary: DROP PUBLICATION \"%s\";", name);
        return ROWTAP_OK;
    }
    return publication.ours ? pg_link_query(link, NULL, error, "DROP PUBLICATION IF EXISTS \"%s\"", name) : ROWTAP_OK;
}

void pg_temporary_name(const pg_link *link, char name[PG_NAME_SIZE])
{
    snprintf(name, PG_NAME_SIZE, TEMPORARY_PREFIX "%u_%" PRIx64, (unsigned)PQbackendPID(link->connection),
             (uint64_t)clock_wall_us());
}

void pg_publication_sweep(pg_link *link)
{
    PGresult *result = NULL;
    pg_link_query(link, &result, NULL,
                  "SELECT pubname FROM pg_publication WHERE pubname ~ '^" TEMPORARY_PREFIX "[0-9]+_[0-9a-f]+$' "
                  "AND " OURS_SQL " AND pg_has_role(pubowner, 'USAGE') "
                  "AND NOT current_setting('transaction_read_only')::bool "
                  "AND split_part(pubname, '_', 3) NOT IN (SELECT pid::text FROM pg_stat_activity)");
    for (int row = 0; row < PQntuples(result) && link->connection; row++) {
        buffer_append_text(&link->sql, "SET LOCAL lock_timeout = 1000; DROP PUBLICATION IF EXISTS ");
        pg_append_name(&link->sql, PQgetvalue(result, row, 0));
        pg_link_run(link, NULL, 0, NULL);
    }
    PQclear(result);
}
