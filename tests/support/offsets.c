/* Sample offsets for the tests and the fuzzers' seeds. */
#include "support/offsets.h"

#include "core/key/key.h"
#include "core/offset/offset.h"
#include "core/row/value.h"
#include "support/conditions.h"
#include "support/suite.h"

#include <stdio.h>
#include <zlib.h>

enum {
    NAME_SIZE = 32,
    TYPE_COUNT = ROWTAP_TYPE_TEXT,
};

static rowtap_schema *empty_schema(size_t number, rowtap_bytes detail)
{
    char name[NAME_SIZE];
    (void)snprintf(name, sizeof name, "t%zu", number);
    rowtap_schema *schema = NULL;
    assert_ok(rowtap_schema_new("shop", name, detail, &schema, &test_error));
    return schema;
}

static void add_column(rowtap_schema *schema, rowtap_column column)
{
    char name[NAME_SIZE];
    (void)snprintf(name, sizeof name, "c%zu", schema->table.column_count);
    column.size = sizeof column;
    column.name = name;
    assert_ok(rowtap_schema_add_column(schema, &column, &test_error));
}

static void add_key_part(rowtap_schema *schema, rowtap_key_part part)
{
    part.size = sizeof part;
    assert_ok(rowtap_schema_add_key_part(schema, &part, &test_error));
}

rowtap_schema *sample_schema(size_t number, size_t extra_columns)
{
    rowtap_schema *schema = empty_schema(number, bytes_of_text(NULL));
    add_column(schema, (rowtap_column){.type_name = "int8", .type = ROWTAP_TYPE_INT64});
    for (size_t i = 0; i < extra_columns; i++)
        add_column(schema, (rowtap_column){.type_name = "text", .type = ROWTAP_TYPE_TEXT, .nullable = true});
    add_key_part(schema, (rowtap_key_part){.column = 0});
    return schema;
}

rowtap_head sample_head(uint64_t place)
{
    return (rowtap_head){.size = sizeof(rowtap_head),
                         .driver = "sample",
                         .identity = "source-1",
                         .key_order = "default",
                         .position = {.point.offset = place, .text = "here"}};
}

rowtap_offset *sample_offset(uint64_t place, size_t table_count)
{
    rowtap_head head = sample_head(place);
    rowtap_offset *offset = NULL;
    assert_ok(rowtap_offset_new(&head, &offset, &test_error));
    for (size_t i = 0; i < table_count; i++) {
        rowtap_schema *schema = sample_schema(i, 4);
        assert_ok(sample_add_table(offset, schema, ROWTAP_PHASE_STREAMING));
        rowtap_schema_free(schema);
    }
    return offset;
}

rowtap_offset *sample_progress(const rowtap_offset *base, uint64_t place, size_t table)
{
    rowtap_head head = sample_head(place);
    rowtap_offset *offset = NULL;
    assert_ok(offset_derive(base, &head, &offset, &test_error));
    const rowtap_schema *schema = rowtap_offset_table(base, table)->schema;
    assert_ok(offset_set_table(offset, table, &(rowtap_table_progress){.schema = schema}, &test_error));
    rowtap_value key = {.type = ROWTAP_TYPE_INT64, .integer = (int64_t)place};
    rowtap_finished_range range = {.range.to.key = &key};
    assert_ok(offset_append_range(offset, table, &range, &test_error));
    return offset;
}

rowtap_offset *sample_scopes(uint64_t place, bool has_scope, bool has_next_scope)
{
    const rowtap_condition scope = ANY(RANGE(1, COLUMNS(0), VALUES(INT(-5), INT(300))), NONE(EQUALS(0, 7)));
    const rowtap_condition next = ANY(LIST(COLUMNS(1, 0), VALUES(TEXT("x"), INT(1), NULL_INT, INT(2))));
    rowtap_offset *offset = sample_offset(place, 0);
    rowtap_schema *schema = sample_schema(0, 1);
    rowtap_table_progress table = {.size = sizeof table,
                                   .schema = schema,
                                   .phase = ROWTAP_PHASE_COPYING,
                                   .scope = has_scope ? &scope : NULL,
                                   .next_scope = has_next_scope ? &next : NULL};
    assert_ok(rowtap_offset_add_table(offset, &table, &test_error));
    rowtap_schema_free(schema);
    return offset;
}

