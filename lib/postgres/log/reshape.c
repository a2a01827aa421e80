/* The log gives the columns' names and types as they were; a later sighting gives the rest. The result keeps the known
 * definition's evidence about storage, so that the sighting is still judged against it when the stream gets there. */
#include "postgres/log/reshape.h"

#include "base/error.h"
#include "postgres/catalog/change.h"
#include "postgres/log/align.h"

typedef struct reshaping {
    pg_link *link;
    const pg_table *known;
    bool backdated;
    const pg_relation *relation;
    pg_alignment alignment;
    uint32_t *numbers;
    PGresult **holders; /* of the type names that neither definition has */
    pg_table *draft;
} reshaping;

static bool has_type(const pg_column *column, const pg_wire_column *wire)
{
    return column && column->type == wire->type && column->modifier == wire->modifier;
}

static rowtap_status build_column(reshaping *work, size_t index, rowtap_error **error)
{
    const pg_wire_column *wire = &work->alignment.columns[index];
    const pg_column *was = pg_table_column(work->known, work->numbers[index]);
    const pg_column *is = pg_table_column(work->alignment.seen, work->numbers[index]);
    pg_column column = {.type = wire->type, .modifier = wire->modifier};
    if (has_type(was, wire) || has_type(is, wire))
        column = has_type(was, wire) ? *was : *is;
    else
        TRY(pg_catalog_describe_type(work->link, &column, &work->holders[index], error));
    column.number = work->numbers[index];
    column.shown.name = wire->name;
    column.shown.fill = NULL;
    column.shown.previous_name = NULL;
    column.shown.nullable = was ? was->shown.nullable : !is || is->shown.nullable;

    const pg_column *evidence = was ? was : is && is->has_missing ? is : NULL;
    column.version = evidence ? evidence->version : 0;
    column.default_id = evidence ? evidence->default_id : 0;
    column.has_missing = evidence && evidence->has_missing;
    work->draft->columns[index] = column;
    return ROWTAP_OK;
}

/* Takes the key of `table`, if the row has its columns and its identity agrees. */
static bool adopt_key(reshaping *work, const pg_table *table)
{
    pg_table *draft = work->draft;
    bool given = pg_relation_gives_key(work->relation, draft);
    size_t unmatched = 0;
    for (size_t i = 0; i < draft->column_count && given; i++)
        unmatched += work->alignment.columns[i].in_identity;
    for (draft->key_count = 0; draft->key_count < table->key_count; draft->key_count++) {
        pg_key_part part = table->key[draft->key_count];
        const pg_column *column = pg_table_column(draft, table->columns[part.shown.column].number);
        if (!column)
            return false;
        part.shown.column = (size_t)(column - draft->columns);
        if (given && !work->alignment.columns[part.shown.column].in_identity)
            return false;
        draft->key[draft->key_count] = part;
    }
    return unmatched <= draft->key_count;
}

/* A key that came and went: no read will use it, so only its columns matter. */
static void invent_key(reshaping *work)
{
    pg_table *draft = work->draft;
    bool given = pg_relation_gives_key(work->relation, draft);
    draft->key_count = 0;
    for (size_t i = 0; i < draft->column_count && given && draft->key_count < PG_MAX_KEY_PARTS; i++) {
        if (work->alignment.columns[i].in_identity)
            draft->key[draft->key_count++] = (pg_key_part){
                .shown.column = i, .type_sql = "text", .collation_sql = "", .operators = {"", "", "", "", ""}};
    }
}

static rowtap_status build(reshaping *work, rowtap_error **error)
{
    const pg_alignment *alignment = &work->alignment;
    pg_table *draft = work->draft;
    if (work->relation->id != draft->id)
        pg_align_sort(alignment, work->numbers);
    rowtap_status status = pg_align(alignment, work->numbers, error);
    if (status == ROWTAP_END)
        return pg_change_refuse(work->known, "was altered in steps that can no longer be told apart", NULL, error);
    TRY(status);

    draft->fingerprint = 0;
    draft->notes.defined_at = 0;
    draft->last_number = work->backdated ? 0 : draft->last_number;
    draft->column_count = alignment->count;
    for (size_t i = 0; i < draft->column_count; i++) {
        TRY(build_column(work, i, error));
        draft->last_number = MAX(draft->last_number, work->numbers[i]);
    }
    if (!adopt_key(work, work->known) && !adopt_key(work, alignment->seen))
        invent_key(work);
    return work->backdated ? ROWTAP_OK : pg_change_annotate(work->known, alignment->seen, draft, error);
}

/* The earliest sighting with the row's own shape knows most about it; failing that, the newest is surely not older. */
static const pg_sighting *choose_sighting(pg_watch *watch, pg_relation *relation)
{
    for (size_t i = 0; i < watch->sighting_count; i++) {
        const pg_sighting *sighting = &watch->sightings[i];
        if (sighting->table == relation->table && sighting->seen && pg_relation_bind(relation, sighting->seen))
            return sighting;
    }
    return pg_watch_newest(watch, relation->table);
}

rowtap_status pg_reshape(pg_watch *watch, pg_relation *relation, uint32_t xid, bool backdated, pg_table **out,
                         rowtap_error **error)
{
    const pg_table *known = watch->tables[relation->table].known;
    const pg_sighting *sighting = choose_sighting(watch, relation);
    if (!sighting || !sighting->seen)
        return pg_change_judge_name(known, NULL, error);
    size_t count = relation->count;
    reshaping work = {
        .link = &watch->link,
        .known = known,
        .backdated = backdated,
        .relation = relation,
        .alignment = {backdated ? NULL : known, sighting->seen, xid, memory_new(count, sizeof(pg_wire_column)), count},
        .numbers = memory_new(count, sizeof(uint32_t)),
        .holders = memory_new(count, sizeof(PGresult *)),
        .draft = pg_draft_from(known, count)};
    rowtap_status status = ROWTAP_OK;
    if (work.alignment.columns && work.numbers && work.holders && work.draft) {
        memcpy(work.alignment.columns, relation->columns, count * sizeof(pg_wire_column));
        status = build(&work, error);
    } else {
        status = FAIL_NO_MEMORY(error);
    }
    if (status == ROWTAP_OK)
        status = pg_draft_seal(work.draft, out, error);
    else
        pg_table_free(work.draft);
    if (status == ROWTAP_OK)
        pg_watch_skip_to(watch, sighting);

    for (size_t i = 0; work.holders && i < count; i++)
        PQclear(work.holders[i]);
    memory_free(work.holders);
    memory_free(work.numbers);
    memory_free(work.alignment.columns);
    return status;
}
