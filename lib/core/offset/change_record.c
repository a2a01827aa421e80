/* Change records: the difference between two offsets, for a journal that should not hold every schema at each commit. A
 * record names its base by a digest, so it cannot be applied to another, and it carries a schema only if the base lacks
 * it. */
#include "core/offset/internal.h"

#include "base/error.h"
#include "core/chunk/container.h"
#include "core/chunk/schema_codec.h"
#include "core/offset/position_codec.h"

#include <stdlib.h>

enum {
    SECTION_BASE,
    SECTION_SOURCE, /* absent if it is the base's */
    SECTION_BOP,
    SECTION_TABLES,
    SECTION_HAS_NOTES,
    SECTION_COUNT,
};

/* The steps that make the new list of tables, first to last. */
typedef enum step {
    STEP_KEEP,     /* a run of the base's tables, as they are */
    STEP_PROGRESS, /* one of the base's schemas, with new progress */
    STEP_NEW,      /* a schema and its progress */
} step;

static const container_format change_format = {
    .magic = "RTOC",
    .noun = "change record",
    .remedy = "Restore the records together with the data that they describe. Failing that, empty the copy and start "
              "again with no offset.",
    .version = 1,
    .section_count = SECTION_COUNT,
    .max_bytes = CONTAINER_MAX_BYTES,
};

/* Appends the digest of an offset's head and that of its tables, or nothing for NULL. */
static void encode_digests(buffer *out, const rowtap_offset *offset)
{
    if (!offset)
        return;
    buffer head = {0};
    source_encode(&head, &offset->head);
    bop_encode(&head, &offset->head);
    uint32_t tables = 0;
    out->failed |= head.failed || !entry_list_digest(offset->tables, &tables);
    buffer_append_le(out, checksum_of(buffer_bytes(&head)), sizeof(uint32_t));
    buffer_append_le(out, tables, sizeof tables);
    buffer_free(&head);
}

typedef struct named_table {
    const char *name;
    size_t index;
} named_table;

/* The state of writing steps. Any lack of memory ends up as the failure of `out`. */
typedef struct differ {
    buffer *out;
    const entry_list *base;
    named_table *by_name; /* the base's tables, sorted only if one is not where it was expected */
    size_t expected;      /* the base's table after the last that matched */
    size_t kept;          /* the tables just before that, which still await their STEP_KEEP */
    buffer was;
    buffer is;
    bool has_notes;
} differ;

static const char *name_of(const table_entry *entry)
{
    return entry->table.schema->table.name;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const named_table *)a)->name, ((const named_table *)b)->name);
}

static bool sort_base(differ *diff)
{
    size_t count = entry_list_count(diff->base);
    diff->by_name = memory_new(count, sizeof *diff->by_name);
    if (!diff->by_name) {
        diff->out->failed = true;
        return false;
    }
    for (size_t i = 0; i < count; i++)
        diff->by_name[i] = (named_table){name_of(entry_list_get(diff->base, i)), i};
    qsort(diff->by_name, count, sizeof *diff->by_name, compare_names);
    return true;
}

/* Finds the base's table of the same name. */
static const table_entry *find_in_base(differ *diff, const table_entry *entry, size_t *index)
{
    size_t count = entry_list_count(diff->base);
    *index = diff->expected;
    const table_entry *old = *index < count ? entry_list_get(diff->base, *index) : NULL;
    if (old && (old == entry || text_equal(name_of(old), name_of(entry))))
        return old;
    if (!diff->by_name && !sort_base(diff))
        return NULL;
    named_table wanted = {.name = name_of(entry)};
    const named_table *found = bsearch(&wanted, diff->by_name, count, sizeof wanted, compare_names);
    if (!found)
        return NULL;
    *index = found->index;
    return entry_list_get(diff->base, *index);
}

static void encode_schema(buffer *out, const table_entry *entry)
{
    schema_encode(out, entry->table.schema);
}

