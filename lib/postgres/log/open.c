/* Opening the log. Nothing is made on the server until the whole set-up has passed its checks. Then the
 * order is: the publication, the slot, the definitions, and last the transaction that reads must wait for. A start that
 * is killed on the way leaves only what the next one adopts. */
#include "postgres/log/log.h"

#include "base/error.h"
#include "postgres/log/takeover.h"
#include "postgres/setup/check.h"
#include "postgres/setup/slot.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct opening {
    pg_log *log;
    const rowtap_head *resume;
    rowtap_chosen_table *chosen;
    const char *start;
    bool temporary;
    bool takes_over;
    pg_publication publication;
    pg_slot slot;
    /* The tables that are new to the capture. */
    rowtap_chosen_table *new_names;
    uint32_t *new_ids;
    pg_table **new_tables;
    size_t new_count;
} opening;

rowtap_status pg_log_recall_state(const pg_source *source, const rowtap_head *head, pg_state *state,
                                  rowtap_error **error)
{
    *state = (pg_state){0};
    memcpy(state->slot, source->server.name, PG_NAME_SIZE);
    snprintf(state->publication, PG_NAME_SIZE, "%s", pg_source_publication(source));
    if (head && !pg_state_parse(head->position.state, state))
        return FAIL(error, ROWTAP_BAD_OFFSET,
                    "the offset's position was not written by the PostgreSQL driver\nUse the offset of this capture.");
    return ROWTAP_OK;
}

static rowtap_status recall_position(pg_log *log, const rowtap_head *resume, rowtap_error **error)
{
    log->position = resume->position.point.offset;
    log->resumed_ordinal = resume->ordinal;
    log->read_until = resume->read_until.offset;
    if (!log->position || (resume->transaction && !pg_lsn_parse(resume->transaction, &log->resumed_point)))
        return FAIL(error, ROWTAP_BAD_OFFSET, "the offset's position is not an LSN\nUse the offset of this capture.");
    return ROWTAP_OK;
}

static rowtap_status sort_tables(opening *work, size_t count, rowtap_error **error)
{
    pg_watch *watch = &work->log->watch;
    watch->tables = memory_new(count, sizeof *watch->tables);
    watch->ids = memory_new(count, sizeof *watch->ids);
    work->new_names = memory_new(count, sizeof *work->new_names);
    work->new_ids = memory_new(count, sizeof *work->new_ids);
    work->new_tables = memory_new(count, sizeof *work->new_tables);
    if (!watch->tables || !watch->ids || !work->new_names || !work->new_ids || !work->new_tables)
        return FAIL_NO_MEMORY(error);
    watch->count = count;
    for (size_t i = 0; i < count; i++) {
        watch->tables[i].generation = 1;
        if (work->chosen[i].schema)
            TRY(pg_table_of_schema(work->chosen[i].schema, &watch->tables[i].known, error));
        else
            work->new_names[work->new_count++] = work->chosen[i];
    }
    return pg_catalog_find(&watch->link, work->new_names, work->new_count, work->new_ids, error);
}

/* The catalogue must not be older than the offset's definitions, nor the log than what its chunks saw. */
static rowtap_status await_replay(pg_log *log, rowtap_error **error)
{
    uint64_t wanted = MAX(log->position, MAX(log->resumed_point + 1, log->read_until));
    for (size_t i = 0; i < log->watch.count; i++)
        wanted = MAX(wanted, log->watch.tables[i].known ? log->watch.tables[i].known->notes.defined_at : 0);
    return pg_lookout_await(&log->lookout, log->state.slot, log->position, wanted, error);
}

