/* Polling the catalogue. A server on which nothing has committed is asked only for its snapshot, and only the tables
 * whose fingerprints have moved are described. */
#include "postgres/log/watch.h"

#include "base/error.h"
#include "postgres/catalog/change.h"

#include <inttypes.h>

enum {
    POLL_INTERVAL_MS = 1000,
    POLL_REST_FACTOR = 20, /* with very many tables, polls take at most this part of the time */
    DESCRIBE_BATCH = 256,
    MAX_SIGHTINGS_PER_TABLE = 16,
};

const pg_sighting *pg_watch_newest(const pg_watch *watch, size_t table)
{
    for (size_t i = watch->sighting_count; i-- > 0;) {
        if (watch->sightings[i].table == table)
            return &watch->sightings[i];
    }
    return NULL;
}

static void forget(pg_watch *watch, size_t index)
{
    pg_table_free(watch->sightings[index].seen);
    watch->sighting_count--;
    memmove(&watch->sightings[index], &watch->sightings[index + 1],
            (watch->sighting_count - index) * sizeof *watch->sightings);
}

void pg_watch_skip_to(pg_watch *watch, const pg_sighting *sighting)
{
    size_t table = sighting->table;
    for (size_t i = (size_t)(sighting - watch->sightings); i-- > 0;) {
        if (watch->sightings[i].table == table)
            forget(watch, i);
    }
}

/* A table that is attached while it has no pages brings no rows with it. Asking takes a plain reader's lock. */
static rowtap_status find_empty_partitions(pg_watch *watch, size_t table, pg_table *seen, rowtap_error **error)
{
    const pg_sighting *newest = pg_watch_newest(watch, table);
    for (size_t i = 0; seen && i < seen->leaf_count; i++) {
        pg_leaf *leaf = &seen->leaves[i];
        if (leaf->began_empty || pg_table_leaf(watch->tables[table].known, leaf->id))
            continue;
        const pg_leaf *earlier = newest && newest->seen ? pg_table_leaf(newest->seen, leaf->id) : NULL;
        if (earlier && earlier->path == leaf->path) {
            leaf->began_empty = earlier->began_empty;
            continue;
        }
        PGresult *result = NULL;
        rowtap_status status =
            pg_link_query(&watch->link, &result, error,
                          "SET LOCAL lock_timeout = 100; SELECT pg_relation_size('%" PRIu32 "') = 0", leaf->id);
        TRY(pg_link_defer(&watch->link, status, error));
        leaf->began_empty = pg_cell_flag(&(pg_cells){result, 0, 0});
        PQclear(result);
    }
    return ROWTAP_OK;
}

/* Takes *seen. A stream that lags far behind loses the newest of the steps in between, not the table's state. */
static rowtap_status add_sighting(pg_watch *watch, size_t table, pg_table **seen, rowtap_error **error)
{
    TRY(find_empty_partitions(watch, table, *seen, error));
    if (!ARRAY_RESERVE(watch->sightings, watch->sighting_capacity, watch->sighting_count + 1))
        return FAIL_NO_MEMORY(error);
    size_t waiting = 0;
    for (size_t i = 0; i < watch->sighting_count; i++) {
        if (watch->sightings[i].table == table && ++waiting == MAX_SIGHTINGS_PER_TABLE)
            forget(watch, i);
    }
    watch->sightings[watch->sighting_count++] = (pg_sighting){table, *seen, watch->latest.high};
    if (*seen)
        watch->tables[table].polled = (pg_version){(*seen)->fingerprint, (*seen)->membership};
    *seen = NULL;
    return ROWTAP_OK;
}

typedef struct batch {
    size_t tables[DESCRIBE_BATCH];
    uint32_t ids[DESCRIBE_BATCH];
    pg_version versions[DESCRIBE_BATCH];
    size_t count;
} batch;

static rowtap_status sight(pg_watch *watch, const batch *changed, rowtap_error **error)
{
    pg_table *seen[DESCRIBE_BATCH];
    TRY(pg_catalog_describe(&watch->link, (pg_ids){changed->ids, changed->count}, watch->how, seen, error));
    rowtap_status status = pg_link_snapshot(&watch->link, &watch->latest, error);
    for (size_t i = 0; i < changed->count; i++) {
        bool gone = !seen[i];
        if (status == ROWTAP_OK)
            status = add_sighting(watch, changed->tables[i], &seen[i], error);
        if (status == ROWTAP_OK && gone)
            watch->tables[changed->tables[i]].polled = changed->versions[i];
        pg_table_free(seen[i]);
    }
    return status;
}

