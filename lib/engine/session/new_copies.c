/* A stale table waits for three things: the log, to come as far as the moment at which the table went stale, so that a
 * backlog of causes counts once; the brake; and a free worker, so that the host loses the old rows only when the new
 * ones are about to be read. */
#include "engine/session/new_copies.h"

#include "base/error.h"
#include "engine/session/chunk_worker.h"
#include "engine/session/lineage_handover.h"
#include "engine/session/monitor.h"
#include "engine/session/session.h"

#include <inttypes.h>

enum {
    RETRY_MS = 100 /* after the driver's "not now" */
};

static new_copy *find_or_add(session *run, size_t table)
{
    new_copies *stale = &run->stale;
    for (size_t i = 0; i < stale->count; i++) {
        if (stale->list[i].table == table)
            return &stale->list[i];
    }
    if (!ARRAY_RESERVE(stale->list, stale->capacity, stale->count + 1))
        return NULL;
    stale->list[stale->count] = (new_copy){.table = table, .name = statistics_name(&run->capture->stats, table)};
    return &stale->list[stale->count++];
}

static void await_brake(session *run, new_copy *copy)
{
    capture_state *capture = run->capture;
    int64_t now_ms = clock_now_ms();
    brake_end(&capture->copies, copy->name, now_ms);
    copy->is_running = false;
    copy->due_ms = brake_due_ms(&capture->copies, copy->name);
    if (copy->due_ms - now_ms >= 1000)
        rowtap_config_log_table(
            capture->config, ROWTAP_SEVERITY_WARNING, copy->name,
            "%s was only just copied, so its new copy waits for %" PRId64
            " s; until then its old rows stay, and its changes are withheld%s",
            copy->name, (copy->due_ms - now_ms) / 1000,
            copy->accept_may_help ? ". With accept=delete-where,update-where, most such changes need no copy" : "");
}

/* Drivers name the cause in the server's own terms, and the answer only decides on a hint. */
static bool may_be_set_change(const rowtap_config *config, const char *reason)
{
    return (strstr(reason, " by cascade ") || strstr(reason, " partition")) &&
           !(rowtap_config_accepts(config, ROWTAP_OP_DELETE_WHERE) &&
             rowtap_config_accepts(config, ROWTAP_OP_UPDATE_WHERE));
}

rowtap_status new_copies_admit(session *run, rowtap_record *record, rowtap_error **error)
{
    const capture_state *capture = run->capture;
    if (record->table >= run->staged.table_count || !record->reason)
        return FAIL(error, ROWTAP_BAD_DATA,
                    "the driver's log called a table stale that is not captured, or gave no reason\n"
                    "Report this to the driver's authors.");
    bool is_drop = record->kind == ROWTAP_RECORD_DROP;
    bool comes_and_goes = !run->stale.is_named[record->table] && !capture->replay_end;
    if (is_drop && !comes_and_goes && capture->driver->awaits_dropped_tables) {
        record->kind = ROWTAP_RECORD_TRUNCATE;
        return ROWTAP_OK;
    }

    if (is_drop && comes_and_goes)
        return ROWTAP_OK;
    mutex_lock(&run->lock);
    bool never_copied = merge_table_at(run->changes, record->table).never_copied;
    mutex_unlock(&run->lock);
    const char *name = run->staged.tables[record->table].schema->table.name;
    rowtap_status status =
        recovery_admit_new_copy(capture->config, name, never_copied, record->reason, is_drop ? NULL : error);
    if (status == ROWTAP_OK || !is_drop)
        return status;
    return FAIL_TABLE(error, ROWTAP_COPY_AGAIN, name,
                      "%s\nTake it out of the option tables, or if it has been made again, resume once with the "
                      "option copy_again=%s.",
                      record->reason, name);
}

/* A table that goes stale during its new copy may well do so during every one. That copy is therefore read to its end,
 * so that the host is not left with a fraction of the rows for as long as the brake holds. But the log no longer
 * shows its DDL, so that is not done if the reads could get hidden data. */
rowtap_status new_copies_add(session *run, const rowtap_record *record, rowtap_error **error)
{
    new_copy *copy = find_or_add(run, record->table);
    if (!copy)
        return FAIL_NO_MEMORY(error);
    copy->name = statistics_name(&run->capture->stats, copy->table); /* it may have been renamed during its new copy */
    bool is_drop = record->kind == ROWTAP_RECORD_DROP;
    if (!is_drop)
        recovery_warn(run->capture->config, copy->name, ROWTAP_PHASE_STALE, record->reason, NULL);
    statistics_set_phase(&run->capture->stats, copy->table, ROWTAP_PHASE_STALE);
    if (run->capture->driver->log_unfollow)
        run->capture->driver->log_unfollow(run->log, copy->table - run->unfollowed_count);
    copy->mark = session_want_mark(run);
    copy->accept_may_help = may_be_set_change(run->capture->config, record->reason);
    if (!copy->is_running)
        await_brake(run, copy);
    if (is_drop)
        copy->due_ms = 0;
    bool keeps_reading = copy->is_running && !is_drop && !lineage_may_read_hidden_data(run, copy->table);
    return merge_mark_stale(run->changes, copy->table, record->reason, keeps_reading, error);
}