/* Sets the state's timeline, after checking the offset against it. */
static rowtap_status identify(opening *work, uint64_t *flushed, rowtap_error **error)
{
    pg_log *log = work->log;
    pg_link *link = &log->stream.link;
    PGresult *result = NULL;
    TRY(pg_link_query(link, &result, error, "IDENTIFY_SYSTEM"));
    pg_cells cells = {result, 0, 1};
    pg_timeline current = {.number = pg_cell_id(&cells)};
    *flushed = pg_cell_lsn(&cells);
    PQclear(result);
    result = NULL;
    if (current.number > 1)
        TRY(pg_link_query(link, &result, error, "TIMELINE_HISTORY %" PRIu32, current.number));
    const char *history = pg_cell_text(&(pg_cells){result, 0, 1});
    uint64_t end = 0;
    pg_timeline_find(history, current.number, current.number, &current.start, &end);
    rowtap_status status = work->resume ? pg_log_check_history(log, *flushed, history, current, error) : ROWTAP_OK;
    PQclear(result);
    log->state.timeline = current;
    if (log->source->server.standby &&
        !work->resume) /* it reports what it has received, but can send only what it has replayed */
        *flushed = MIN(*flushed, log->watch.latest.high);
    return status;
}

static rowtap_status choose_names(opening *work, rowtap_error **error)
{
    pg_log *log = work->log;
    TRY(pg_publication_look(&log->watch.link, log->state.publication, &work->publication, error));
    if (work->resume && !work->publication.exists)
        return pg_log_refuse_history(log, "its publication was dropped", error);
    if (!work->temporary)
        return ROWTAP_OK;
    pg_temporary_name(&log->stream.link, log->state.slot);
    TRY(pg_publication_choose_temporary(&log->watch.link, (pg_ids){work->new_ids, work->new_count}, log->state.slot,
                                        &work->publication, error));
    memcpy(log->state.publication, work->publication.name, PG_NAME_SIZE);
    return ROWTAP_OK;
}

/* With no offset, an idle slot of our name is adopted. One that is of no more use holds nothing that could be lost. */
static rowtap_status look_for_slot(opening *work, uint64_t flushed, rowtap_error **error)
{
    pg_log *log = work->log;
    const char *name = log->state.slot;
    pg_slot *slot = &work->slot;
    TRY(pg_slot_look_when_free(&log->watch.link, name, slot, error));
    if (slot->exists && !slot->usable)
        return pg_slot_refuse_foreign(name, error);
    if (slot->holder)
        return pg_slot_refuse_held(name, slot, ROWTAP_BAD_SETUP, error);
    if (slot->exists && !slot->invalidated && !work->publication.exists && !work->takes_over)
        return FAIL(error, ROWTAP_BAD_SETUP,
                    "the replication slot %s has no publication of its name, and cannot be read with a newer one\nRun "
                    "rowtap drop to start afresh, or set the option name to another.",
                    name);
    const char *wanted = text_after(work->start, "position=");
    if (wanted && pg_lsn_parse(wanted, &log->position) && log->position > flushed)
        return FAIL(error, ROWTAP_BAD_USAGE, "the server's log ends at %s, before %s\nStart at an earlier position.",
                    pg_lsn_print(flushed).text, wanted);
    if (work->takes_over)
        TRY(pg_takeover_seek(log, slot, &work->publication, flushed, error));
    if (wanted && (!slot->exists || slot->invalidated || slot->confirmed > log->position))
        return FAIL(error, ROWTAP_HISTORY_LOST,
                    "no replication slot %s holds the log from %s\nSet the option name to a slot that does, or start "
                    "with a snapshot.",
                    name, wanted);
    if (slot->invalidated && text_equal(work->start, "earliest"))
        return pg_log_refuse_history(log, "the server has invalidated the slot, and removed its WAL", error);
    return ROWTAP_OK;
}

static void free_new_tables(opening *work)
{
    for (size_t i = 0; i < work->new_count; i++) {
        pg_table_free(work->new_tables[i]);
        work->new_tables[i] = NULL;
    }
}

static const pg_table *find_overlap(const opening *work, const pg_table *table)
{
    const pg_watch *watch = &work->log->watch;
    for (size_t i = 0, next_new = 0; i < watch->count && table->partitioned && table->leaf_count; i++) {
        const pg_table *other = watch->tables[i].known ? watch->tables[i].known : work->new_tables[next_new++];
        if (other != table && other->leaf_count && pg_table_leaf(table, other->leaves[0].id))
            return other;
    }
    return NULL;
}

