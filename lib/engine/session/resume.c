/* How a session starts: from an offset and the options to an open log and a merge. Nothing reaches the host before the
 * driver has accepted the offset's history. */
#include "engine/session/resume.h"

#include "base/error.h"
#include "core/offset/offset.h"
#include "core/position/watermark.h"
#include "core/row/placeholder.h"
#include "engine/session/merge_hooks.h"
#include "engine/session/monitor.h"
#include "engine/source/identity.h"
#include "engine/tables/inheritance.h"
#include "engine/tables/table_check.h"

enum {
    MAX_OVERTAKEN_STARTS = 16
};

typedef struct opening {
    session *run;
    const rowtap_offset *stored; /* NULL for a new capture */
    const rowtap_error *lost;    /* if the server has lost the history of `stored`, the error that said so */
    const char *identity;
    bool is_other_server; /* than that of `stored`, which only a lost history allows */
    table_selection selected;
    const char **aliases; /* for each table whose copy starts now */
    const char *departed;
    rowtap_offset *start;
} opening;

/* The index of the first table that the host has never had a schema of. The merge announces those itself. */
static size_t known_end(const table_selection *selected)
{
    size_t end = selected->kept_end;
    while (end < selected->count && table_selection_is_known(&selected->origins[end]))
        end++;
    return end;
}

static bool repeats_schemas(const capture_state *capture)
{
    return !capture->has_started && rowtap_config_get_number(capture->config, "repeat_schemas");
}

/* A table that is copied again is emptied before its schema comes, since no fill value describes its old rows. Returns
 * NULL without memory. */
static rowtap_batch *make_notices(const opening *open)
{
    rowtap_batch *batch = batch_new();
    bool made = batch && (!open->lost || batch_add_notice(batch, ROWTAP_OP_HISTORY_LOST, NULL, 0, open->lost->message));
    for (size_t i = 0; made && i < open->selected.unfollowed_count; i++) {
        const table_origin *origin = &open->selected.origins[i];
        if (origin->fault && origin->phase != ROWTAP_PHASE_STALE)
            made = batch_add_notice(batch, ROWTAP_OP_SET_ASIDE, open->selected.tables[i].schema, i,
                                    origin->fault->message);
    }
    for (size_t i = open->selected.kept_end, end = known_end(&open->selected); made && i < end; i++) {
        if (open->selected.origins[i].phase != ROWTAP_PHASE_STALE)
            made = batch_add_table_event(batch, ROWTAP_OP_TRUNCATE, open->selected.tables[i].schema, i) &&
                   batch_add_table_event(batch, ROWTAP_OP_SCHEMA, open->selected.tables[i].schema, i);
    }
    bool repeats = repeats_schemas(open->run->capture);
    for (size_t i = open->selected.unfollowed_count; made && repeats && i < open->selected.kept_end; i++)
        made = batch_add_table_event(batch, ROWTAP_OP_SCHEMA, open->selected.tables[i].schema, i);
    if (made)
        return batch;
    rowtap_batch_free(batch);
    return NULL;
}

/* Works out which schema the host has for a table of the stored offset. That takes the rules of that time. */
static rowtap_status recall_schema(const opening *open, size_t table, rowtap_error **error)
{
    session *run = open->run;
    const table_origin *origin = &open->selected.origins[table];
    const rowtap_table_progress *stored = origin->stored;
    if (!stored || stored->phase == ROWTAP_PHASE_DEFERRED || !stored->schema->table.column_count)
        return ROWTAP_OK;
    const char *rules = rowtap_offset_head(open->stored)->selection;
    if (!rules || !*rules) {
        known_tables_assume(&run->capture->known, table, stored->schema);
        return ROWTAP_OK;
    }
    if (!origin->is_kept && !text_equal(rules, run->selection.rules.text.data))
        return ROWTAP_OK;
    view seen = {0};
    rowtap_status status = view_rebind(&run->selection.rules, NULL, stored->schema, stored->aliases, &seen, NULL);
    if (status == ROWTAP_OK)
        known_tables_assume(&run->capture->known, table, seen.shown);
    view_free(&seen);
    return status == ROWTAP_NO_MEMORY ? FAIL_NO_MEMORY(error) : ROWTAP_OK;
}