static rowtap_status set_aside(session *run, new_copy *copy, rowtap_phase phase, const rowtap_error *fault,
                               rowtap_error **error)
{
    capture_state *capture = run->capture;
    TRY(brake_fail(&capture->copies, copy->name, clock_now_ms(), error));
    TRY(session_try_lock(run));
    recovery_warn(capture->config, copy->name, phase, fault->message, fault->remedy);
    statistics_set_phase(&capture->stats, copy->table, phase);
    copy->is_over = true;
    return session_unlock(run, merge_set_aside(run->changes, copy->table, phase, fault->message, false, error), error);
}

/* The table is there, but *error says why it cannot be captured. */
static rowtap_status refuse(session *run, new_copy *copy, rowtap_error **error)
{
    rowtap_error *fault = *error;
    rowtap_phase phase = ROWTAP_PHASE_DEFERRED;
    table_context table = {.is_named = run->stale.is_named[copy->table]};
    if (!recovery_after_refusal(run->capture->config, table, &phase)) {
        run->capture->recovering.gives_up = true;
        return fault->status;
    }
    *error = NULL;
    rowtap_status status = set_aside(run, copy, phase, fault, error);
    rowtap_error_free(fault);
    return status;
}

/* With the lock held, before the drop or the new copy that they belong to. */
static rowtap_status note_departed(session *run, const handover *texts, rowtap_error **error)
{
    run->stale.has_departed = texts->departed != NULL;
    return merge_set_departed(run->changes, texts->departed, error);
}

static rowtap_status await_return(session *run, new_copy *copy, rowtap_error **error)
{
    TRY(session_try_lock(run));
    rowtap_config_log_table(run->capture->config, ROWTAP_SEVERITY_WARNING, copy->name,
                            "table %s is gone; it is captured again if it returns", copy->name);
    copy->is_over = true;
    statistics_set_phase(&run->capture->stats, copy->table, ROWTAP_PHASE_DEFERRED);
    return session_unlock(
        run, merge_set_aside(run->changes, copy->table, ROWTAP_PHASE_DEFERRED, "the table is gone", true, error),
        error);
}

static rowtap_status drop(session *run, new_copy *copy, handover *texts, rowtap_error **error)
{
    TRY(lineage_hand_over(run, copy, NULL, texts, error));
    TRY(session_try_lock(run));
    rowtap_config_log_table(run->capture->config, ROWTAP_SEVERITY_INFO, copy->name, "table %s is gone", copy->name);
    copy->is_over = run->stale.dropped_tables = true;
    statistics_drop_table(&run->capture->stats, copy->table);
    rowtap_status status = note_departed(run, texts, error);
    return session_unlock(run, status == ROWTAP_OK ? merge_drop(run->changes, copy->table, error) : status, error);
}

/* No table has the name any more. */
static rowtap_status handle_missing_table(session *run, new_copy *copy, rowtap_error **error)
{
    if (!run->stale.is_named[copy->table]) {
        handover texts = {0};
        rowtap_status status = drop(run, copy, &texts, error);
        handover_free(&texts);
        return status;
    }
    if (run->capture->driver->awaits_dropped_tables)
        return await_return(run, copy, error);
    rowtap_error_set(error, ROWTAP_COPY_AGAIN,
                     "table %s was dropped or renamed\nTake it out of the option tables, or make it again.",
                     copy->name);
    rowtap_error_locate(error, copy->name, NULL);
    return recovery_is_table_fault(*error) ? refuse(run, copy, error) : ROWTAP_NO_MEMORY;
}

typedef struct partition_search {
    const rowtap_table *table;
    bool is_partition;
} partition_search;

static rowtap_status note_partition(void *context, const char *space, const char *local_name, bool named_only,
                                    rowtap_error **error)
{
    (void)error;
    partition_search *search = context;
    search->is_partition |=
        named_only && text_equal(space, search->table->space) && text_equal(local_name, search->table->local_name);
    return ROWTAP_OK;
}

