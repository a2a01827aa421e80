/* Whether values keep their form, as events show it. Under a strict sql_mode an ALTER fails rather than cut a value, so
 * there a narrower column is safe too; rounding is never an error, and so never safe. */
#include "mysql/schema/carry.h"

#include "mysql/schema/edit.h"
#include "mysql/schema/facts.h"
#include "mysql/schema/lexer.h"

static bool has_mode(const carry *change, uint64_t mode)
{
    return change->event && (change->event->sql_mode & mode);
}

static bool range_holds(const column_model *was, const column_model *is)
{
    if (is->is_unsigned && !was->is_unsigned)
        return false;
    if (column_is_integer(was))
        return was->is_unsigned == is->is_unsigned ? is->kind >= was->kind : is->kind > was->kind;
    return is->length >= was->length || (was->kind != COLUMN_DECIMAL && !is->length);
}

static bool same_charset(const column_model *was, const column_model *is)
{
    return text_equal(was->encoding.charset, is->encoding.charset);
}

static bool repertoire_holds(const carry *change, const column_model *was, const column_model *is)
{
    const char *to = is->encoding.charset;
    if (same_charset(was, is) || text_equal(to, "utf8mb4") || text_after(to, "utf16") || text_equal(to, "utf32"))
        return true;
    return text_equal(to, "utf8mb3") && catalog_character_bytes(change->server, was) < 4;
}

static bool size_holds(const carry *change, const column_model *was, const column_model *is)
{
    uint64_t characters = column_is_large_text(was) ? column_text_capacity(was->kind) : was->length;
    if (!column_is_large_text(is))
        return is->length >= characters;
    bool same_bytes = same_charset(was, is) ||
                      (text_after(was->encoding.charset, "utf8") && text_after(is->encoding.charset, "utf8"));
    uint64_t growth = same_bytes && column_is_large_text(was) ? 1 : catalog_character_bytes(change->server, is);
    return is->kind == COLUMN_LONGTEXT || column_text_capacity(is->kind) >= characters * growth;
}

/* CHAR drops trailing spaces, and BINARY adds zeros. A TEXT that is too long may be cut without an error. */
static bool string_survives(const carry *change, const column_model *was, const column_model *is)
{
    bool strict = has_mode(change, MODE_STRICT);
    if (column_is_binary(was) != column_is_binary(is))
        return false;
    if (is->kind == COLUMN_CHAR && (was->kind != COLUMN_CHAR || (column_is_binary(is) && is->length != was->length)))
        return false;
    if (was->kind == COLUMN_CHAR && is->kind != COLUMN_CHAR && has_mode(change, MODE_PAD_CHAR_TO_FULL_LENGTH))
        return false;
    bool checks_size = strict && was->kind == is->kind && !column_is_large_text(is) && same_charset(was, is);
    return (strict || repertoire_holds(change, was, is)) && (checks_size || size_holds(change, was, is));
}

/* Whether `whole` has every label of `part`; for a SET, whose text lists its members in order, in the same order. */
static bool labels_hold(const column_model *part, const column_model *whole)
{
    uint32_t previous = 0;
    for (cursor in = cursor_over(buffer_bytes(&part->labels)); in.left;) {
        uint32_t place = column_find_label(whole, cursor_sized(&in));
        if (place <= previous)
            return false;
        previous = part->kind == COLUMN_SET ? place : 0;
    }
    return true;
}

static bool labels_survive(const carry *change, const column_model *was, const column_model *is)
{
    if (column_is_binary(was) != column_is_binary(is))
        return false;
    rowtap_bytes old = buffer_bytes(&was->labels);
    bool only_appended = is->labels.size >= old.size && bytes_equal(old, bytes_of(is->labels.data, old.size));
    return only_appended || labels_hold(was, is) || (has_mode(change, MODE_STRICT) && labels_hold(is, was));
}