static rowtap_status start_merge(const opening *open, rowtap_error **error)
{
    session *run = open->run;
    size_t announced_end = repeats_schemas(run->capture) ? 0 : open->selected.kept_end;
    for (size_t i = 0; i < open->selected.count; i++) {
        const rowtap_table_progress *table = rowtap_offset_table(open->start, i);
        if (phase_is_followed(table->phase))
            TRY(selector_resume_table(&run->selection, i, table->schema, table->aliases, i < announced_end, error));
    }
    if (!known_tables_start(&run->capture->known, open->start))
        return FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < open->selected.count && !repeats_schemas(run->capture); i++)
        TRY(recall_schema(open, i, error));
    TRY(statistics_set_tables(&run->capture->stats, open->start, error));
    TRY(stage_open(&run->staged, open->start, error));
    run->staged.first_followed = run->unfollowed_count;
    run->planning = memory_new(open->selected.count, sizeof *run->planning);
    merge_settings settings = merge_hooks_of(run);
    settings.notices = run->planning ? make_notices(open) : NULL;
    if (!settings.notices)
        return FAIL_NO_MEMORY(error);
    TRY(merge_new(&settings, open->start, open->selected.count - known_end(&open->selected), open->stored != NULL,
                  &run->changes, error));
    /* The next session starts from the newest offset, which must say which tables have just gone stale. */
    for (size_t i = 0; i < open->selected.count; i++) {
        if (open->selected.origins[i].phase == ROWTAP_PHASE_STALE && !open->selected.origins[i].is_kept)
            TRY(merge_mark_stale(run->changes, i, NULL, false, error));
    }
    return merge_flush(run->changes, error);
}

static bool starts_copy(const table_origin *origin)
{
    return !origin->is_kept && phase_is_followed(origin->phase);
}

/* The tables that go on with the schema and aliases that the offset has. None does after a lost history, since it could
 * not be traced later. */
static rowtap_status list_staying(const opening *open, byte_set *names, rowtap_error **error)
{
    for (size_t i = 0; i < open->selected.count && !open->lost; i++) {
        const table_origin *origin = &open->selected.origins[i];
        if (origin->stored && !starts_copy(origin) &&
            byte_set_add(names, bytes_of_text(origin->name)) == BYTE_SET_ABSENT)
            return FAIL_NO_MEMORY(error);
    }
    return ROWTAP_OK;
}

static bool is_staying(const void *names, const char *name)
{
    return byte_set_find(names, bytes_of_text(name)) != BYTE_SET_ABSENT;
}

/* A rename during the start is no fault of its table, unless it comes every time. */
static rowtap_status trace_renames(const opening *open, lineage *renames, rowtap_error **error)
{
    session *run = open->run;
    const rowtap_schema **described = memory_new(open->selected.count, sizeof(rowtap_schema *));
    rowtap_status status = described ? ROWTAP_OK : FAIL_NO_MEMORY(error);
    size_t count = 0;
    for (size_t i = 0; i < open->selected.count && status == ROWTAP_OK; i++) {
        const rowtap_schema *schema = open->selected.tables[i].schema;
        if (schema && starts_copy(&open->selected.origins[i]))
            described[count++] = schema;
        else if (schema && schema_is_placeholder(schema))
            status = lineage_add_unfit(renames, run->control.handle, &schema->table, error);
    }
    if (status == ROWTAP_OK)
        status = lineage_trace(renames, described, count, error);
    memory_free(described);
    if (status == ROWTAP_TABLE_CHANGED && ++run->capture->overtaken_starts < MAX_OVERTAKEN_STARTS) {
        error_clear(error);
        session_stop(run);
        return STATUS_NOT_NOW;
    }
    run->capture->overtaken_starts = 0;
    return status;
}