static bool coin(uint64_t *seed)
{
    return random_below(seed, 2);
}

rowtap_schema *random_schema(uint64_t *seed, size_t number)
{
    uint64_t detail = random_next(seed);
    rowtap_schema *schema = empty_schema(number, bytes_of(&detail, random_below(seed, sizeof detail)));
    add_column(schema, (rowtap_column){.type_name = "int8", .type = ROWTAP_TYPE_INT64});
    add_key_part(schema, (rowtap_key_part){.column = 0});
    for (size_t left = random_below(seed, 4); left; left--) {
        rowtap_column column = {.type_name = "caf\xc3\xa9", .type = 1 + (rowtap_type)random_below(seed, TYPE_COUNT)};
        column.nullable = coin(seed);
        column.precision = (int32_t)random_below(seed, 1000);
        column.scale = (int32_t)random_below(seed, 10) - 3;
        add_column(schema, column);
        rowtap_key_part part = {.column = schema->table.column_count - 1, .descending = coin(seed)};
        part.ordered_by_server = coin(seed);
        part.collation = coin(seed) ? "und-x-icu 153.120" : NULL;
        add_key_part(schema, part);
    }
    return schema;
}

/* The first part is `rank`, which keeps the keys in order. */
static rowtap_bound random_bound(uint64_t *seed, const rowtap_schema *schema, int64_t rank, rowtap_value *key)
{
    key[0] = (rowtap_value){.type = ROWTAP_TYPE_INT64, .integer = rank};
    for (size_t i = 1; i < schema->table.key_count; i++) {
        key[i] = (rowtap_value){.type = schema_key_type(schema, i), .unsigned_integer = random_next(seed)};
        key[i].bytes = bytes_of("12\0.5", random_below(seed, 6));
        if (key[i].type == ROWTAP_TYPE_DATE && coin(seed))
            key[i].state = ROWTAP_VALUE_SPELLED;
    }
    return (rowtap_bound){key, coin(seed)};
}

static rowtap_point random_point(uint64_t *seed)
{
    uint64_t bits = random_next(seed);
    return (rowtap_point){(uint32_t)bits, (uint32_t)(bits >> 32), random_next(seed)};
}

static void add_random_ranges(uint64_t *seed, rowtap_offset *offset, size_t table)
{
    const rowtap_schema *schema = rowtap_offset_table(offset, table)->schema;
    for (int64_t i = 0, count = (int64_t)random_below(seed, 4); i < count; i++) {
        uint32_t running[] = {7, UINT32_MAX, (uint32_t)random_next(seed)};
        rowtap_watermark watermark = {.size = sizeof watermark, .exact = true, .running = running};
        watermark.low = random_point(seed);
        watermark.high = random_point(seed);
        watermark.xmax = (uint32_t)random_next(seed);
        watermark.running_count = random_below(seed, COUNT_OF(running) + 1);

        rowtap_value from[SCHEMA_MAX_KEY_PARTS];
        rowtap_value to[SCHEMA_MAX_KEY_PARTS];
        rowtap_finished_range range = {.watermark = coin(seed) ? &watermark : NULL};
        if (i > 0 || coin(seed))
            range.range.from = random_bound(seed, schema, 10 * i - 10, from);
        if (i < count - 1 || coin(seed))
            range.range.to = random_bound(seed, schema, 10 * i - 5, to);
        assert_ok(offset_append_range(offset, table, &range, &test_error));
    }
}

