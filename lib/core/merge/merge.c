/* Creates and restores the merge, moves it along the log, and makes the offset of each batch. Every batch leaves
 * through merge_emit. */
#include "core/merge/internal.h"

#include "base/error.h"
#include "core/offset/offset.h"

void merge_mark_active(merge *state, size_t table, bool changed)
{
    ASSERT(table < state->table_count && state->tables[table].in_offset != MERGE_DROPPED);
    merge_table *touched = &state->tables[table];
    if (!touched->is_listed)
        state->active[state->active_count++] = table;
    touched->is_listed = true;
    touched->changed |= changed;
}

static rowtap_status record_table(merge *state, size_t index, rowtap_offset *offset, rowtap_error **error)
{
    merge_table *table = &state->tables[index];
    table->changed |= spans_coalesce(&table->map, state->head.position.point);
    if (!table->changed)
        return ROWTAP_OK;
    table->changed = false;
    state->unsent = true;
    rowtap_table_progress progress = {.schema = table->schema,
                                      .phase = table->is_stale ? ROWTAP_PHASE_STALE : table->phase,
                                      .never_copied = table->never_copied,
                                      .reason = table->reason,
                                      .since = table->since,
                                      .aliases = table->aliases,
                                      .scope = table->is_stale ? NULL : table->scope,
                                      .next_scope = table->is_stale ? NULL : table->next_scope,
                                      .rows_copied = table->map.rows};
    TRY(offset_set_table(offset, table->in_offset, &progress, error));
    return table->is_stale ? ROWTAP_OK : spans_record(&table->map, offset, table->in_offset, error);
}

static rowtap_status update_offset(merge *state, rowtap_error **error)
{
    rowtap_head head = state->head;
    const rowtap_head *old = rowtap_offset_head(state->offset);
    head.driver = old->driver;
    head.identity = old->identity;
    head.key_order = old->key_order;
    head.generation = old->generation;
    head.selection = old->selection;
    head.pending_xids = state->pending;
    if (!state->copying_count)
        head.pending_count = 0;

    rowtap_offset *offset = NULL;
    rowtap_status status = offset_derive(state->offset, &head, &offset, error);
    for (size_t i = 0; status == ROWTAP_OK && i < state->active_count; i++)
        status = record_table(state, state->active[i], offset, error);
    rowtap_offset_free(status == ROWTAP_OK ? state->offset : offset);
    if (status == ROWTAP_OK)
        state->offset = offset;
    return status;
}

rowtap_status merge_emit(merge *state, rowtap_batch *batch, rowtap_error **error)
{
    rowtap_status status = batch ? update_offset(state, error) : FAIL_NO_MEMORY(error);
    if (status != ROWTAP_OK) {
        rowtap_batch_free(batch);
        return status;
    }
    batch->offset = rowtap_offset_retain(state->offset);
    batch->free_offset = rowtap_offset_free;
    state->unsent = false;
    return state->settings.deliver(state->settings.context, batch, error);
}

/* A table's snapshot is done when all of it is one finished span, and the log has passed every watermark. Before that,
 * an update may still move a row from a range whose read saw the update into one whose read did not, and the row may
 * then need a read of its own. */
static bool is_copied(const merge_table *table)
{
    return table->map.count == 1 && table->map.spans[0].finished && !table->map.spans[0].watermark;
}

void merge_start_copy(merge *state, size_t table)
{
    /* Pending xids are not tracked while no table is being copied, so the list is out of date. It is not needed: the
     * driver delays this table's reads until the earlier transactions are visible. */
    if (state->copying_count++ == 0)
        state->head.pending_count = 0;
    state->first_unread = MIN(state->first_unread, table);
    state->tables[table].phase = ROWTAP_PHASE_COPYING;
    state->tables[table].is_new_copy = true;
    state->tables[table].unsure_reads = 0;
}

void merge_end_copy(merge *state, size_t table, rowtap_phase phase)
{
    merge_table *copy = &state->tables[table];
    state->copying_count -= phase_is_copying(copy->phase);
    spans_free(&copy->map);
    table_forget_scopes(copy);
    table_guard_reads(state, copy, 0);
    copy->phase = phase;
    copy->is_new_copy = false;
    merge_mark_active(state, table, true);
}

static rowtap_status finish_snapshot(merge *state, size_t index, rowtap_error **error)
{
    ASSERT(!state->head.transaction);
    merge_table *table = &state->tables[index];
    if (table->next_scope && !table->is_stale) {
        TRY(table_take_next_scope(state, index, error));
        return update_offset(state, error);
    }
    merge_end_copy(state, index, table->is_stale ? ROWTAP_PHASE_STALE : ROWTAP_PHASE_STREAMING);
    if (table->is_stale)
        return update_offset(state, error);

    rowtap_batch *batch = batch_new();
    if (batch && !batch_add_table_event(batch, ROWTAP_OP_SNAPSHOT_DONE, table->schema, index)) {
        rowtap_batch_free(batch);
        batch = NULL;
    }
    return merge_emit(state, batch, error);
}