static rowtap_status inherit(const opening *open, lineage *renames, size_t index, rowtap_error **error)
{
    const table_origin *origin = &open->selected.origins[index];
    const rowtap_schema *schema = open->selected.tables[index].schema;
    const char **aliases = &open->aliases[index];
    if (!schema || !starts_copy(origin))
        return ROWTAP_OK;
    if (origin->stored && !memory_replace_text(aliases, origin->stored->aliases))
        return FAIL_NO_MEMORY(error);
    TRY(inheritance_take(renames, origin->stored ? origin->stored->schema : NULL, schema, aliases, error));
    if (table_selection_is_known(origin) && !open->lost)
        return inheritance_forget_unused(&open->run->selection, &schema->table, aliases, error);
    size_t end = 0;
    if (table_selection_is_known(origin) || !renames->departed.count || lineage_find(renames, origin->name, &end) < end)
        return ROWTAP_OK;
    /* It is no departed table, so it gets the check that table_check_rules has put off. */
    rowtap_status status = view_try(&open->run->selection.rules, open->run->capture->driver, schema, NULL, error);
    if (status != ROWTAP_OK)
        rowtap_error_locate(error, origin->name, NULL);
    return status;
}

/* Gives the tables whose copies start now the former names that their rules need, and lists those that depart. */
static rowtap_status follow_renames(opening *open, rowtap_error **error)
{
    session *run = open->run;
    open->aliases = memory_new(open->selected.count, sizeof *open->aliases);
    if (!open->aliases ||
        (open->stored && !memory_replace_text(&open->departed, rowtap_offset_head(open->stored)->departed)))
        return FAIL_NO_MEMORY(error);
    bool loses_tables = open->stored && open->selected.count < offset_table_count(open->stored);
    if (run->capture->replay_end || !(loses_tables || table_selection_has_news(&open->selected)))
        return ROWTAP_OK;

    lineage renames = {run->capture->config, &run->selection, open->is_other_server ? NULL : run->log, open->stored,
                       .is_history_lost = open->lost != NULL};
    byte_set staying = {0};
    rowtap_status status = trace_renames(open, &renames, error);
    for (size_t i = 0; i < open->selected.count && status == ROWTAP_OK; i++)
        status = inherit(open, &renames, i, error);
    if (status == ROWTAP_OK && renames.count)
        status = list_staying(open, &staying, error);
    if (status == ROWTAP_OK)
        status = inheritance_list_departed(&renames, is_staying, &staying, &open->departed, error);
    byte_set_free(&staying);
    lineage_free(&renames);
    return status;
}

static rowtap_point followed_until(const opening *open, const rowtap_table_progress *stored)
{
    if (open->lost)
        return (rowtap_point){0};
    return phase_is_followed(stored->phase) ? rowtap_offset_head(open->stored)->position.point : stored->since;
}

static rowtap_status add_table(const opening *open, size_t index, rowtap_error **error)
{
    const rowtap_schema *schema = open->selected.tables[index].schema;
    const table_origin *origin = &open->selected.origins[index];
    if (!schema)
        return FAIL(error, ROWTAP_BAD_DATA, "the driver gave no schema for table %s", origin->name);
    rowtap_table_progress table = {.size = sizeof table, .schema = schema, .phase = origin->phase};
    if (origin->is_kept) {
        table = *origin->stored;
    } else if (origin->phase == ROWTAP_PHASE_STALE) {
        table.schema = origin->stored->schema;
        table.reason = origin->fault ? origin->fault->message : origin->stored->reason;
    } else if (origin->phase == ROWTAP_PHASE_DEFERRED) {
        table.reason = origin->fault->message;
    } else if (origin->phase == ROWTAP_PHASE_COPYING && !open->stored &&
               !text_equal(rowtap_config_get(open->run->capture->config, "start"), "snapshot")) {
        table.phase = ROWTAP_PHASE_STREAMING;
        table.never_copied = true;
    }
    table.aliases = origin->stored && !starts_copy(origin) ? origin->stored->aliases : open->aliases[index];
    if (origin->stored && !phase_is_followed(table.phase))
        table.since = followed_until(open, origin->stored);
    return rowtap_offset_add_table(open->start, &table, error);
}

/* Ranges that were finished in one order would mean other keys in another. */
static rowtap_status check_key_order(const opening *open, const char *order, rowtap_error **error)
{
    for (size_t i = open->selected.unfollowed_count; i < open->selected.kept_end; i++) {
        const char *began = rowtap_offset_head(open->stored)->key_order;
        const table_origin *origin = &open->selected.origins[i];
        if (origin->phase != ROWTAP_PHASE_STREAMING && !text_equal(began, order))
            return FAIL_TABLE(error, ROWTAP_BAD_USAGE, origin->name,
                              "the copy of %s began in the key order \"%s\", and cannot go on in \"%s\"\n"
                              "Restore chunk.compare and chunk.locale, or resume once with the option copy_again=%s.",
                              origin->name, began, order, origin->name);
    }
    return ROWTAP_OK;
}