static bool stored_alike(differ *diff, void (*encode)(buffer *, const table_entry *), const table_entry *old,
                         const table_entry *entry)
{
    buffer_clear(&diff->was);
    buffer_clear(&diff->is);
    encode(&diff->was, old);
    encode(&diff->is, entry);
    diff->out->failed |= diff->was.failed || diff->is.failed;
    return bytes_equal(buffer_bytes(&diff->was), buffer_bytes(&diff->is));
}

static step choose_step(differ *diff, const table_entry *old, const table_entry *entry)
{
    if (old == entry)
        return STEP_KEEP;
    if (!old || (old->table.schema != entry->table.schema && !stored_alike(diff, encode_schema, old, entry)))
        return STEP_NEW;
    return stored_alike(diff, table_entry_encode_progress, old, entry) ? STEP_KEEP : STEP_PROGRESS;
}

static void flush_kept(differ *diff)
{
    if (!diff->kept)
        return;
    buffer_append_byte(diff->out, STEP_KEEP);
    buffer_append_varint(diff->out, diff->expected - diff->kept);
    buffer_append_varint(diff->out, diff->kept);
    diff->kept = 0;
}

static void encode_table(differ *diff, const table_entry *entry)
{
    size_t index = 0;
    const table_entry *old = find_in_base(diff, entry, &index);
    step chosen = choose_step(diff, old, entry);
    if (chosen != STEP_KEEP || index != diff->expected)
        flush_kept(diff);
    if (old)
        diff->expected = index + 1;
    if (chosen == STEP_KEEP) {
        diff->kept++;
        return;
    }
    buffer_append_byte(diff->out, chosen);
    if (chosen == STEP_NEW)
        encode_schema(diff->out, entry);
    else
        buffer_append_varint(diff->out, index);
    table_entry_encode_progress(diff->out, entry);
    diff->has_notes |= table_entry_has_notes(entry);
}

/* Returns whether a step holds a table's notes. */
static bool encode_steps(buffer *out, const entry_list *base, const entry_list *next)
{
    differ diff = {.out = out, .base = base};
    size_t count = entry_list_count(next);
    if (base == next)
        diff.expected = diff.kept = count;
    for (size_t i = diff.kept; i < count && !out->failed; i++)
        encode_table(&diff, entry_list_get(next, i));
    flush_kept(&diff);
    memory_free(diff.by_name);
    buffer_free(&diff.was);
    buffer_free(&diff.is);
    return diff.has_notes;
}

static bool same_source(const rowtap_head *a, const rowtap_head *b)
{
    return text_equal(a->driver, b->driver) && text_equal(a->identity, b->identity) &&
           text_equal(a->key_order, b->key_order) && text_equal(a->selection, b->selection) &&
           text_equal(a->departed, b->departed) && a->generation == b->generation;
}

rowtap_status offset_encode_change(buffer *out, const rowtap_offset *base, const rowtap_offset *next,
                                   rowtap_error **error)
{
    buffer section = {0};
    container_begin(out, &change_format);
    encode_digests(&section, base);
    container_take(out, SECTION_BASE, &section);
    if (!base || !same_source(&base->head, &next->head)) {
        source_encode(&section, &next->head);
        container_take(out, SECTION_SOURCE, &section);
    }
    bop_encode(&section, &next->head);
    container_take(out, SECTION_BOP, &section);
    bool has_notes = encode_steps(&section, base ? base->tables : NULL, next->tables);
    container_take(out, SECTION_TABLES, &section);
    if (has_notes || next->head.departed)
        container_take(out, SECTION_HAS_NOTES, &section);
    buffer_free(&section);
    return container_finish(out, &change_format, error);
}

