/* Findings, each with the statement that fixes it. Names in those statements were quoted by the server. */
#include "postgres/setup/check.h"

#include "postgres/setup/advice.h"
#include "postgres/setup/findings.h"
#include "postgres/setup/slot.h"

#include <inttypes.h>
#include <stdio.h>

/* Amazon RDS gives the right to replicate through a role. */
#define SERVER_SQL                                                                                                     \
    "SELECT quote_ident(current_user), current_setting('wal_level'), rolreplication OR rolsuper OR EXISTS (SELECT"     \
    " FROM pg_roles WHERE rolname = 'rds_replication' AND pg_has_role(oid, 'MEMBER')),"                                \
    " current_setting('max_replication_slots')::int > (SELECT count(*) FROM pg_replication_slots),"                    \
    " current_setting('max_wal_senders')::int > 0, current_setting('max_slot_wal_keep_size') <> '-1' "                 \
    "FROM pg_roles WHERE rolname = current_user"

#define ACCOUNT_SQL                                                                                                    \
    "SELECT quote_ident(current_user), quote_ident(current_database()),"                                               \
    " has_database_privilege(current_database(), 'CREATE'), current_setting('transaction_read_only')::bool;"

/* A row for each table and each of its partitions. `identity` lists the table's own numbers of the columns. */
#define RELATIONS_SQL                                                                                                  \
    PG_MEMBERS_SQL("%s")                                                                                               \
    "SELECT place, m.oid = root, m.oid::regclass, relnamespace::regnamespace, relkind, relpersistence = 'p',"          \
    " relreplident = 'f', (SELECT ',' || string_agg((SELECT attnum::text FROM pg_attribute WHERE attrelid = root"      \
    "   AND attname = a.attname), ',') || ',' FROM pg_index, pg_attribute a WHERE indrelid = m.oid"                    \
    "  AND attrelid = m.oid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1]) AND indimmediate AND indisvalid"    \
    "  AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END) AS identity,"                \
    " (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = m.oid"         \
    "  AND NOT attisdropped AND attgenerated NOT IN (%s)),"                                                            \
    " has_schema_privilege(relnamespace, 'USAGE'), has_table_privilege(m.oid, 'SELECT'), row_security_active(m.oid),"  \
    " pg_has_role(relowner, 'USAGE'), relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = m.oid),"     \
    " EXISTS (SELECT FROM (SELECT * FROM pg_publication_rel WHERE prrelid = m.oid OFFSET 0) r"                         \
    "  WHERE prpubid = (SELECT oid FROM pg_publication WHERE pubname = '%s')"                                          \
    "  AND coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') IS NOT NULL OFFSET 0), relispartition "       \
    "FROM member m JOIN pg_class c ON c.oid = m.oid ORDER BY 1, 2 DESC, m.oid"

typedef struct account {
    const char *user;
    const char *database;
    bool may_create;
    bool read_only;
} account;

typedef struct relation {
    const pg_table *table;
    bool is_table; /* and not one of its partitions */
    const char *name;
    const char *space;
    char kind;
    bool logged;
    bool full_identity;
    const char *identity;
    const char *unpublished_columns;
    bool may_use_space;
    bool may_select;
    bool row_security;
    bool owned;
    bool inherited_from;
    bool filtered;
    bool is_partition;
} relation;

rowtap_status pg_findings_deliver(pg_findings *findings, rowtap_severity severity, const pg_table *table,
                                  rowtap_error *finding, rowtap_error **error)
{
    rowtap_error_locate(&finding, table ? table->name : NULL, NULL);
    rowtap_status status = ROWTAP_OK;
    if (!finding || finding->status == ROWTAP_NO_MEMORY) {
        status = FAIL_NO_MEMORY(error);
    } else if (findings->report) {
        findings->report(findings->context, severity, finding);
    } else if (severity == ROWTAP_SEVERITY_ERROR) {
        if (findings->error_count++ == 0) {
            findings->first = finding;
            finding = NULL;
        }
    } else if (severity == ROWTAP_SEVERITY_WARNING) {
        rowtap_config_log(findings->link->source->config, severity, "%s", finding->message);
    }
    rowtap_error_free(finding);
    return status;
}

