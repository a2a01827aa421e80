/* Finding tables, and telling cheaply whether they have changed. Any DDL on a table writes a new version of one of its
 * catalogue rows, while VACUUM and ANALYZE write in place, so the rows' xmins make a fingerprint. */
#include "postgres/catalog/catalog.h"

#include "base/error.h"

#include <inttypes.h>

/* 16384 is the first OID that is not built in. */
static const char fingerprints_sql[] = PG_MEMBERS_SQL(
    "$1") ", publication AS MATERIALIZED ("
          " SELECT oid, xmin, pubowner, pubviaroot, puballtables, concat_ws(' ', pubinsert, pubupdate, pubdelete,"
          "  pubtruncate, pubviaroot, to_jsonb(p) ->> 'pubgencols') AS options FROM pg_publication p WHERE pubname = "
          "$2) "
          "SELECT fingerprint | 1, route | 1, p.xmin, pubowner, pubviaroot FROM ("
          " SELECT place, root, bit_xor(hashtextextended(concat_ws(' ', m.oid, path,"
          "  (SELECT concat_ws(' ', c.xmin, relfilenode, relnamespace::regnamespace) FROM pg_class c WHERE c.oid = "
          "m.oid),"
          "  (SELECT bit_xor(hashtextextended(concat(a.xmin, CASE WHEN atttypid >= 16384 THEN atttypid::regtype END,"
          "    CASE WHEN attcollation >= 16384 THEN attcollation::regcollation END), attnum))"
          "   FROM pg_attribute a WHERE attrelid = m.oid AND attnum > 0),"
          "  (SELECT sum(i.xmin::text::int8) FROM pg_index i WHERE indrelid = m.oid)), 0)) AS fingerprint"
          " FROM member m GROUP BY place, root) f "
          "LEFT JOIN LATERAL (SELECT p.xmin, pubowner, pubviaroot, hashtextextended(r.oid || options, 0) AS route"
          " FROM publication p,"
          " LATERAL (SELECT root UNION ALL SELECT relid FROM pg_partition_ancestors(root)) AS lineage(oid),"
          " LATERAL (SELECT p.oid WHERE puballtables UNION ALL SELECT oid FROM"
          "  (SELECT oid, prpubid FROM pg_publication_rel WHERE prrelid = lineage.oid OFFSET 0) r WHERE prpubid = "
          "p.oid";

static const char schema_route_sql[] = "  UNION ALL SELECT oid FROM pg_publication_namespace WHERE pnpubid = p.oid"
                                       "  AND pnnspid = (SELECT relnamespace FROM pg_class WHERE oid = lineage.oid)";

void pg_append_ids(buffer *out, pg_ids tables)
{
    buffer_append_text(out, "'{");
    for (size_t i = 0; i < tables.count; i++)
        buffer_printf(out, "%s%" PRIu32, i ? "," : "", tables.ids[i]);
    buffer_append_text(out, "}'::oid[]");
}

rowtap_status pg_catalog_prepare(pg_link *link, rowtap_error **error)
{
    if (link->prepared)
        return ROWTAP_OK;
    TRY(pg_link_query(link, NULL, error,
                      "PREPARE versions(oid[], name) AS %s%s OFFSET 0) r ORDER BY r.oid LIMIT 1) p "
                      "ON true ORDER BY place",
                      fingerprints_sql, link->source->server.version >= 150000 ? schema_route_sql : ""));
    link->prepared = true;
    return ROWTAP_OK;
}

void pg_append_versions_query(buffer *out, pg_ids tables, const char *publication)
{
    buffer_append_text(out, "EXECUTE versions(");
    pg_append_ids(out, tables);
    buffer_printf(out, ", '%s');", publication);
}

rowtap_status pg_catalog_versions(pg_link *link, pg_ids tables, const char *publication, PGresult **result,
                                  rowtap_error **error)
{
    *result = NULL;
    TRY(pg_catalog_prepare(link, error));
    pg_append_versions_query(&link->sql, tables, publication);
    return pg_link_run(link, result, 1, error);
}