rowtap_status rowtap_offset_diff(const rowtap_offset *base, const rowtap_offset *next, rowtap_sink *sink, void *context,
                                 rowtap_error **error)
{
    buffer change = {0};
    rowtap_status status = offset_encode_change(&change, base, next, error);
    if (status == ROWTAP_OK && !sink(context, buffer_bytes(&change)))
        status = FAIL(error, ROWTAP_SYSTEM_FAILED, "the host did not take the change record");
    buffer_free(&change);
    return status;
}

static rowtap_status check_base(cursor *in, const rowtap_offset *base, rowtap_error **error)
{
    buffer digests = {0};
    encode_digests(&digests, base);
    rowtap_status status = ROWTAP_OK;
    if (digests.failed)
        status = FAIL_NO_MEMORY(error);
    else if (!bytes_equal(cursor_rest(in), buffer_bytes(&digests)) || in->failed)
        status = FAIL(error, ROWTAP_BAD_OFFSET,
                      "the change record was made from another offset\n"
                      "Apply each record once, in order, starting from the offset that the first was made from.");
    buffer_free(&digests);
    return status;
}

static rowtap_status decode_head(cursor *sections, const rowtap_offset *base, rowtap_offset **out, rowtap_error **error)
{
    rowtap_head head = {.size = sizeof head};
    if (base && sections[SECTION_SOURCE].failed) {
        head.driver = base->head.driver;
        head.identity = base->head.identity;
        head.key_order = base->head.key_order;
        head.selection = base->head.selection;
        head.departed = base->head.departed;
        head.generation = base->head.generation;
    } else {
        TRY(source_decode(&sections[SECTION_SOURCE], &head));
    }
    return offset_decode_position(&sections[SECTION_BOP], &head, out, error);
}

static rowtap_status append_table(cursor *in, const rowtap_schema *schema, entry_list **tables, rowtap_error **error)
{
    table_entry *entry = NULL;
    TRY(table_entry_decode_progress(in, schema, &entry, error));
    return entry_list_put(tables, entry_list_count(*tables), entry, error);
}

static rowtap_status apply_step(cursor *in, const entry_list *base, entry_list **tables, rowtap_error **error)
{
    step chosen = choice_decode(in, STEP_NEW);
    if (chosen == STEP_NEW) {
        rowtap_schema *schema = NULL;
        TRY(schema_decode(in, &schema, error));
        rowtap_status status = append_table(in, schema, tables, error);
        rowtap_schema_free(schema);
        return status;
    }
    uint64_t first = cursor_varint(in);
    uint64_t count = chosen == STEP_KEEP ? cursor_varint(in) : 1;
    if (first >= entry_list_count(base) || count > entry_list_count(base) - first)
        cursor_fail(in);
    TRY(decoded_so_far(in));
    if (chosen == STEP_KEEP)
        return entry_list_append_run(tables, base, (size_t)first, (size_t)count, error);
    return append_table(in, entry_list_get(base, (size_t)first)->table.schema, tables, error);
}

static rowtap_status apply_steps(cursor *in, const entry_list *base, entry_list **tables, rowtap_error **error)
{
    while (in->left)
        TRY(apply_step(in, base, tables, error));
    return decoded_whole(in);
}

rowtap_status rowtap_offset_apply(const rowtap_offset *base, rowtap_bytes change, rowtap_offset **out,
                                  rowtap_error **error)
{
    *out = NULL;
    cursor sections[SECTION_COUNT];
    TRY(container_open(change, &change_format, sections, error));
    TRY(check_base(&sections[SECTION_BASE], base, error));
    rowtap_error *cause = NULL;
    rowtap_offset *offset = NULL;
    rowtap_status status = decode_head(sections, base, &offset, &cause);
    if (status == ROWTAP_OK)
        status = apply_steps(&sections[SECTION_TABLES], base ? base->tables : NULL, &offset->tables, &cause);
    if (status == ROWTAP_OK)
        *out = offset;
    else
        rowtap_offset_free(offset);
    return container_decode_result(&change_format, status, cause, error);
}