/* Ends a check whose own outcome is `status`. */
static rowtap_status conclude(pg_findings *findings, rowtap_status status, rowtap_error **error)
{
    rowtap_error *first = findings->first;
    size_t others = findings->error_count - 1;
    findings->first = NULL;
    findings->error_count = 0;
    if (status == ROWTAP_OK && first) {
        status = first->status;
        if (others)
            rowtap_error_set(error, status, "%s\n%s Then rowtap check lists %zu more to put right.", first->message,
                             first->remedy, others);
        else
            error_copy(error, first);
        rowtap_error_locate(error, first->table, NULL);
    }
    rowtap_error_free(first);
    return status;
}

static rowtap_status judge_server(pg_findings *findings, pg_cells cells, bool needs_slot, rowtap_error **error)
{
    const pg_source *source = findings->link->source;
    const char *user = pg_cell_text(&cells);
    const char *level = pg_cell_text(&cells);
    FIND(!text_equal(level, "logical"), ERROR, NULL,
         "wal_level is %s, so the log does not hold rows\nRun ALTER SYSTEM SET wal_level = logical; and restart the "
         "server.",
         level);
    FIND(!pg_cell_flag(&cells), ERROR, NULL, "the account %s may not read the log\nRun: ALTER ROLE %s REPLICATION;",
         user, user);
    FIND(!pg_cell_flag(&cells) && needs_slot, ERROR, NULL,
         "the server has no replication slot to spare\nDrop one that pg_replication_slots shows to be abandoned, or "
         "raise max_replication_slots and restart the server.");
    FIND(!pg_cell_flag(&cells), ERROR, NULL,
         "max_wal_senders is 0\nRun ALTER SYSTEM SET max_wal_senders = 10; and restart the server.");
    FIND(rowtap_config_get_number(source->config, "postgres.failover") && source->server.version < 170000, ERROR, NULL,
         "failover slots need PostgreSQL 17\nTurn postgres.failover off, or upgrade the server.");
    FIND(!pg_cell_flag(&cells), INFO, NULL,
         "while the capture is stopped, its slot keeps WAL without limit\nSet max_slot_wal_keep_size, and run rowtap "
         "drop when the capture is no longer wanted.");
    return ROWTAP_OK;
}

rowtap_status pg_check_server(pg_findings *findings, const char *slot, rowtap_error **error)
{
    pg_slot found = {0};
    if (slot)
        TRY(pg_slot_look(findings->link, slot, &found, error));
    if (found.exists && !found.usable && findings->report) {
        rowtap_error *finding = NULL;
        pg_slot_refuse_foreign(slot, &finding);
        TRY(pg_findings_deliver(findings, ROWTAP_SEVERITY_ERROR, NULL, finding, error));
    }
    PGresult *result = NULL;
    TRY(pg_link_query(findings->link, &result, error, SERVER_SQL));
    rowtap_status status = judge_server(findings, pg_cells_of(result, 0), !found.exists, error);
    PQclear(result);
    if (status == ROWTAP_OK && findings->link->source->server.standby)
        status = pg_advise_standby(findings, slot, &found, error);
    return conclude(findings, status, error);
}