/* The driver will not follow the table, as *error says. If it has become a partition, no wildcard wants it anyway. */
static rowtap_status refuse_or_drop(session *run, new_copy *copy, rowtap_error **error)
{
    partition_search search = {rowtap_schema_table(run->staged.tables[copy->table].schema), false};
    if (!run->stale.is_named[copy->table]) {
        rowtap_error *ignored = NULL;
        mutex_lock(&run->lock); /* the merge uses this connection too */
        run->control.driver->list_tables(run->control.handle, note_partition, &search, &ignored);
        mutex_unlock(&run->lock);
        rowtap_error_free(ignored);
    }
    if (!search.is_partition)
        return refuse(run, copy, error);
    error_clear(error);
    return handle_missing_table(run, copy, error);
}

static rowtap_status refuse_huge(session *run, const new_copy *copy, const rowtap_schema *schema, rowtap_error **error)
{
    uint64_t limit = (uint64_t)rowtap_config_get_number(run->capture->config, "copy_again.max_rows");
    uint64_t rows = 0;
    uint64_t bytes = 0;
    if (run->control.driver->estimate) {
        /* The merge uses this connection too, under the lock. */
        mutex_lock(&run->lock);
        rowtap_status status = run->control.driver->estimate(run->control.handle, schema, &rows, &bytes, error);
        mutex_unlock(&run->lock);
        if (status == ROWTAP_TABLE_CHANGED)
            error_clear(error);
        TRY(status == ROWTAP_TABLE_CHANGED ? STATUS_NOT_NOW : status);
    }
    if (rows <= limit)
        return ROWTAP_OK;
    run->capture->recovering.gives_up = true;
    mutex_lock(&run->lock);
    const char *reason = merge_table_at(run->changes, copy->table).reason;
    rowtap_error_set(error, ROWTAP_COPY_AGAIN,
                     "%s; %s has about %" PRIu64 " rows, more than copy_again.max_rows\nA new copy empties the table "
                     "first. Raise that limit, or resume once with the option copy_again=%s.",
                     reason ? reason : "a new copy is needed", copy->name, rows, copy->name);
    mutex_unlock(&run->lock);
    rowtap_error_locate(error, copy->name, NULL);
    return ROWTAP_COPY_AGAIN;
}

static rowtap_status announce_copy(session *run, new_copy *copy, const rowtap_schema *schema, const handover *texts,
                                   rowtap_error **error)
{
    capture_state *capture = run->capture;
    rowtap_position position = {0};
    TRY(capture->driver->log_position(run->log, &position, error));
    TRY(session_try_lock(run));
    rowtap_status status = selector_resume_table(&run->selection, copy->table, schema, texts->aliases, false, error);
    if (status == ROWTAP_OK)
        status = brake_start(&capture->copies, copy->name, clock_now_ms(), error);
    if (status == ROWTAP_OK)
        status = note_departed(run, texts, error);
    if (status != ROWTAP_OK) {
        mutex_unlock(&run->lock);
        return status;
    }
    rowtap_config_log_table(capture->config, ROWTAP_SEVERITY_INFO, copy->name, "copying %s again", copy->name);
    copy->is_running = true;
    run->planning[copy->table] = (table_planning){0};
    stage_set_schema(&run->staged, copy->table, schema);
    statistics_set_phase(&capture->stats, copy->table, ROWTAP_PHASE_COPYING);
    return session_unlock(run, merge_copy_again(run->changes, copy->table, schema, texts->aliases, &position, error),
                          error);
}

/* The log follows the table again, with this schema. */
static rowtap_status start_copy(session *run, new_copy *copy, const rowtap_schema *schema, rowtap_error **error)
{
    handover texts = {0};
    TRY(refuse_huge(run, copy, schema, error));
    rowtap_status status = lineage_hand_over(run, copy, schema, &texts, error);
    if (status == ROWTAP_OK)
        status = announce_copy(run, copy, schema, &texts, error);
    handover_free(&texts);
    return status;
}

static rowtap_status follow_again(session *run, new_copy *copy, rowtap_error **error)
{
    const rowtap_driver *driver = run->capture->driver;
    if (copy->is_unlisted)
        return handle_missing_table(run, copy, error);
    if (copy->table < run->unfollowed_count || !driver->log_follow) {
        session_stop(run);
        return STATUS_NOT_NOW;
    }
    TRY(session_connect(run, error));
    rowtap_schema *schema = NULL;
    rowtap_status status = driver->log_follow(run->log, copy->table - run->unfollowed_count, &schema, error);
    if (status == STATUS_NOT_FOUND)
        return handle_missing_table(run, copy, error);
    /* The table went stale in the batch that renamed it, so the driver and the host know it by different names. */
    if (status == ROWTAP_OK && !text_equal(rowtap_schema_table(schema)->name, copy->name)) {
        session_stop(run);
        status = STATUS_NOT_NOW;
    }
    if (status == ROWTAP_OK)
        status = start_copy(run, copy, schema, error);
    rowtap_schema_free(schema);
    if (copy->is_running)
        return status == ROWTAP_OK ? chunk_workers_start(run, error) : status;

    driver->log_unfollow(run->log, copy->table - run->unfollowed_count);
    if (status == ROWTAP_TABLE_CHANGED) {
        error_clear(error);
        return STATUS_NOT_NOW;
    }
    return !run->capture->recovering.gives_up && recovery_is_table_fault(*error) ? refuse_or_drop(run, copy, error)
                                                                                 : status;
}