static bool is_active(const merge_table *table)
{
    for (size_t i = 0; i < table->map.count; i++) {
        if (table->map.spans[i].read || table->map.spans[i].watermark)
            return true;
    }
    return is_copied(table) || table->is_new_copy;
}

rowtap_status merge_advance(merge *state, rowtap_error **error)
{
    TRY(update_offset(state, error));
    for (size_t i = 0; i < state->active_count && !state->head.transaction; i++) {
        size_t table = state->active[i];
        for (bool delivered = true; delivered;)
            TRY(reads_deliver_one(state, table, &delivered, error));
        if (is_copied(&state->tables[table]))
            TRY(finish_snapshot(state, table, error));
    }

    size_t kept = 0;
    for (size_t i = 0; i < state->active_count; i++) {
        merge_table *table = &state->tables[state->active[i]];
        table->is_listed = is_active(table);
        if (table->is_listed)
            state->active[kept++] = state->active[i];
    }
    state->active_count = kept;
#ifdef ROWTAP_ASSERTIONS
    merge_check_invariants(state);
#endif
    return ROWTAP_OK;
}

bool merge_move_head(merge *state, const rowtap_position *position, const char *transaction, uint64_t ordinal)
{
    rowtap_head *head = &state->head;
    state->unsent |= rowtap_point_compare(head->position.point, position->point) != 0 || head->ordinal != ordinal;
    head->position.point = position->point;
    head->ordinal = ordinal;
    return memory_replace_text(&head->position.text, position->text) &&
           memory_replace_text(&head->position.state, position->state) &&
           memory_replace_text(&head->transaction, transaction);
}

/* While no table is being copied or is stale, the batch goes to the host as it is, unless `must_route` is set. A driver
 * without log_unfollow still sends the changes of a table that the merge has made stale. */
static rowtap_status route_staged(merge *state, rowtap_batch *batch, bool must_route, const stage *staged,
                                  rowtap_error **error)
{
    if (merge_is_complete(state) && !must_route) {
        state->head.begun = staged->begun;
        return ROWTAP_OK;
    }
    TRY(route_batch(state, batch, error)); /* which may start a copy */
    return state->copying_count ? pending_add(state, batch, error) : ROWTAP_OK;
}

rowtap_status merge_take_log(merge *state, stage *staged, const rowtap_position *position, rowtap_error **error)
{
    ASSERT(merge_accepts_log(state));
    /* Even with no snapshot, routing is needed to put new schemas in the offset, and to write the begin event of a
     * transaction whose earlier changes were all dropped. */
    bool must_route = staged->must_route || (state->head.transaction && !state->head.begun);
    rowtap_batch *batch = stage_take(staged);
    if (!batch && rowtap_point_compare(position->point, state->head.position.point) == 0 &&
        staged->ordinal == state->head.ordinal) {
        /* What the driver has learnt about the same position is worth no batch, but goes out with the next one. */
        return text_equal(position->state, state->head.position.state) ||
                       memory_replace_text(&state->head.position.state, position->state)
                   ? ROWTAP_OK
                   : FAIL_NO_MEMORY(error);
    }

    rowtap_status status = ROWTAP_OK;
    if (!merge_move_head(state, position, staged->ordinal ? staged->label.data : NULL, staged->ordinal))
        status = FAIL_NO_MEMORY(error);
    else if (batch)
        status = route_staged(state, batch, must_route, staged, error);

    if (status == ROWTAP_OK && batch && batch->entry_count)
        status = merge_emit(state, batch, error);
    else
        rowtap_batch_free(batch);
    return status == ROWTAP_OK ? merge_advance(state, error) : status;
}

rowtap_status merge_flush(merge *state, rowtap_error **error)
{
    return state->unsent ? merge_emit(state, batch_new(), error) : ROWTAP_OK;
}

rowtap_status merge_announce_caught_up(merge *state, rowtap_error **error)
{
    rowtap_batch *batch = batch_new();
    if (batch && !batch_add_entry(batch, batch_entry_of(ROWTAP_OP_CAUGHT_UP, BATCH_NONE))) {
        rowtap_batch_free(batch);
        batch = NULL;
    }
    return merge_emit(state, batch, error);
}