pg_version pg_version_read(const PGresult *result, size_t row)
{
    pg_cells cells = pg_cells_of(result, (int)row);
    pg_version version = {.fingerprint = (uint64_t)pg_cell_number(&cells)};
    version.membership.route = (uint64_t)pg_cell_number(&cells);
    version.membership.version = pg_cell_id(&cells);
    version.membership.owner = pg_cell_id(&cells);
    version.membership.via_root = pg_cell_flag(&cells);
    return version;
}

rowtap_status pg_catalog_find(pg_link *link, const rowtap_chosen_table *tables, size_t count, uint32_t *ids,
                              rowtap_error **error)
{
    if (count == 0)
        return ROWTAP_OK;
    buffer_append_text(&link->sql, "SELECT (SELECT oid FROM pg_class WHERE relname = v.local AND relkind IN ('r', 'p')"
                                   " AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = v.space)) "
                                   "FROM (VALUES ");
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&link->sql, "%s(%zu, ", i ? "," : "", i);
        pg_append_text(&link->sql, tables[i].space);
        buffer_append_byte(&link->sql, ',');
        pg_append_text(&link->sql, tables[i].local_name);
        buffer_append_byte(&link->sql, ')');
    }
    PGresult *result = NULL;
    TRY(pg_link_query(link, &result, error, ") v(place, space, local) ORDER BY place"));
    size_t found = 0;
    while (found < count && (ids[found] = pg_cell_id(&(pg_cells){result, (int)found, 0})) != 0)
        found++;
    PQclear(result);
    if (found < count)
        return FAIL(error, ROWTAP_BAD_SETUP, "there is no table %s.%s\nCheck its name, or leave it out of tables.",
                    tables[found].space, tables[found].local_name);
    return ROWTAP_OK;
}

/* Only superusers and the server may start a schema's name with pg_. */
rowtap_status pg_catalog_list(pg_link *link, rowtap_table_visitor *visit, void *context, rowtap_error **error)
{
    PGresult *result = NULL;
    TRY(pg_link_query(link, &result, error,
                      "SELECT nspname, relname, relispartition FROM pg_class c JOIN pg_namespace n "
                      "ON n.oid = relnamespace WHERE relkind IN ('r', 'p') AND nspname !~ '^pg_' "
                      "AND nspname <> 'information_schema' ORDER BY 1, 2"));
    rowtap_status status = ROWTAP_OK;
    for (int row = 0; row < PQntuples(result) && status == ROWTAP_OK; row++) {
        pg_cells cells = pg_cells_of(result, row);
        const char *space = pg_cell_text(&cells);
        const char *local_name = pg_cell_text(&cells);
        status = visit(context, space, local_name, pg_cell_flag(&cells), error);
    }
    PQclear(result);
    return status;
}

rowtap_status pg_catalog_estimate(pg_link *link, const pg_table *table, uint64_t *rows, uint64_t *bytes,
                                  rowtap_error **error)
{
    buffer_append_text(&link->sql,
                       "SELECT sum(CASE WHEN reltuples > 0 THEN reltuples ELSE pg_stat_get_live_tuples(oid) END)::int8,"
                       " sum(relpages + coalesce((SELECT relpages FROM pg_class WHERE oid = c.reltoastrelid), 0))"
                       " * current_setting('block_size')::int FROM pg_class c WHERE oid = ANY ('{");
    for (size_t i = 0; i < table->leaf_count; i++)
        buffer_printf(&link->sql, "%s%" PRIu32, i ? "," : "", table->leaves[i].id);
    PGresult *result = NULL;
    TRY(pg_link_query(link, &result, error, "}')"));
    pg_cells cells = pg_cells_of(result, 0);
    *rows = (uint64_t)pg_cell_number(&cells);
    *bytes = (uint64_t)pg_cell_number(&cells);
    PQclear(result);
    return ROWTAP_OK;
}