static bool type_survives(const carry *change, const column_model *was, const column_model *is)
{
    bool in_range = has_mode(change, MODE_STRICT) || range_holds(was, is);
    if (column_is_integer(was) && column_is_integer(is))
        return in_range;
    if (column_is_string(was) && column_is_string(is))
        return string_survives(change, was, is);
    if (was->kind != is->kind)
        return was->kind >= COLUMN_GEOMETRY && is->kind >= COLUMN_GEOMETRY;
    switch (was->kind) {
    case COLUMN_DECIMAL:
        return in_range && is->scale == was->scale;
    case COLUMN_FLOAT:
    case COLUMN_DOUBLE:
        return in_range && (!is->length || (was->length && is->scale == was->scale));
    case COLUMN_BIT:
    case COLUMN_VECTOR:
        return is->length >= was->length;
    case COLUMN_ENUM:
    case COLUMN_SET:
        return labels_survive(change, was, is);
    default:
        return is->length == was->length && is->scale >= was->scale;
    }
}

static bool some_charset_changes(const carry *change)
{
    for (size_t i = 0; i < change->after->column_count; i++) {
        const column_model *is = &change->after->columns[i];
        if (is->news.origin && !same_charset(&change->before->columns[is->news.origin - 1], is))
            return true;
    }
    return false;
}

/* What may have changed the column's values, or NULL. */
static const char *threat_to(const carry *change, const column_model *was, const column_model *is)
{
    if (!type_survives(change, was, is))
        return "a change of type";
    /* A NULL in a TIMESTAMP becomes the time of the statement, even in a strict mode. */
    if (was->nullable && !is->nullable &&
        (!has_mode(change, MODE_STRICT) || is->kind == COLUMN_TIMESTAMP || is->auto_increment))
        return "NOT NULL";
    if (is->auto_increment && !was->auto_increment && !has_mode(change, MODE_NO_AUTO_VALUE_ON_ZERO))
        return "AUTO_INCREMENT, which renumbers zeros";
    if (is->formula && (is->formula != was->formula || some_charset_changes(change)))
        return "its expression";
    return NULL;
}

/* Whether an old unique index kept apart all rows that a new one does. */
static bool uniqueness_implies(const carry *change, const index_model *old, const index_model *index)
{
    size_t matched = 0;
    for (size_t i = 0; i < old->part_count; i++) {
        const column_model *was = &change->before->columns[old->parts[i].column];
        for (size_t j = 0; j < index->part_count; j++) {
            const column_model *is = &change->after->columns[index->parts[j].column];
            matched += is->news.origin == old->parts[i].column + 1 && index->parts[j].prefix == old->parts[i].prefix &&
                       text_equal(was->encoding.collation, is->encoding.collation);
        }
    }
    return old->unique && old->unordered == index->unordered && matched == old->part_count;
}

static const index_model *find_new_uniqueness(const carry *change)
{
    for (size_t i = 0; i < change->after->index_count; i++) {
        const index_model *index = &change->after->indexes[i];
        bool implied = !index->unique;
        for (size_t old = 0; old < change->before->index_count && !implied; old++)
            implied = uniqueness_implies(change, &change->before->indexes[old], index);
        if (!implied)
            return index;
    }
    return NULL;
}

rowtap_status carry_check(const carry *change, rowtap_error **error)
{
    const table_model *after = change->after;
    if (text_equal(after->engine, "blackhole") && !text_equal(change->before->engine, after->engine))
        return FAIL_COPY_AGAIN(error, after, "the rows of %s were discarded by ENGINE=%s", after->engine);
    const index_model *index = change->event ? NULL : find_new_uniqueness(change);
    if (index)
        return FAIL_COPY_AGAIN(error, after, "%s was rebuilt with the new unique index %s, which may have dropped rows",
                               index->name);
    for (size_t i = 0; i < after->column_count; i++) {
        const column_model *is = &after->columns[i];
        const char *threat =
            is->news.origin ? threat_to(change, &change->before->columns[is->news.origin - 1], is) : NULL;
        if (threat)
            return FAIL_COPY_AGAIN(
                error, after,
                "in %s, the values of column %s may have changed through %s, and the log holds no rows for that",
                is->name, threat);
    }
    return ROWTAP_OK;
}
