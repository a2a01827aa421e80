/* The merge's handling of stale tables: those that changed in a way that the log does not show, such as a rewrite by
 * ALTER TABLE. The host keeps such a table's old rows, and gets none of its changes, until it is copied again, set
 * aside or dropped. The offset says only that it is stale, so after a restart its new copy begins from nothing. */
#include "core/merge/internal.h"

#include "base/error.h"
#include "core/offset/offset.h"
#include "core/row/placeholder.h"

merge_table_state merge_table_at(const merge *state, size_t table)
{
    const merge_table *known = &state->tables[table];
    return (merge_table_state){.schema = known->schema,
                               .reason = known->reason,
                               .aliases = known->aliases,
                               .never_copied = known->never_copied,
                               .is_followed = !known->is_stale && phase_is_followed(known->phase),
                               .is_dropped = known->in_offset == MERGE_DROPPED,
                               .is_stale = known->is_stale,
                               .is_copying = phase_is_copying(known->phase)};
}

rowtap_status merge_set_departed(merge *state, const char *departed, rowtap_error **error)
{
    state->unsent |= !text_equal(state->head.departed, departed);
    return memory_replace_text(&state->head.departed, departed) ? ROWTAP_OK : FAIL_NO_MEMORY(error);
}

rowtap_status merge_mark_stale(merge *state, size_t table, const char *reason, bool keeps_reading, rowtap_error **error)
{
    merge_table *stale = &state->tables[table];
    if (reason && !memory_replace_text(&stale->reason, reason))
        return FAIL_NO_MEMORY(error);
    state->stale_count += !stale->is_stale;
    if (!stale->is_stale)
        stale->since = state->head.position.point;
    stale->is_stale = true;
    reads_detach_pieces(state, table);
    merge_mark_active(state, table, true);
    if (!keeps_reading || !phase_is_copying(stale->phase)) {
        reads_detach_all(state, table);
        merge_end_copy(state, table, ROWTAP_PHASE_STALE);
    }
    return merge_advance(state, error);
}

rowtap_status table_go_stale(merge *state, size_t table, const char *why, rowtap_error **error)
{
    merge_table *stale = &state->tables[table];
    ASSERT(!stale->is_stale);
    buffer reason = {0};
    buffer_printf(&reason, "table %s %s", stale->schema->table.name, why);
    bool has_reason = buffer_text(&reason) && memory_replace_text(&stale->reason, reason.data);
    buffer_free(&reason);
    if (!has_reason)
        return FAIL_NO_MEMORY(error);
    if (state->settings.admit_stale)
        TRY(state->settings.admit_stale(state->settings.context, table, stale->reason, error));
    stale->since = state->head.position.point;
    stale->is_stale = stale->has_gone_stale = true;
    state->stale_count++;
    state->gone_stale_count++;
    reads_detach_pieces(state, table);
    merge_mark_active(state, table, true);
    return ROWTAP_OK;
}

bool merge_next_gone_stale(merge *state, size_t *table)
{
    if (!state->gone_stale_count)
        return false;
    for (*table = 0; !state->tables[*table].has_gone_stale;)
        ++*table;
    state->tables[*table].has_gone_stale = false;
    state->gone_stale_count--;
    return true;
}

static void end_staleness(merge *state, size_t table, rowtap_phase phase)
{
    ASSERT(state->tables[table].is_stale && !phase_is_copying(state->tables[table].phase));
    state->tables[table].is_stale = false;
    state->tables[table].phase = phase;
    state->stale_count--;
    merge_mark_active(state, table, true);
}

static const char *reason_of(const merge_table *table)
{
    return table->reason ? table->reason : "the table changed in a way that the log does not show";
}

/* Delivers the batch if it was `made`, and otherwise frees it and reports a lack of memory. */
static rowtap_status emit(merge *state, rowtap_batch *batch, bool made, rowtap_error **error)
{
    if (!made) {
        rowtap_batch_free(batch);
        return FAIL_NO_MEMORY(error);
    }
    TRY(merge_emit(state, batch, error));
    return merge_advance(state, error);
}

rowtap_status merge_copy_again(merge *state, size_t table, const rowtap_schema *schema, const char *aliases,
                               const rowtap_position *position, rowtap_error **error)
{
    ASSERT(!state->head.transaction);
    merge_table *copy = &state->tables[table];
    rowtap_batch *batch = batch_new();
    bool made = batch && batch_add_notice(batch, ROWTAP_OP_TRUNCATE, schema, table, reason_of(copy)) &&
                batch_add_table_event(batch, ROWTAP_OP_SCHEMA, schema, table) &&
                merge_move_head(state, position, NULL, 0) && spans_reset(&copy->map, false) &&
                memory_replace_text(&copy->aliases, aliases);

    end_staleness(state, table, ROWTAP_PHASE_COPYING);
    merge_start_copy(state, table);
    table_set_schema(state, copy, schema);
    copy->never_copied = false;
    copy->since = (rowtap_point){0};
    memory_replace_text(&copy->reason, NULL);
    return emit(state, batch, made, error);
}

rowtap_status merge_set_aside(merge *state, size_t table, rowtap_phase phase, const char *reason, bool is_gone,
                              rowtap_error **error)
{
    merge_table *aside = &state->tables[table];
    rowtap_batch *batch = batch_new();
    bool made = batch && (!is_gone || batch_add_table_event(batch, ROWTAP_OP_TRUNCATE, aside->schema, table)) &&
                batch_add_notice(batch, ROWTAP_OP_SET_ASIDE, aside->schema, table, reason) &&
                memory_replace_text(&aside->reason, phase == ROWTAP_PHASE_DEFERRED ? reason : NULL);
    end_staleness(state, table, phase);
    return emit(state, batch, made, error);
}

static rowtap_status leave_offset(merge *state, size_t table, rowtap_error **error)
{
    rowtap_offset *offset = NULL;
    rowtap_status status = offset_derive(state->offset, rowtap_offset_head(state->offset), &offset, error);
    if (status == ROWTAP_OK)
        status = offset_remove_table(offset, state->tables[table].in_offset, error);
    rowtap_offset_free(status == ROWTAP_OK ? state->offset : offset);
    TRY(status);
    state->offset = offset;
    state->tables[table].in_offset = MERGE_DROPPED;
    for (size_t i = table + 1; i < state->table_count; i++)
        state->tables[i].in_offset -= state->tables[i].in_offset != MERGE_DROPPED;
    return ROWTAP_OK;
}

rowtap_status merge_drop(merge *state, size_t table, rowtap_error **error)
{
    ASSERT(state->tables[table].is_stale && !phase_is_copying(state->tables[table].phase));
    merge_table *gone = &state->tables[table];
    TRY(leave_offset(state, table, error));
    gone->is_stale = false;
    state->stale_count--;

    rowtap_batch *batch = batch_new();
    bool was_captured = !schema_is_placeholder(gone->schema);
    bool made = batch && (!was_captured || batch_add_table_event(batch, ROWTAP_OP_TRUNCATE, gone->schema, table)) &&
                batch_add_notice(batch, ROWTAP_OP_DROP, gone->schema, table, reason_of(gone));
    return emit(state, batch, made, error);
}