/* The log sends each change once, so it cannot go to both a table and its partition. */
static rowtap_status refuse_overlaps(const opening *work, rowtap_error **error)
{
    const pg_watch *watch = &work->log->watch;
    for (size_t i = 0, next_new = 0; i < watch->count; i++) {
        const pg_table *table = watch->tables[i].known ? watch->tables[i].known : work->new_tables[next_new++];
        const pg_table *other = find_overlap(work, table);
        if (other)
            return FAIL_TABLE(error, ROWTAP_BAD_SETUP, other->name,
                              "%s and %s share a partition\nCapture either the table or its partitions.", table->name,
                              other->name);
    }
    return ROWTAP_OK;
}

static rowtap_status publish(opening *work, rowtap_error **error)
{
    pg_link *link = &work->log->watch.link;
    pg_ids ids = {work->new_ids, work->new_count};
    if (work->resume && ids.count == 0)
        return ROWTAP_OK;
    TRY(pg_describe_published(link, &work->publication, ids, work->new_tables, error));
    TRY(pg_check_tables(&(pg_findings){.link = link}, &work->publication, ids, work->new_tables, error));
    TRY(refuse_overlaps(work, error));
    pg_publication_sweep(link);
    work->log->owns_temporary_publication = work->publication.temporary;
    return pg_publication_publish(link, &work->publication, work->new_tables, ids.count, error);
}

static rowtap_status make_slot(opening *work, uint64_t flushed, rowtap_error **error)
{
    pg_log *log = work->log;
    const char *name = log->state.slot;
    bool failover = !work->temporary && rowtap_config_get_number(log->source->config, "postgres.failover");
    bool adopted = work->resume || (work->slot.exists && !work->slot.invalidated);
    if (!adopted) {
        TRY(pg_slot_drop(&log->watch.link, name, error));
        /* Making the slot flushes the log, so this snapshot's `high` can be reached at once. */
        TRY(pg_link_snapshot(&log->watch.link, &log->watch.latest, error));
        TRY(pg_slot_create(&log->stream.link, name, work->temporary, failover, error));
    }
    TRY(pg_slot_look(&log->watch.link, name, &work->slot, error));
    if (failover && !work->slot.failover)
        TRY(pg_link_query(&log->stream.link, NULL, error, "ALTER_REPLICATION_SLOT \"%s\" (FAILOVER true)", name));
    if (!log->position)
        log->position = MAX(work->slot.confirmed, text_equal(work->start, "latest") ? flushed : 0);
    return ROWTAP_OK;
}

/* A snapshot's xmax is only one past the last transaction to have ended. age() counts from the next to begin. */
static rowtap_status take_notes(opening *work, pg_notes *notes, rowtap_error **error)
{
    pg_watch *watch = &work->log->watch;
    TRY(pg_link_snapshot(&watch->link, &watch->latest, error));
    PGresult *result = NULL;
    TRY(pg_link_query(&watch->link, &result, error,
                      "SELECT x::text::int8 + age(x::xid) FROM pg_snapshot_xmax(pg_current_snapshot()) x"));
    *notes = (pg_notes){.defined_at = watch->latest.high,
                        .skips_earlier = work->resume || text_equal(work->start, "snapshot"),
                        .safe_xid = (uint64_t)pg_cell_number(&(pg_cells){result, 0, 0})};
    PQclear(result);
    return ROWTAP_OK;
}

/* The new tables were described before they were published. Usually nothing else has changed since. */
static rowtap_status describe_again(opening *work, rowtap_error **error)
{
    pg_link *link = &work->log->watch.link;
    pg_ids ids = {work->new_ids, work->new_count};
    PGresult *versions = NULL;
    TRY(pg_catalog_versions(link, ids, work->publication.name, &versions, error));
    bool same = true;
    for (size_t i = 0; i < ids.count; i++) {
        pg_version version = pg_version_read(versions, i);
        same &= version.fingerprint == work->new_tables[i]->fingerprint;
        work->new_tables[i]->membership = version.membership;
    }
    PQclear(versions);
    if (same)
        return ROWTAP_OK;
    free_new_tables(work);
    return pg_describe_published(link, &work->publication, ids, work->new_tables, error);
}