static bool restore(merge *state, const rowtap_offset *start)
{
    const rowtap_head *head = rowtap_offset_head(start);
    size_t count = offset_table_count(start);
    state->offset = rowtap_offset_retain(start);
    state->tables = memory_new(count, sizeof *state->tables);
    state->active = memory_new(count, sizeof *state->active);
    state->head = (rowtap_head){.size = sizeof state->head, .begun = head->begun};
    if (!state->tables || !state->active || !memory_replace_text(&state->head.departed, head->departed) ||
        !merge_move_head(state, &head->position, head->transaction, head->ordinal) ||
        !ARRAY_RESERVE(state->pending, state->pending_capacity, head->pending_count + 1))
        return false;
    for (size_t i = 0; i < head->pending_count; i++)
        state->pending[state->head.pending_count++] = head->pending_xids[i];
    state->unsent = false;

    state->table_count = count;
    for (size_t i = 0; i < count; i++) {
        const rowtap_table_progress *stored = rowtap_offset_table(start, i);
        merge_table *table = &state->tables[i];
        *table = (merge_table){.phase = stored->phase,
                               .in_offset = i,
                               .never_copied = stored->never_copied,
                               .since = stored->since,
                               .is_stale = stored->phase == ROWTAP_PHASE_STALE};
        table_set_schema(state, table, stored->schema);
        state->stale_count += table->is_stale;
        if (!memory_replace_text(&table->reason, stored->reason) ||
            !memory_replace_text(&table->aliases, stored->aliases))
            return false;
        if (!phase_is_copying(stored->phase))
            continue;
        state->copying_count++;
        if (condition_copy(stored->scope, table->schema, &table->scope, NULL) != ROWTAP_OK ||
            condition_copy(stored->next_scope, table->schema, &table->next_scope, NULL) != ROWTAP_OK)
            return false;
        if (!spans_restore(&state->tables[i].map, start, i))
            return false;
        table->map.rows = stored->range_count ? stored->rows_copied : 0;
        if (is_active(&state->tables[i]))
            merge_mark_active(state, i, false);
    }
    return true;
}

/* Adds the schema events of new tables, and a truncate wherever the host may hold rows that the offset does not
 * describe: a keyless table that was cut off in mid-copy, or a table that may have been captured earlier, removed, and
 * now added again. */
static rowtap_status introduce_tables(merge *state, size_t new_count, bool resumed, rowtap_batch *batch,
                                      rowtap_error **error)
{
    for (size_t i = 0; i < state->table_count; i++) {
        const merge_table *table = &state->tables[i];
        bool is_new = i >= state->table_count - new_count;
        if (is_new && !batch_add_table_event(batch, ROWTAP_OP_SCHEMA, table->schema, i))
            return FAIL_NO_MEMORY(error);
        if (table->phase == ROWTAP_PHASE_PARTIAL || (is_new && resumed && table->phase == ROWTAP_PHASE_COPYING))
            TRY(table_start_over(state, i, batch, error));
    }
    return ROWTAP_OK;
}

static rowtap_status begin(merge *state, const rowtap_offset *start, size_t new_count, bool resumed,
                           rowtap_error **error)
{
    rowtap_batch *batch = state->settings.notices ? state->settings.notices : batch_new();
    rowtap_status status = batch && restore(state, start) ? introduce_tables(state, new_count, resumed, batch, error)
                                                          : FAIL_NO_MEMORY(error);
    if (status == ROWTAP_OK && (batch->entry_count || !resumed))
        status = merge_emit(state, batch, error);
    else
        rowtap_batch_free(batch);
    return status == ROWTAP_OK ? merge_advance(state, error) : status;
}

rowtap_status merge_new(const merge_settings *settings, const rowtap_offset *start, size_t new_count, bool resumed,
                        merge **out, rowtap_error **error)
{
    ASSERT(new_count <= offset_table_count(start));
    *out = NULL;
    merge *state = memory_new(1, sizeof *state);
    if (!state) {
        rowtap_batch_free(settings->notices);
        return FAIL_NO_MEMORY(error);
    }
    state->settings = *settings;
    rowtap_status status = begin(state, start, new_count, resumed, error);
    if (status == ROWTAP_OK)
        *out = state;
    else
        merge_free(state);
    return status;
}

void merge_free(merge *state)
{
    if (!state)
        return;
    for (size_t i = 0; i < state->table_count; i++) {
        rowtap_schema_free(state->tables[i].schema);
        spans_free(&state->tables[i].map);
        table_forget_scopes(&state->tables[i]);
        memory_free(state->tables[i].reason);
        memory_free(state->tables[i].aliases);
    }
    memory_free(state->tables);
    memory_free(state->active);
    memory_free(state->pending);
    memory_free(state->newest);
    memory_free(state->head.position.text);
    memory_free(state->head.position.state);
    memory_free(state->head.transaction);
    memory_free(state->head.departed);
    rowtap_offset_free(state->offset);
    memory_free(state);
}

const rowtap_head *merge_head(const merge *state)
{
    return &state->head;
}

bool merge_accepts_log(const merge *state)
{
    return state->continued_reads == 0;
}

bool merge_snapshot_done(const merge *state)
{
    return state->copying_count == 0;
}

bool merge_is_complete(const merge *state)
{
    return state->copying_count == 0 && state->stale_count == 0;
}

merge_counters merge_get_counters(const merge *state)
{
    merge_counters counters = state->counters;
    counters.locate_requests = state->settings.locator.requests;
    counters.order_mismatches = state->settings.locator.mismatches;
    return counters;
}