/* Appends a table if `table` is the count. */
static void put_random_table(uint64_t *seed, rowtap_offset *offset, size_t table, const rowtap_schema *schema)
{
    rowtap_phase phase =
        coin(seed) ? ROWTAP_PHASE_COPYING : (rowtap_phase)random_below(seed, ROWTAP_PHASE_SET_ASIDE + 1);
    if (table == offset_table_count(offset))
        assert_ok(sample_add_table(offset, schema, phase));
    else
        assert_ok(
            offset_set_table(offset, table, &(rowtap_table_progress){.schema = schema, .phase = phase}, &test_error));
    if (phase == ROWTAP_PHASE_COPYING)
        add_random_ranges(seed, offset, table);
}

static void put_new_table(uint64_t *seed, rowtap_offset *offset, size_t table)
{
    rowtap_schema *schema = random_schema(seed, table);
    put_random_table(seed, offset, table, schema);
    rowtap_schema_free(schema);
}

static rowtap_head random_head(uint64_t *seed)
{
    static const uint32_t pending[] = {1, 0x80000000, 3};
    rowtap_head head = sample_head(0);
    head.key_order = random_below(seed, 8) ? "default" : "binary";
    head.selection = random_below(seed, 8) ? "shop.t1(c0)" : NULL;
    head.departed = random_below(seed, 8) ? NULL : "7300";
    head.generation = random_below(seed, 8) ? 3 : UINT32_MAX;
    head.position.point = random_point(seed);
    head.position.state = coin(seed) ? "0-1-77,1-2-9" : NULL;
    head.pending_xids = pending;
    head.pending_count = random_below(seed, COUNT_OF(pending) + 1);
    if (coin(seed)) {
        head.transaction = coin(seed) ? "0-1-78" : "";
        head.ordinal = random_next(seed);
        head.begun = coin(seed);
    }
    return head;
}

rowtap_offset *random_offset(uint64_t *seed, size_t max_tables)
{
    rowtap_head head = random_head(seed);
    rowtap_offset *offset = NULL;
    assert_ok(rowtap_offset_new(&head, &offset, &test_error));
    for (size_t i = 0, count = random_below(seed, max_tables + 1); i < count; i++)
        put_new_table(seed, offset, i);
    return offset;
}

/* Rotates the tables, and may leave one out. */
static void copy_rearranged(uint64_t *seed, const rowtap_offset *base, rowtap_offset *offset)
{
    size_t count = offset_table_count(base);
    size_t first = random_below(seed, count + 1);
    for (size_t i = coin(seed); i < count; i++) {
        size_t from = (first + i) % count;
        assert_ok(rowtap_offset_add_table(offset, rowtap_offset_table(base, from), &test_error));
    }
}

rowtap_offset *random_successor(uint64_t *seed, const rowtap_offset *base)
{
    rowtap_head head = random_head(seed);
    rowtap_offset *offset = NULL;
    if (random_below(seed, 4)) {
        assert_ok(offset_derive(base, &head, &offset, &test_error));
    } else {
        assert_ok(rowtap_offset_new(&head, &offset, &test_error));
        copy_rearranged(seed, base, offset);
    }
    for (size_t left = random_below(seed, 3); left; left--) {
        size_t table = random_below(seed, offset_table_count(offset) + 1);
        if (table == offset_table_count(offset) || coin(seed))
            put_new_table(seed, offset, table);
        else
            put_random_table(seed, offset, table, rowtap_offset_table(offset, table)->schema);
    }
    return offset;
}

bool schemas_equal(const rowtap_schema *a, const rowtap_schema *b)
{
    return text_equal(a->table.name, b->table.name) && bytes_equal(a->table.detail, b->table.detail) &&
           schema_looks_same(a, b) && schema_key_same(a, b);
}

static bool xids_equal(const uint32_t *a, size_t a_count, const uint32_t *b, size_t b_count)
{
    return bytes_equal(bytes_of(a, a_count * sizeof *a), bytes_of(b, b_count * sizeof *b));
}

static bool watermarks_equal(const rowtap_watermark *a, const rowtap_watermark *b)
{
    if (!a || !b)
        return a == b;
    return !rowtap_point_compare(a->low, b->low) && !rowtap_point_compare(a->high, b->high) && a->exact == b->exact &&
           a->xmax == b->xmax && xids_equal(a->running, a->running_count, b->running, b->running_count);
}

