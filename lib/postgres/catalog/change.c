/* Judging a change of definition. ALTER TABLE ... USING, VACUUM FULL and TRUNCATE all leave a new file behind, and only
 * the first changes values unseen. It alone makes a new TOAST table, and writes the column's catalogue row. */
#include "postgres/catalog/change.h"

#include "base/error.h"
#include "postgres/decode/place.h"

rowtap_status pg_change_refuse(const pg_table *table, const char *what, const char *column, rowtap_error **error)
{
    return FAIL_TABLE(error, ROWTAP_COPY_AGAIN, table->name,
                      "%s %s%s%s%s\nThe log does not show what that did to its rows. Copy it again, by running once "
                      "with the option copy_again=%s.",
                      table->name, what, column ? " (\"" : "", column ? column : "", column ? "\")" : "", table->name);
}

rowtap_status pg_change_judge_name(const pg_table *known, const pg_table *seen, rowtap_error **error)
{
    if (seen && text_equal(known->name, seen->name))
        return ROWTAP_OK;
    return FAIL_TABLE(
        error, ROWTAP_COPY_AGAIN, known->name,
        "%s was %s%s\nLeave it out of tables; or, if another table now has its name, copy that by running "
        "once with the option copy_again=%s.",
        known->name, seen ? "renamed to " : "dropped", seen ? seen->name : "", known->name);
}

/* A new version of the publication with the same options may have had others in between, unless it has a new owner. */
rowtap_status pg_change_judge_membership(const pg_table *known, const pg_table *seen, rowtap_error **error)
{
    const pg_membership *was = &known->membership;
    const pg_membership *is = &seen->membership;
    if (was->route != is->route || (was->version != is->version && was->owner == is->owner))
        return pg_change_refuse(known, "left the publication, or the publication's options changed", NULL, error);
    return ROWTAP_OK;
}

/* VACUUM FULL also writes a column's row, to forget the value that it has now stored in the older rows. */
static bool was_written(const pg_column *was, const pg_column *is, bool may_be_vacuum)
{
    bool only_forgot = was->has_missing && !is->has_missing && was->default_id == is->default_id;
    return was->version != is->version && !(may_be_vacuum && only_forgot);
}

/* Whether the leaf's file is no newer than a streamed truncation, and the transaction that made it altered no column.
 */
static bool was_truncated(const pg_table *known, const pg_table *seen, const pg_leaf *leaf)
{
    for (size_t i = 0; i < seen->column_count; i++) {
        const pg_column *is = &seen->columns[i];
        const pg_column *was = pg_table_column(known, is->number);
        if (is->version == leaf->stored_by && (was ? was->version != is->version : !is->has_missing))
            return false;
    }
    return known->notes.truncated_by && !pg_xid_before(known->notes.truncated_by, leaf->stored_by);
}

/* ALTER TABLE rewrites every partition, so one that was there before and has kept its file rules that out. */
static bool spared_a_partition(const pg_table *known, const pg_table *seen, const pg_leaf *rewritten)
{
    for (size_t i = 0; i < known->leaf_count; i++) {
        const pg_leaf *leaf = pg_table_leaf(seen, known->leaves[i].id);
        if (leaf && leaf->file == known->leaves[i].file && pg_xid_before(leaf->stored_by, rewritten->stored_by))
            return true;
    }
    return false;
}

static rowtap_status judge_rewrite(const pg_table *known, const pg_table *seen, const pg_leaf *old, const pg_leaf *leaf,
                                   rowtap_error **error)
{
    if (known->partitioned && known->membership.via_root)
        return pg_change_refuse(known, "had a partition truncated or rewritten", NULL, error);
    if (spared_a_partition(known, seen, leaf))
        return ROWTAP_OK;
    bool same_toast = old->toast == leaf->toast;
    for (size_t i = 0; i < seen->column_count; i++) {
        const pg_column *is = &seen->columns[i];
        const pg_column *was = pg_table_column(known, is->number);
        if (was ? was->version == 0 : !is->has_missing)
            return pg_change_refuse(known, "was rewritten, and gained a column", is->shown.name, error);
        if (was && !(same_toast && leaf->toast) && was_written(was, is, same_toast))
            return pg_change_refuse(known, "was rewritten, and had a column altered", is->shown.name, error);
    }
    return ROWTAP_OK;
}

rowtap_status pg_change_judge_storage(const pg_table *known, const pg_table *seen, uint32_t before_xid,
                                      rowtap_error **error)
{
    for (size_t i = 0; i < seen->leaf_count; i++) {
        if (!seen->leaves[i].began_empty && !pg_table_leaf(known, seen->leaves[i].id))
            return pg_change_refuse(known, "had a partition attached", NULL, error);
    }
    for (size_t i = 0; i < known->leaf_count; i++) {
        const pg_leaf *old = &known->leaves[i];
        const pg_leaf *leaf = pg_table_leaf(seen, old->id);
        if (!leaf || leaf->path != old->path)
            return pg_change_refuse(known, "had a partition detached or dropped", NULL, error);
        bool due = !before_xid || pg_xid_before(leaf->stored_by, before_xid);
        if (leaf->file != old->file && due && !was_truncated(known, seen, leaf))
            TRY(judge_rewrite(known, seen, old, leaf, error));
    }
    return ROWTAP_OK;
}