/* With the lock held: forgets what is over, notes the copies that have ended, and counts those that run. */
static size_t review(session *run)
{
    new_copies *stale = &run->stale;
    size_t kept = 0;
    size_t running = 0;
    for (size_t i = 0; i < stale->count; i++) {
        new_copy *copy = &stale->list[i];
        merge_table_state table = merge_table_at(run->changes, copy->table);
        if (copy->is_running && !table.is_copying && table.is_stale) {
            await_brake(run, copy);
        } else if (copy->is_running && !table.is_copying) {
            brake_end(&run->capture->copies, copy->name, clock_now_ms());
            copy->is_over = true;
        }
        running += copy->is_running && !copy->is_over;
        if (!copy->is_over)
            stale->list[kept++] = *copy;
    }
    stale->count = kept;
    return running;
}

rowtap_status new_copies_start_due(session *run, rowtap_error **error)
{
    new_copies *stale = &run->stale;
    TRY(lineage_keep_track(run, error));
    if (!stale->count)
        return ROWTAP_OK;
    mutex_lock(&run->lock);
    size_t running = atomic_load(&run->stopping) ? SIZE_MAX : review(run);
    uint64_t marks_passed = run->marks_passed;
    mutex_unlock(&run->lock);

    /* One more than there are workers, so that they need not wait between tables. */
    size_t room = atomic_load(&run->capture->paused) ? 0 : run->capture->budget.workers + 1;
    for (size_t i = 0; i < stale->count && running < room && !atomic_load(&run->stopping); i++) {
        new_copy *copy = &stale->list[i];
        if (copy->is_running || copy->mark > marks_passed || copy->due_ms > clock_now_ms())
            continue;
        rowtap_status status = follow_again(run, copy, error);
        if (status_failed(status))
            return status;
        copy->due_ms = MAX(copy->due_ms, clock_now_ms() + RETRY_MS);
        running += copy->is_running;
    }
    /* A table that is gone may have been renamed, and should not wait for the next look. */
    if (stale->dropped_tables) {
        stale->dropped_tables = false;
        monitor_look_for_tables(run, false);
    }
    return ROWTAP_OK;
}

/* For a table that is stale when the session starts. */
static rowtap_status adopt(session *run, const table_selection *selected, size_t table, rowtap_error **error)
{
    const rowtap_driver *driver = run->capture->driver;
    const table_origin *origin = &selected->origins[table];
    new_copy *copy = find_or_add(run, table);
    if (!copy)
        return FAIL_NO_MEMORY(error);
    copy->is_unlisted = !origin->is_listed;
    if (copy->is_unlisted) {
        rowtap_status status = handle_missing_table(run, copy, error);
        return status == STATUS_NOT_NOW ? ROWTAP_OK : status;
    }
    if (!origin->is_held && !driver->log_follow)
        return start_copy(run, copy, selected->tables[table].schema, error);
    if (!origin->is_held)
        driver->log_unfollow(run->log, table - run->unfollowed_count);
    mutex_lock(&run->lock);
    copy->mark = session_want_mark(run);
    mutex_unlock(&run->lock);
    await_brake(run, copy);
    return ROWTAP_OK;
}

rowtap_status new_copies_open(session *run, const table_selection *selected, rowtap_error **error)
{
    run->stale.is_named = memory_new(selected->count, sizeof(bool));
    if (!run->stale.is_named)
        return FAIL_NO_MEMORY(error);
    run->stale.has_departed = merge_head(run->changes)->departed != NULL;
    for (size_t i = 0; i < selected->count; i++) {
        run->stale.is_named[i] = selected->origins[i].is_named;
        rowtap_status status =
            selected->origins[i].phase == ROWTAP_PHASE_STALE ? adopt(run, selected, i, error) : ROWTAP_OK;
        if (status == ROWTAP_TABLE_CHANGED)
            error_clear(error);
        else if (status_failed(status))
            return status;
        /* The log follows a table that the merge takes for stale, so the session cannot go on. */
        if (status != ROWTAP_OK)
            session_stop(run);
    }
    run->stale.dropped_tables = false;
    return ROWTAP_OK;
}

void new_copies_close(session *run)
{
    for (size_t i = 0; i < run->stale.count; i++)
        brake_end(&run->capture->copies, run->stale.list[i].name, clock_now_ms());
    memory_free(run->stale.list);
    memory_free(run->stale.is_named);
    run->stale = (new_copies){0};
}