static bool same_version(const pg_version *a, const pg_version *b)
{
    return a->fingerprint == b->fingerprint && a->membership.route == b->membership.route &&
           a->membership.version == b->membership.version;
}

static rowtap_status poll_tables(pg_watch *watch, size_t first, size_t count, rowtap_error **error)
{
    PGresult *result = NULL;
    rowtap_status status =
        pg_catalog_versions(&watch->link, (pg_ids){watch->ids + first, count}, watch->how.publication, &result, error);
    for (size_t next = 0; next < count && status == ROWTAP_OK;) {
        batch changed = {.count = 0};
        for (; next < count && changed.count < DESCRIBE_BATCH; next++) {
            changed.tables[changed.count] = first + next;
            changed.ids[changed.count] = watch->ids[first + next];
            changed.versions[changed.count] = pg_version_read(result, next);
            changed.count += !same_version(&changed.versions[changed.count], &watch->tables[first + next].polled);
        }
        if (changed.count)
            status = sight(watch, &changed, error);
    }
    PQclear(result);
    return status;
}

rowtap_status pg_watch_poll_table(pg_watch *watch, size_t table, rowtap_error **error)
{
    return poll_tables(watch, table, 1, error);
}

static bool same_snapshot(const pg_snapshot *a, const pg_snapshot *b)
{
    if (a->on_standby)
        return a->high == b->high;
    return a->xmax == b->xmax && bytes_equal(bytes_of(a->running, a->running_count * sizeof *a->running),
                                             bytes_of(b->running, b->running_count * sizeof *b->running));
}

rowtap_status pg_watch_poll(pg_watch *watch, rowtap_error **error)
{
    int64_t start_ms = clock_now_ms();
    pg_snapshot now = {0};
    rowtap_status status = pg_link_snapshot(&watch->link, &now, error);
    if (status == ROWTAP_OK && !same_snapshot(&now, &watch->covered))
        status = poll_tables(watch, 0, watch->count, error);
    bool first = watch->covered.xmax == 0;
    if (status == ROWTAP_OK) {
        pg_snapshot_free(&watch->covered);
        watch->covered = now;
    } else {
        pg_snapshot_free(&now);
    }
    int64_t end_ms = clock_now_ms();
    bool long_rest = watch->count > DESCRIBE_BATCH && !first;
    watch->next_poll_ms = end_ms + MAX(POLL_INTERVAL_MS, long_rest ? POLL_REST_FACTOR * (end_ms - start_ms) : 0);
    return status;
}

void pg_watch_replace(pg_watch *watch, size_t table, pg_table *next, rowtap_record *record)
{
    pg_watched *watched = &watch->tables[table];
    pg_table_free(watched->known);
    watched->known = next;
    watched->generation++;
    record->kind = ROWTAP_RECORD_SCHEMA;
    record->table = table;
    record->schema = next->schema;
}

rowtap_status pg_watch_apply(pg_watch *watch, uint64_t lsn, rowtap_record *record, rowtap_error **error)
{
    while (watch->sighting_count && watch->sightings[0].lsn <= lsn && !record->kind) {
        const pg_sighting *sighting = &watch->sightings[0];
        pg_table *next = NULL;
        TRY(pg_change_apply(watch->tables[sighting->table].known, sighting->seen, &next, error));
        if (next)
            pg_watch_replace(watch, sighting->table, next, record);
        forget(watch, 0);
    }
    return ROWTAP_OK;
}

size_t pg_watch_owner(const pg_watch *watch, uint32_t relation)
{
    for (size_t i = 0; i < watch->count; i++) {
        if (watch->ids[i] == relation)
            return i;
    }
    for (size_t i = 0; i < watch->count; i++) {
        if (watch->tables[i].known->partitioned && pg_table_leaf(watch->tables[i].known, relation))
            return i;
    }
    return SIZE_MAX;
}

void pg_watch_free(pg_watch *watch)
{
    pg_link_free(&watch->link);
    for (size_t i = 0; i < watch->count; i++)
        pg_table_free(watch->tables[i].known);
    for (size_t i = 0; i < watch->sighting_count; i++)
        pg_table_free(watch->sightings[i].seen);
    memory_free(watch->tables);
    memory_free(watch->ids);
    memory_free(watch->sightings);
    pg_snapshot_free(&watch->covered);
    pg_snapshot_free(&watch->latest);
}