static rowtap_status define_new_tables(opening *work, rowtap_error **error)
{
    pg_watch *watch = &work->log->watch;
    pg_notes notes = {0};
    if (work->new_count) {
        TRY(describe_again(work, error));
        TRY(take_notes(work, &notes, error));
    }
    for (size_t i = 0, next_new = 0; i < watch->count; i++) {
        pg_watched *watched = &watch->tables[i];
        if (!watched->known) {
            const pg_table *table = work->new_tables[next_new++];
            if (!table->membership.route)
                return FAIL_TABLE(error, ROWTAP_BAD_SETUP, table->name,
                                  "%s left the publication while the capture was starting\nTry again.", table->name);
            pg_table *draft = pg_draft_from(table, 0);
            if (draft)
                draft->notes = notes;
            TRY(pg_draft_seal(draft, &watched->known, error));
            watched->polled = (pg_version){table->fingerprint, table->membership};
            work->chosen[i].schema = rowtap_schema_retain(watched->known->schema);
        }
        watch->ids[i] = watched->known->id;
    }
    return ROWTAP_OK;
}

/* A default would be shared by strangers, and the later one would adopt the slot from under the earlier. */
static rowtap_status require_name(const opening *work, rowtap_error **error)
{
    const rowtap_config *config = work->log->source->config;
    bool may_start = !work->resume || text_equal(rowtap_config_get(config, "on_history_lost"), "copy-again");
    if (may_start && !work->temporary && !rowtap_config_get(config, "name"))
        return FAIL(error, ROWTAP_BAD_USAGE,
                    "the capture has no name for its replication slot\nSet the option name to one that no other "
                    "capture of this server uses, or set temporary if it will never be resumed.");
    return ROWTAP_OK;
}

static rowtap_status open_log(opening *work, size_t count, rowtap_error **error)
{
    pg_log *log = work->log;
    uint64_t flushed = 0;
    TRY(require_name(work, error));
    TRY(pg_log_recall_state(log->source, work->resume, &log->state, error));
    if (work->resume)
        TRY(recall_position(log, work->resume, error));
    TRY(pg_check_server(&(pg_findings){.link = &log->watch.link}, work->temporary ? NULL : log->state.slot, error));
    TRY(sort_tables(work, count, error));
    if (log->source->server.standby)
        TRY(work->resume ? await_replay(log, error) : pg_link_snapshot(&log->watch.link, &log->watch.latest, error));
    TRY(identify(work, &flushed, error));
    TRY(choose_names(work, error));
    if (!work->resume)
        TRY(look_for_slot(work, flushed, error));
    TRY(publish(work, error));
    TRY(make_slot(work, flushed, error));
    TRY(define_new_tables(work, error));
    if (work->takes_over)
        TRY(pg_takeover_check_tables(log, error));
    log->watch.how = (pg_describing){log->state.publication, work->publication.with_generated, .with_fills = true};
    TRY(pg_log_start_stream(log, error));
    rowtap_status status = pg_watch_poll(&log->watch, error);
    return status == ROWTAP_TIMEOUT ? ROWTAP_OK : status;
}

rowtap_status pg_log_open(pg_source *source, const rowtap_head *resume, rowtap_chosen_table *tables, size_t count,
                          void **out, rowtap_error **error)
{
    *out = NULL;
    pg_log *log = memory_new(1, sizeof *log);
    if (!log)
        return FAIL_NO_MEMORY(error);
    log->source = source;
    log->watch.link.source = source;
    log->stream.link = log->lookout.link = (pg_link){.source = source, .kind = PG_LINK_REPLICATION};
    const char *until = text_after(rowtap_config_get(source->config, "until"), "position=");
    if (until)
        pg_lsn_parse(until, &log->until_lsn);

    opening work = {.log = log,
                    .resume = resume,
                    .chosen = tables,
                    .start = rowtap_config_get(source->config, "start"),
                    .takes_over = !resume && pg_takeover_wanted(source->config),
                    .temporary = !resume && rowtap_config_get_number(source->config, "temporary")};
    rowtap_status status = open_log(&work, count, error);
    free_new_tables(&work);
    memory_free(work.new_names);
    memory_free(work.new_ids);
    memory_free(work.new_tables);
    if (status == ROWTAP_OK)
        *out = log;
    else
        pg_log_close(log);
    return status;
}