static relation read_relation(pg_cells cells, const pg_table *table)
{
    relation found = {.table = table, .is_table = pg_cell_flag(&cells)};
    found.name = pg_cell_text(&cells);
    found.space = pg_cell_text(&cells);
    found.kind = pg_cell_text(&cells)[0];
    found.logged = pg_cell_flag(&cells);
    found.full_identity = pg_cell_flag(&cells);
    found.identity = pg_cell_text(&cells);
    found.unpublished_columns = pg_cell_text_or_null(&cells);
    found.may_use_space = pg_cell_flag(&cells);
    found.may_select = pg_cell_flag(&cells);
    found.row_security = pg_cell_flag(&cells);
    found.owned = pg_cell_flag(&cells);
    found.inherited_from = pg_cell_flag(&cells);
    found.filtered = pg_cell_flag(&cells);
    found.is_partition = pg_cell_flag(&cells);
    return found;
}

static bool identity_has_key(const relation *found)
{
    const pg_table *table = found->table;
    for (size_t i = 0; i < table->key_count; i++) {
        char number[16];
        snprintf(number, sizeof number, ",%" PRIu32 ",", table->columns[table->key[i].shown.column].number);
        if (!strstr(found->identity, number))
            return false;
    }
    return table->key_count > 0;
}

/* Publishing a relation that fails these would make the application's own UPDATE and DELETE fail. */
static rowtap_status judge_leaf(pg_findings *findings, const relation *found, rowtap_error **error)
{
    const pg_table *table = found->table;
    const char *name = found->name;
    FIND(found->kind != 'r', ERROR, table,
         "%s is a foreign table, so its changes are not in the log\nDetach it, or "
         "capture the other partitions by name.",
         name);
    FIND(!found->logged, ERROR, table,
         "%s is unlogged, so its changes are not in the log\nRun: ALTER TABLE %s SET "
         "LOGGED;",
         name, name);
    FIND(found->kind == 'r' && !found->full_identity && !identity_has_key(found), ERROR, table,
         "%s has no replica identity%s, so the log cannot say which row an UPDATE or DELETE means\nRun: ALTER TABLE %s "
         "REPLICA IDENTITY FULL; or give %s a primary key that is neither deferrable nor generated, or choose a unique "
         "index with REPLICA IDENTITY USING INDEX.",
         name, found->identity[0] ? " that holds the table's key" : "", name, found->is_table ? "it" : table->name);
    FIND(found->full_identity && found->unpublished_columns && findings->link->source->server.version >= 180000, ERROR,
         table,
         "%s has REPLICA IDENTITY FULL and generated columns that are not published (%s), so the server would refuse "
         "every UPDATE\nGive it a primary key and run ALTER TABLE %s REPLICA IDENTITY DEFAULT; or publish stored "
         "columns with publish_generated_columns = stored.",
         name, found->unpublished_columns, name);
    return ROWTAP_OK;
}

static rowtap_status judge_access(pg_findings *findings, const account *me, const relation *found, rowtap_error **error)
{
    const pg_table *table = found->table;
    FIND(!found->may_use_space, ERROR, table,
         "the account %s may not use the schema of %s\nRun: GRANT USAGE ON SCHEMA "
         "%s TO %s;",
         me->user, found->name, found->space, me->user);
    FIND(!found->may_select, ERROR, table,
         "the account %s may not read all the columns of %s\nRun: GRANT SELECT ON %s "
         "TO %s;",
         me->user, found->name, found->name, me->user);
    FIND(found->row_security, ERROR, table,
         "row-level security may hide rows of %s from the account %s\nRun: ALTER "
         "ROLE %s BYPASSRLS;",
         found->name, me->user, me->user);
    return ROWTAP_OK;
}