/* Even with no rewrite, a value of one type can read differently as another: timestamp and timestamptz, int4 and oid.
 */
static bool keeps_values(const pg_column *was, const pg_column *is)
{
    return was->base_type == is->base_type || (was->form == PG_FORM_TEXT && is->form == PG_FORM_TEXT);
}

static bool storage_changed(const pg_table *known, const pg_table *seen)
{
    for (size_t i = 0; i < known->leaf_count; i++) {
        const pg_leaf *leaf = pg_table_leaf(seen, known->leaves[i].id);
        if (leaf && leaf->file != known->leaves[i].file && !was_truncated(known, seen, leaf))
            return true;
    }
    return false;
}

static rowtap_status annotate_added(const pg_table *known, const pg_table *seen, pg_column *column,
                                    rowtap_error **error)
{
    static const rowtap_value null = {.state = ROWTAP_VALUE_NULL};
    static const rowtap_value forgotten = {.state = ROWTAP_VALUE_NOT_SENT};
    const pg_column *is = pg_table_column(seen, column->number);
    if (column->number <= known->last_number)
        return pg_change_refuse(known, "now publishes a column that was generated", column->shown.name, error);
    if (is && !is->shown.fill && is->default_id && storage_changed(known, seen))
        return pg_change_refuse(known, "was rewritten, and gained a column", column->shown.name, error);
    if (is && !keeps_values(column, is))
        return pg_change_refuse(known, "had the type of a column changed", column->shown.name, error);
    /* When the log is read from before the capture began, nothing is known of the rewrites of that time. */
    bool predates_capture = is && is->default_id && !known->fingerprint && !known->notes.skips_earlier &&
                            pg_xid_before(is->version, (uint32_t)known->notes.safe_xid);
    column->shown.fill = is && is->shown.fill ? is->shown.fill : !is || predates_capture ? &forgotten : &null;
    return ROWTAP_OK;
}

rowtap_status pg_change_annotate(const pg_table *known, const pg_table *seen, pg_table *draft, rowtap_error **error)
{
    for (size_t i = 0; i < draft->column_count; i++) {
        pg_column *column = &draft->columns[i];
        const pg_column *was = pg_table_column(known, column->number);
        if (!was)
            TRY(annotate_added(known, seen, column, error));
        else if (!keeps_values(was, column))
            return pg_change_refuse(known, "had the type of a column changed", column->shown.name, error);
        else if (!text_equal(was->shown.name, column->shown.name))
            column->shown.previous_name = was->shown.name;
    }
    return ROWTAP_OK;
}

/* If one column took another's place and the table looks the same in the log, there is no telling which of the rows
 * that were streamed came before. */
static const pg_column *find_impostor(const pg_table *known, const pg_table *seen)
{
    const pg_column *impostor = NULL;
    for (size_t i = 0; i < seen->column_count && seen->column_count == known->column_count; i++) {
        const pg_column *is = &seen->columns[i];
        const pg_column *was = known->partitioned ? pg_table_column_named(known, is->shown.name) : &known->columns[i];
        if (!was || !text_equal(was->shown.name, is->shown.name) || was->type != is->type ||
            was->modifier != is->modifier)
            return NULL;
        if (was->number != is->number)
            impostor = is;
    }
    return impostor;
}

static bool truncation_is_pending(const pg_table *seen, uint32_t xid)
{
    return seen->leaf_count && pg_xid_before(seen->leaves[0].stored_by, xid);
}

static bool same_detail(const pg_table *a, const pg_table *b)
{
    return bytes_equal(rowtap_schema_table(a->schema)->detail, rowtap_schema_table(b->schema)->detail);
}

rowtap_status pg_change_apply(const pg_table *known, const pg_table *seen, pg_table **next, rowtap_error **error)
{
    *next = NULL;
    TRY(pg_change_judge_name(known, seen, error));
    TRY(pg_change_judge_membership(known, seen, error));
    TRY(pg_change_judge_storage(known, seen, 0, error));
    const pg_column *impostor = find_impostor(known, seen);
    if (impostor)
        return pg_change_refuse(known, "had a column replaced by one of the same name", impostor->shown.name, error);

    pg_table *draft = pg_draft_from(seen, 0);
    if (!draft)
        return FAIL_NO_MEMORY(error);
    draft->notes = known->notes;
    if (!truncation_is_pending(seen, known->notes.truncated_by))
        draft->notes.truncated_by = 0;
    rowtap_status status = pg_change_annotate(known, seen, draft, error);
    if (status != ROWTAP_OK) {
        pg_table_free(draft);
        return status;
    }
    TRY(pg_draft_seal(draft, next, error));
    if (same_detail(known, *next) && pg_table_reads_alike(known, *next)) {
        pg_table_free(*next);
        *next = NULL;
    }
    return ROWTAP_OK;
}