static rowtap_status open_selection(const opening *open, rowtap_error **error)
{
    session *run = open->run;
    rule_set *rules = &run->selection.rules;
    TRY(selector_open(&run->selection, run->capture->config, run->capture->driver, open->selected.count, error));
    TRY(rules_set_key(rules, &run->capture->key, error));
    TRY(table_check_rules(run->control, rules, open->stored, &open->selected, error));
    /* A table that has a rule may well have been dropped since, or taken out of a running capture. */
    bool is_proven = open->stored && text_equal(rowtap_offset_head(open->stored)->selection, rules->text.data);
    return run->capture->has_started || is_proven ? ROWTAP_OK : rules_refuse_unused(rules, error);
}

static rowtap_point highest_watermark(const opening *open)
{
    rowtap_point highest = {0};
    for (size_t i = open->selected.unfollowed_count; i < open->selected.kept_end; i++) {
        const rowtap_table_progress *table = open->selected.origins[i].stored;
        for (size_t n = 0; n < table->range_count; n++) {
            const rowtap_finished_range *range = &table->ranges[n];
            if (range->watermark && point_before(highest, range->watermark->high))
                highest = range->watermark->high;
        }
    }
    return highest;
}

static bool resumes_a_copy(const opening *open)
{
    for (size_t i = open->selected.unfollowed_count; i < open->selected.kept_end; i++) {
        if (open->selected.origins[i].phase != ROWTAP_PHASE_STREAMING)
            return true;
    }
    return false;
}

static rowtap_status open_log(opening *open, rowtap_error **error)
{
    session *run = open->run;
    const rowtap_driver *driver = run->capture->driver;
    const rowtap_head *stored = open->stored ? rowtap_offset_head(open->stored) : NULL;
    const rowtap_head *resume = open->lost ? NULL : stored;
    rowtap_head head = resume ? *resume : (rowtap_head){.size = sizeof head};
    head.driver = driver->name;
    head.identity = resume ? resume->identity : open->identity;
    head.key_order = run->capture->comparator->name;
    head.selection = run->selection.rules.text.data;
    head.generation = stored ? stored->generation + (open->lost != NULL) : 0;
    TRY(check_key_order(open, head.key_order, error));

    run->generation = head.generation;
    run->unfollowed_count = open->selected.unfollowed_count;
    rowtap_head told = resume ? *resume : head;
    told.read_until = highest_watermark(open);
    told.copying = resumes_a_copy(open);
    told.replay_end = run->capture->replay_end;
    told.lists_all_tables = !run->capture->replay_end;
    for (size_t i = 0; i < run->unfollowed_count; i++)
        told.lists_all_tables &= open->selected.origins[i].phase != ROWTAP_PHASE_STALE;
    TRY(driver->log_open(run->control.handle, resume ? &told : NULL, open->selected.tables + run->unfollowed_count,
                         open->selected.count - run->unfollowed_count, &run->log, error));
    atomic_store(&run->log_is_open, true);
    TRY(follow_renames(open, error));
    head.departed = open->departed;
    TRY(driver->log_position(run->log, &head.position, error));
    if (!resume && driver->log_started_inside)
        head.transaction = driver->log_started_inside(run->log, &head.ordinal);
    TRY(rowtap_offset_new(&head, &open->start, error));
    for (size_t i = 0; i < open->selected.count; i++)
        TRY(add_table(open, i, error));
    return ROWTAP_OK;
}

/* What the lost history left on this source, such as a slot that is no longer valid, would be in the new one's way. */
static rowtap_status check_history(opening *open, rowtap_error **error)
{
    driver_connection control = open->run->control;
    const rowtap_head *head = rowtap_offset_head(open->stored);
    rowtap_status status = identity_check(head, control, open->identity, error);
    if (!open->lost)
        return status;
    if (status == ROWTAP_BAD_OFFSET) {
        error_clear(error);
        open->is_other_server = true;
        return ROWTAP_OK;
    }
    TRY(status);
    return control.driver->drop ? control.driver->drop(control.handle, head, error) : ROWTAP_OK;
}