static bool scopes_equal(const rowtap_condition *a, const rowtap_condition *b)
{
    if (!a || !b)
        return a == b;
    bool equal = a->kind == b->kind && a->column_count == b->column_count && a->value_count == b->value_count &&
                 a->from_count == b->from_count && a->part_count == b->part_count;
    for (size_t i = 0; equal && i < a->column_count; i++)
        equal = a->columns[i] == b->columns[i];
    for (size_t i = 0; equal && i < a->value_count; i++)
        equal = value_identical(a->values[i].type, &a->values[i], &b->values[i]);
    for (size_t i = 0; equal && i < a->part_count; i++)
        equal = scopes_equal(&a->parts[i], &b->parts[i]);
    return equal;
}

static bool tables_equal(const rowtap_offset *a, const rowtap_offset *b, size_t table)
{
    const rowtap_table_progress *left = rowtap_offset_table(a, table);
    const rowtap_table_progress *right = rowtap_offset_table(b, table);
    bool equal = schemas_equal(left->schema, right->schema) && left->phase == right->phase &&
                 left->range_count == right->range_count && scopes_equal(left->scope, right->scope) &&
                 scopes_equal(left->next_scope, right->next_scope);
    for (size_t i = 0; equal && i < left->range_count; i++) {
        const rowtap_finished_range *one = sample_range(a, table, i);
        const rowtap_finished_range *other = sample_range(b, table, i);
        equal = bound_identical(left->schema, one->range.from, other->range.from) &&
                bound_identical(left->schema, one->range.to, other->range.to) &&
                watermarks_equal(one->watermark, other->watermark);
    }
    return equal;
}

static bool heads_equal(const rowtap_head *a, const rowtap_head *b)
{
    return text_equal(a->driver, b->driver) && text_equal(a->identity, b->identity) &&
           text_equal(a->key_order, b->key_order) && text_equal(a->selection, b->selection) &&
           text_equal(a->departed, b->departed) && a->generation == b->generation &&
           !rowtap_point_compare(a->position.point, b->position.point) &&
           text_equal(a->position.text, b->position.text) && text_equal(a->position.state, b->position.state) &&
           text_equal(a->transaction, b->transaction) && a->ordinal == b->ordinal && a->begun == b->begun &&
           xids_equal(a->pending_xids, a->pending_count, b->pending_xids, b->pending_count);
}

bool offsets_equal(const rowtap_offset *a, const rowtap_offset *b)
{
    if (!a || !b)
        return a == b;
    bool equal =
        heads_equal(rowtap_offset_head(a), rowtap_offset_head(b)) && offset_table_count(a) == offset_table_count(b);
    for (size_t i = 0; equal && i < offset_table_count(a); i++)
        equal = tables_equal(a, b, i);
    return equal;
}

void reseal(char *blob, size_t size)
{
    if (size < sizeof(uint32_t))
        return;
    size_t end = size - sizeof(uint32_t);
    uLong checksum = crc32_z(0, (const Bytef *)blob, end);
    for (size_t i = 0; i < sizeof(uint32_t); i++)
        blob[end + i] = (char)(checksum >> (8 * i));
}

rowtap_status sample_add_table(rowtap_offset *offset, const rowtap_schema *schema, rowtap_phase phase)
{
    rowtap_table_progress table = {.size = sizeof table, .schema = schema, .phase = phase};
    return rowtap_offset_add_table(offset, &table, &test_error);
}

rowtap_status sample_add_range(rowtap_offset *offset, const rowtap_finished_range *range)
{
    return offset_append_range(offset, MAX(offset_table_count(offset), 1) - 1, range, &test_error);
}

const rowtap_finished_range *sample_range(const rowtap_offset *offset, size_t table, size_t range)
{
    const rowtap_table_progress *progress = rowtap_offset_table(offset, table);
    return progress && range < progress->range_count ? &progress->ranges[range] : NULL;
}