static rowtap_status judge_publishing(pg_findings *findings, const pg_publication *publication, const account *me,
                                      const relation *found, rowtap_error **error)
{
    const pg_table *table = found->table;
    const char *name = publication->temporary ? findings->link->source->server.name : publication->name;
    bool standby = findings->link->source->server.standby;
    bool may_alter = !publication->exists || (publication->ours && publication->owned && !me->read_only);
    FIND(!table->membership.route && !may_alter, ERROR, table,
         "%s is not in the publication %s, which this capture may not alter\n%s its owner run: ALTER PUBLICATION "
         "\"%s\" ADD TABLE ONLY %s;",
         found->name, name, standby ? "On the primary, have" : "Have", name, found->name);
    FIND(!table->membership.route && may_alter && !found->owned && !standby, ERROR, table,
         "the account %s does not own %s, so it cannot publish it\nHave its owner run: %s PUBLICATION \"%s\" %s TABLE "
         "ONLY %s;",
         me->user, found->name, publication->exists ? "ALTER" : "CREATE", name, publication->exists ? "ADD" : "FOR",
         found->name);
    FIND(found->is_partition && publication->via_root, ERROR, table,
         "%s is a partition, and the publication %s may send its changes as its parent's\nCapture the parent, or use "
         "a publication without publish_via_partition_root.",
         found->name, name);
    return ROWTAP_OK;
}

static rowtap_status judge_blind_spots(pg_findings *findings, const pg_publication *publication, const relation *found,
                                       rowtap_error **error)
{
    const pg_table *table = found->table;
    bool slow = false;
    for (size_t i = 0; i < table->key_count; i++)
        slow |= table->key[i].defeats_index;
    FIND(slow, WARNING, table,
         "the order of chunks defeats the index of %s, so each chunk sorts the table\nUnless the "
         "index is not a B-tree, set chunk.compare to default.",
         found->name);
    FIND(found->unpublished_columns, WARNING, table,
         "the generated columns of %s (%s) are left out\nCompute them "
         "downstream. PostgreSQL 18 can publish those that are stored.",
         found->name, found->unpublished_columns);
    FIND(table->partitioned, WARNING, table,
         "the log does not show rows that come or go when a partition of %s is attached, detached, dropped or "
         "truncated%s\nThe capture then stops with an error, and the table must be copied again.",
         found->name, publication->via_root ? "; through its root, VACUUM FULL looks the same" : "");
    FIND(found->inherited_from, INFO, table,
         "%s is captured without the rows of the tables that inherit from it\nName "
         "those too, if they are wanted.",
         found->name);
    return ROWTAP_OK;
}

static rowtap_status judge_relation(pg_findings *findings, const pg_publication *publication, const account *me,
                                    const relation *found, rowtap_error **error)
{
    if (found->kind != 'p')
        TRY(judge_leaf(findings, found, error));
    FIND(found->filtered, ERROR, found->table,
         "the publication %s has a row filter or a column list for %s\nUse a "
         "publication that has all of the table.",
         publication->name, found->name);
    if (!found->is_table)
        return ROWTAP_OK;
    TRY(judge_access(findings, me, found, error));
    TRY(judge_publishing(findings, publication, me, found, error));
    return judge_blind_spots(findings, publication, found, error);
}

static rowtap_status judge_publication(pg_findings *findings, const pg_publication *publication, const account *me,
                                       rowtap_error **error)
{
    const char *name = publication->temporary ? findings->link->source->server.name : publication->name;
    FIND(publication->exists && !publication->publishes_everything, ERROR, NULL,
         "the publication %s leaves out some kinds of change\nRun: ALTER PUBLICATION \"%s\" SET (publish = 'insert, "
         "update, delete, truncate');",
         name, name);
    FIND(
        !publication->exists && (!me->may_create || me->read_only) && !findings->link->source->server.standby, ERROR,
        NULL,
        "the account %s may not create a publication%s\nHave the tables' owner run CREATE PUBLICATION \"%s\" FOR TABLE "
        "...; or run: GRANT CREATE ON DATABASE %s TO %s;",
        me->user, me->read_only ? ", since its transactions are read-only" : "", name, me->database, me->user);
    return ROWTAP_OK;
}

