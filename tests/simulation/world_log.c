/* The log reader: the model's log as a driver's records. */
#include "simulation/world.h"

#include "support/suite.h"

#include <stdio.h>

enum {
    LABEL_SIZE = 24
};

static const char *label_of(size_t point, char label[LABEL_SIZE])
{
    (void)snprintf(label, LABEL_SIZE, "%zu", point);
    return label;
}

static void add(world *state, const rowtap_record *record)
{
    world_check(state, stage_add(&state->staged, record, &test_error));
}

static void add_schema(world *state, const model_change *change)
{
    if (change->defined.version <= state->versions[change->table])
        return;
    state->versions[change->table] = change->defined.version;
    rowtap_schema *schema =
        shape_schema(change->table, state->server.initial[change->table].key, change->defined, change);
    add(state, &(rowtap_record){.kind = ROWTAP_RECORD_SCHEMA, .table = (size_t)change->table, .schema = schema});
    rowtap_schema_free(schema);
}

static void add_rows(world *state, const model_change *change, rowtap_record record)
{
    const model_table *table = &state->server.initial[change->table];
    model_row old = change->before;
    model_row new = change->after;
    for (int column = 0; column < COLUMNS && !table->logs_old_rows; column++)
        old.cells[column] = CELL_NOT_SENT;
    if (change->leaves_large)
        new.cells[LARGE_COLUMN] = CELL_UNCHANGED;
    bool key_stays = new.present && change->from == change->to &&old.capital == new.capital;

    rowtap_value before[MAX_VALUES];
    rowtap_value after[MAX_VALUES];
    shape_row(table->key, change->defined, change->from, &old, before);
    shape_row(table->key, change->defined, change->to, &new, after);
    record.before = old.present && (table->logs_old_rows || !key_stays) ? before : NULL;
    record.after = new.present ? after : NULL;
    record.before_is_key = !table->logs_old_rows;
    add(state, &record);
}

static void add_change(world *state, const model_change *change, uint64_t ordinal)
{
    rowtap_record record = {.kind = change->kind, .ordinal = ordinal, .table = (size_t)MAX(change->table, 0)};
    if (change->table >= state->captured_count)
        return;
    if (change->kind == ROWTAP_RECORD_SCHEMA)
        add_schema(state, change);
    else if (change->before.present || change->after.present)
        add_rows(state, change, record);
    else
        add(state, &record);
}

static void add_next(world *state)
{
    const model_transaction *logged = &state->server.log[state->point];
    if (!state->rules.has_xids && logged->change_count == 1 && logged->changes[0].kind == ROWTAP_RECORD_SCHEMA) {
        add_change(state, logged->changes, 0);
        state->point++;
    } else if (!state->begun) {
        char label[LABEL_SIZE];
        add(state, &(rowtap_record){.kind = ROWTAP_RECORD_BEGIN,
                                    .label = label_of(state->point, label),
                                    .point.offset = state->point,
                                    .xid = state->rules.has_xids ? logged->xid : 0});
        state->begun = true;
        state->host.findings->count.commit_streamed_before_visible += logged->active;
    } else if (state->passed < logged->change_count) {
        state->passed++;
        add_change(state, &logged->changes[state->passed - 1], state->passed);
    } else {
        add(state, &(rowtap_record){.kind = ROWTAP_RECORD_COMMIT});
        state->point++;
        state->passed = 0;
        state->begun = false;
    }
}

static bool resets_a_table(const rowtap_batch *batch)
{
    for (size_t i = 0; batch && i < batch->entry_count; i++) {
        if (batch->entries[i].op == ROWTAP_OP_SCHEMA || batch->entries[i].op == ROWTAP_OP_TRUNCATE)
            return true;
    }
    return false;
}

/* Takes the staged records, and tells from the outside why the merge cancelled a read. */
static void take_staged(world *state)
{
    report *findings = state->host.findings;
    bool resets = resets_a_table(state->staged.batch);
    bool was_live[MAX_WORKERS];
    for (int i = 0; i < MAX_WORKERS; i++)
        was_live[i] = state->workers[i].read && state->workers[i].read->phase != READ_CANCELLED;

    char text[LABEL_SIZE];
    rowtap_position position = {.point.offset = state->point, .text = label_of(state->point, text)};
    world_check(state, merge_take_log(state->merging, &state->staged, &position, &test_error));

    for (int i = 0; i < MAX_WORKERS; i++) {
        if (!was_live[i] || state->workers[i].read->phase != READ_CANCELLED)
            continue;
        bool keyed = state->server.initial[state->workers[i].read->table].key != KEY_NONE;
        bool capped = state->rules.limits.max_fold_bytes < SIZE_MAX;
        findings->count.read_cancelled_by_log += resets;
        findings->count.fold_outgrew_cap += !resets && capped && keyed && state->rules.limits.max_spans > SLOTS;
        findings->count.keyless_read_reopened += !resets && !capped && !keyed;
    }
}

void world_read_log(world *state, size_t record_count)
{
    for (; record_count > 0 && state->point < state->server.log_end && world_check(state, ROWTAP_OK); record_count--)
        add_next(state);
    if (world_check(state, ROWTAP_OK) && merge_accepts_log(state->merging))
        take_staged(state);
}
