/* Traces from the newest offset, for one table that changes or for none. */
#include "engine/session/lineage_handover.h"

#include "base/error.h"
#include "core/row/schema.h"
#include "engine/tables/inheritance.h"

void handover_free(handover *texts)
{
    memory_free(texts->aliases);
    memory_free(texts->departed);
}

static bool is_other_table(const void *leaving, const char *name)
{
    return !leaving || !text_equal(leaving, name);
}

static rowtap_status settle(session *run, lineage *renames, const new_copy *copy, const rowtap_schema *schema,
                            handover *out, rowtap_error **error)
{
    TRY(lineage_trace(renames, &schema, schema != NULL, error));
    if (copy && schema) {
        TRY(session_try_lock(run));
        merge_table_state table = merge_table_at(run->changes, copy->table);
        rowtap_status status = memory_replace_text(&out->aliases, table.aliases)
                                   ? inheritance_take(renames, table.schema, schema, &out->aliases, error)
                                   : FAIL_NO_MEMORY(error);
        mutex_unlock(&run->lock);
        TRY(status);
    }
    return inheritance_list_departed(renames, is_other_table, copy ? copy->name : NULL, &out->departed, error);
}

rowtap_status lineage_hand_over(session *run, const new_copy *copy, const rowtap_schema *schema, handover *out,
                                rowtap_error **error)
{
    /* The trace starts from the newest offset, which must be where the driver is. */
    TRY(session_try_lock(run));
    bool has_rules = run->selection.rules.count;
    TRY(session_unlock(run, has_rules ? merge_flush(run->changes, error) : ROWTAP_OK, error));
    if (!has_rules)
        return ROWTAP_OK;

    /* The session's own selector is the workers' too, and so needs the lock. */
    selector rules;
    rowtap_offset *offset = batch_queue_newest(&run->capture->queue);
    lineage renames = {run->capture->config, &rules, run->log, .offset = offset};
    rowtap_status status = selector_open(&rules, run->capture->config, NULL, 0, error);
    if (status == ROWTAP_OK)
        status = settle(run, &renames, copy, schema, out, error);
    lineage_free(&renames);
    selector_close(&rules);
    rowtap_offset_free(offset);
    return status;
}

/* With the lock held. */
static rowtap_status is_track_old(const rowtap_head *head, bool *is_old, rowtap_error **error)
{
    departed_list departed;
    rowtap_status status = departed_parse(head->departed, &departed, error);
    for (size_t i = 0; status == ROWTAP_OK && i < departed.count; i++)
        *is_old |= departed.tables[i].since.file && departed.tables[i].since.file < head->position.point.file;
    departed_free(&departed);
    return status;
}

rowtap_status lineage_keep_track(session *run, rowtap_error **error)
{
    if (!run->stale.has_departed || run->capture->replay_end || session_try_lock(run) != ROWTAP_OK)
        return ROWTAP_OK;
    const rowtap_head *head = merge_head(run->changes);
    uint32_t file = head->position.point.file;
    bool is_old = false;
    rowtap_status status = file == run->stale.tracked_file ? ROWTAP_OK : is_track_old(head, &is_old, error);
    mutex_unlock(&run->lock);

    handover next = {0};
    if (is_old)
        status = lineage_hand_over(run, NULL, NULL, &next, error);
    if (is_old && status == ROWTAP_OK && (status = session_try_lock(run)) == ROWTAP_OK)
        status = session_unlock(run, merge_set_departed(run->changes, next.departed, error), error);
    handover_free(&next);
    if (status == ROWTAP_OK)
        run->stale.tracked_file = file;
    return status_failed(status) ? status : ROWTAP_OK;
}

static bool has_same_columns(const rowtap_schema *a, const rowtap_schema *b)
{
    bool same = a->table.column_count == b->table.column_count;
    for (size_t i = 0; same && i < a->table.column_count; i++)
        same = text_equal(a->columns[i].name, b->columns[i].name);
    return same;
}

bool lineage_may_read_hidden_data(session *run, size_t table)
{
    merge_table_state own = merge_table_at(run->changes, table);
    if (merge_head(run->changes)->departed || selector_has_rules(&run->selection, &own.schema->table, own.aliases))
        return true;
    for (size_t i = 0; run->selection.rules.count && i < run->staged.table_count; i++) {
        merge_table_state other = merge_table_at(run->changes, i);
        if (i != table && !other.is_dropped && has_same_columns(own.schema, other.schema) &&
            (other.aliases
                 ? selector_has_rules(&run->selection, &other.schema->table, other.aliases)
                 : !selector_keeps_rules(&run->selection, &own.schema->table, own.aliases, &other.schema->table)))
            return true;
    }
    return false;
}