/* A first start with nothing to capture is a mistake to report, not a table to wait for. */
static rowtap_status refuse_empty_start(const opening *open, rowtap_error **error)
{
    const table_selection *selected = &open->selected;
    if (open->stored || selected->unfollowed_count < selected->count ||
        selected->origins[0].phase != ROWTAP_PHASE_DEFERRED)
        return ROWTAP_OK;
    open->run->capture->recovering.gives_up = true;
    error_copy(error, selected->origins[0].fault);
    return selected->origins[0].fault->status;
}

static rowtap_status choose_tables(opening *open, rowtap_error **error)
{
    capture_state *capture = open->run->capture;
    table_selection *selected = &open->selected;
    table_selection_context context = {
        .offset = open->stored, .recovering = &capture->recovering, .copies = &capture->copies};
    context.postpones_new =
        open->stored && !open->lost && !capture->admits_new_tables && monitor_postpones_tables(capture);
    /* A replay has the tables of its first offset, as they stand there. */
    if (capture->replay_end)
        context = (table_selection_context){.offset = open->stored, .is_trial = true};
    TRY(table_selection_make(open->run->control, capture->config, context, selected, error));
    if (capture->replay_end)
        table_selection_cut(selected, selected->kept_end);
    /* Opening the log makes the same checks, so a first start is spared them unless it has met a fault. */
    if (open->stored || capture->recovering.table_count)
        TRY(table_check_set_aside_unfit(open->run->control, capture->config, open->stored != NULL, selected, error));
    return refuse_empty_start(open, error);
}

static void warn_of_faults(const opening *open)
{
    for (size_t i = 0; i < open->selected.count; i++) {
        const table_origin *origin = &open->selected.origins[i];
        const rowtap_config *config = open->run->capture->config;
        if (origin->fault)
            recovery_warn(config, origin->name, origin->phase, origin->fault->message, origin->fault->remedy);
        else if (origin->phase == ROWTAP_PHASE_DEFERRED && origin->stored->reason && !open->run->capture->has_started)
            recovery_warn(config, origin->name, origin->phase, origin->stored->reason, "See rowtap check.");
    }
}

/* Its truncates are queued by now. A pipeline whose target loses them makes the request again. */
static rowtap_status note_copy_request(capture_state *capture, rowtap_error **error)
{
    const char *request = rowtap_config_get(capture->config, "copy_again");
    if (!request)
        return ROWTAP_OK;
    capture->copy_again_batches = batch_queue_count(&capture->queue);
    return memory_replace_text(&capture->last_copy_again, request) ? ROWTAP_OK : FAIL_NO_MEMORY(error);
}

static rowtap_status open_all(opening *open, rowtap_error **error)
{
    session *run = open->run;
    TRY(run->capture->driver->connect(run->source, &run->control.handle, &open->identity, error));
    if (open->stored)
        TRY(check_history(open, error));
    TRY(choose_tables(open, error));
    TRY(open_selection(open, error));
    TRY(open_log(open, error));
    TRY(start_merge(open, error));
    TRY(note_copy_request(run->capture, error));
    warn_of_faults(open);
    debug_trace_start(&run->trace, run->capture->config, open->start);
    recovery_free(&run->capture->recovering);
    run->capture->has_started = true;
    run->capture->admits_new_tables = false;
    if (open->selected.has_postponed)
        monitor_postpone(run);
    atomic_store(&run->resumed, true);
    statistics_set_connected(&run->capture->stats, true);
    return new_copies_open(run, &open->selected, error);
}

rowtap_status session_resume(session *run, const rowtap_offset *resume, rowtap_error **error)
{
    opening open = {.run = run, .stored = resume, .lost = run->capture->recovering.history};
    rowtap_status status = open_all(&open, error);
    rowtap_offset_free(open.start);
    for (size_t i = 0; open.aliases && i < open.selected.count; i++)
        memory_free(open.aliases[i]);
    memory_free(open.aliases);
    memory_free(open.departed);
    table_selection_free(&open.selected);
    return status;
}