static rowtap_status judge_tables(pg_findings *findings, const pg_publication *publication, PGresult *const results[2],
                                  pg_table *const *tables, size_t count, rowtap_error **error)
{
    pg_cells cells = pg_cells_of(results[0], 0);
    account me = {.user = pg_cell_text(&cells)};
    me.database = pg_cell_text(&cells);
    me.may_create = pg_cell_flag(&cells);
    me.read_only = pg_cell_flag(&cells);
    TRY(judge_publication(findings, publication, &me, error));
    for (int row = 0; row < PQntuples(results[1]); row++) {
        cells = pg_cells_of(results[1], row);
        size_t index = (size_t)pg_cell_number(&cells) - 1;
        if (index >= count)
            return FAIL(error, ROWTAP_BAD_DATA, "the server described a table that was not asked about");
        relation found = read_relation(cells, tables[index]);
        TRY(judge_relation(findings, publication, &me, &found, error));
    }
    return ROWTAP_OK;
}

rowtap_status pg_check_tables(pg_findings *findings, const pg_publication *publication, pg_ids ids,
                              pg_table *const *tables, rowtap_error **error)
{
    pg_link *link = findings->link;
    buffer list = {0};
    pg_append_ids(&list, ids);
    if (buffer_text(&list))
        buffer_printf(&link->sql, ACCOUNT_SQL RELATIONS_SQL, list.data, publication->with_generated ? "'', 's'" : "''",
                      publication->name);
    link->sql.failed |= list.failed;
    buffer_free(&list);
    PGresult *results[2];
    TRY(pg_link_run(link, results, 2, error));
    rowtap_status status = judge_tables(findings, publication, results, tables, ids.count, error);
    PQclear(results[0]);
    PQclear(results[1]);
    if (status == ROWTAP_OK && !publication->exists && link->source->server.standby)
        status = pg_advise_publication(findings, ids, error);
    return conclude(findings, status, error);
}

rowtap_status pg_describe_published(pg_link *link, const pg_publication *publication, pg_ids ids, pg_table **tables,
                                    rowtap_error **error)
{
    pg_describing how = {.publication = publication->name, .with_generated = publication->with_generated};
    TRY(pg_catalog_describe(link, ids, how, tables, error));
    for (size_t i = 0; i < ids.count; i++) {
        if (!tables[i])
            return FAIL(error, ROWTAP_BAD_SETUP, "a table was dropped while it was being described\nTry again.");
    }
    return ROWTAP_OK;
}

static rowtap_status check_found(pg_findings *findings, pg_ids ids, pg_table **tables, rowtap_error **error)
{
    pg_link *link = findings->link;
    const char *name = pg_source_publication(link->source);
    bool temporary = rowtap_config_get_number(link->source->config, "temporary");
    TRY(pg_check_server(findings, temporary ? NULL : link->source->server.name, error));
    pg_publication publication;
    TRY(pg_publication_look(link, name, &publication, error));
    if (temporary)
        TRY(pg_publication_choose_temporary(link, ids, "", &publication, error));
    TRY(pg_describe_published(link, &publication, ids, tables, error));
    TRY(pg_check_tables(findings, &publication, ids, tables, error));
    FIND(true, INFO, NULL,
         "the log does not show values that change when a table is rewritten, or an enum label or composite type is "
         "altered\nA rewrite stops the capture with an error. After altering a type, copy its tables again.");
    return ROWTAP_OK;
}

rowtap_status pg_check(pg_findings *findings, const rowtap_chosen_table *chosen, size_t count, rowtap_error **error)
{
    uint32_t *ids = memory_new(count, sizeof *ids);
    pg_table **tables = memory_new(count, sizeof *tables);
    rowtap_status status = ROWTAP_OK;
    if (!ids || !tables)
        status = FAIL_NO_MEMORY(error);
    if (status == ROWTAP_OK)
        status = pg_catalog_find(findings->link, chosen, count, ids, error);
    if (status == ROWTAP_OK)
        status = check_found(findings, (pg_ids){ids, count}, tables, error);
    for (size_t i = 0; tables && i < count; i++)
        pg_table_free(tables[i]);
    memory_free(tables);
    memory_free(ids);
    return status;
}
