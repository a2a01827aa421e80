/* The catalogue and the reads. Only a source knows its order, so one scan of the whole table is the measure: ranges,
 * find_key and locate must all agree with it. */
#include "link.h"

#include <string.h>

/* A full table, and its keys in the order of a scan. */
typedef struct scanned {
    driver_link link;
    rowtap_schema *schema;
    size_t part_count;
    row_text rows[SAMPLE_ROWS];
    rowtap_value keys[SAMPLE_ROWS][SAMPLE_MAX_COLUMNS];
} scanned;

static size_t take_rows(const scanned *table, row_text rows[SAMPLE_ROWS])
{
    const driver_link *link = &table->link;
    size_t count = 0;
    const rowtap_value *row = NULL;
    rowtap_status status = ROWTAP_OK;
    while ((status = link->driver->read_next(link->connection, &row, &failure)) == ROWTAP_OK) {
        ck_assert_uint_lt(count, SAMPLE_ROWS);
        rows[count++] = text_of_values(table->schema, row, rowtap_schema_table(table->schema)->column_count);
    }
    assert_status(status, ROWTAP_END);
    assert_ok(link->driver->read_end(link->connection, &failure));
    return count;
}

static size_t read_range(const scanned *table, rowtap_range range, uint64_t max_rows, row_text rows[SAMPLE_ROWS])
{
    rowtap_watermark watermark;
    rowtap_read_request request = {.schema = table->schema, .range = range, .max_rows = max_rows};
    assert_ok(link_read_start(&table->link, request, &watermark));
    return take_rows(table, rows);
}

static void scan(scanned *table, sample which)
{
    fill_table(which, 1);
    table->link = link_open(ONLY(which), NULL);
    table->schema = link_describe(&table->link, which);
    table->part_count = sample_shapes[which].key_count;
    ck_assert_uint_eq(read_range(table, (rowtap_range){0}, 0, table->rows), SAMPLE_ROWS);

    bool found[SAMPLE_ROWS] = {false};
    for (size_t rank = 0; rank < SAMPLE_ROWS; rank++) {
        int number = 0;
        while (number < SAMPLE_ROWS &&
               (found[number] || strcmp(text_of_sample(which, number).text, table->rows[rank].text) != 0))
            number++;
        ck_assert_msg(number < SAMPLE_ROWS, "%s was not written, or is read twice", table->rows[rank].text);
        found[number] = true;
        sample_row(which, number, 0, table->keys[rank]);
    }
}

static void finish(scanned *table)
{
    rowtap_schema_free(table->schema);
    link_close(&table->link);
}

static rowtap_status count_sample(void *context, const char *space, const char *local_name, bool named_only,
                                  rowtap_error **error)
{
    (void)error;
    for (int table = 0; table < SAMPLE_COUNT; table++) {
        if (tested->tables[table] && strcmp(space, source.space) == 0 && strcmp(local_name, tested->tables[table]) == 0)
            ((int *)context)[table] += !named_only;
    }
    return ROWTAP_OK;
}

START_TEST(a_table_is_listed_once_and_described_with_its_key)
{
    driver_link link = link_open(ONLY(_i), NULL);
    int counts[SAMPLE_COUNT] = {0};
    assert_ok(link.driver->list_tables(link.connection, count_sample, counts, &failure));
    ck_assert_int_eq(counts[_i], 1);

    rowtap_schema *schema = link_describe(&link, (sample)_i);
    const rowtap_table *table = rowtap_schema_table(schema);
    ck_assert_str_eq(table->space, source.space);
    ck_assert_str_eq(table->local_name, tested->tables[_i]);
    ck_assert_uint_eq(table->column_count, sample_shapes[_i].column_count);
    ck_assert_uint_eq(table->key_count, sample_shapes[_i].key_count);
    for (size_t i = 0; i < table->key_count; i++)
        ck_assert_uint_eq(rowtap_schema_key_part(schema, i)->column, i);
    uint64_t rows = 0;
    uint64_t bytes = 0;
    if (link.driver->estimate)
        assert_ok(link.driver->estimate(link.connection, schema, &rows, &bytes, &failure));
    rowtap_schema_free(schema);
    link_close(&link);
}
END_TEST

START_TEST(every_connection_has_the_same_identity)
{
    driver_link first = link_open(EVERY_TABLE, NULL);
    driver_link second = link_open(EVERY_TABLE, NULL);
    ck_assert_str_ne(first.identity, "");
    ck_assert_str_eq(first.identity, second.identity);
    link_close(&first);
    link_close(&second);
}
END_TEST

/* Cut 0 is the open start, cuts 2n + 1 and 2n + 2 lie before and after key n, and the last is the open end. */
enum {
    LAST_CUT = 2 * SAMPLE_ROWS + 1
};

static rowtap_bound bound_at(const scanned *table, size_t cut)
{
    if (cut == 0 || cut == LAST_CUT)
        return (rowtap_bound){0};
    return (rowtap_bound){table->keys[(cut - 1) / 2], cut % 2 == 0};
}

/* Visits every cut as a start and as an end, in ranges that are empty, short and open. */
static void for_each_range(const scanned *table, void (*check)(const scanned *, rowtap_range, size_t, size_t))
{
    for (size_t from = 0; from < LAST_CUT; from++) {
        size_t to = from + 1 + from % 5 < LAST_CUT ? from + 1 + from % 5 : LAST_CUT;
        check(table, (rowtap_range){bound_at(table, from), bound_at(table, to)}, from / 2, to / 2);
        if (from % 2)
            check(table, (rowtap_range){.to = bound_at(table, from + from / 2 % 2)}, 0, (from + from / 2 % 2) / 2);
        else
            check(table, (rowtap_range){.from = bound_at(table, from - from / 2 % 2)}, (from - from / 2 % 2) / 2,
                  SAMPLE_ROWS);
    }
}

static void check_read(const scanned *table, rowtap_range range, size_t first, size_t end)
{
    row_text rows[SAMPLE_ROWS];
    ck_assert_uint_eq(read_range(table, range, 0, rows), end - first);
    for (size_t rank = first; rank < end; rank++)
        ck_assert_str_eq(rows[rank - first].text, table->rows[rank].text);
}

START_TEST(a_range_holds_exactly_the_rows_between_its_cuts)
{
    scanned table;
    scan(&table, (sample)_i);
    for_each_range(&table, check_read);
    finish(&table);
}
END_TEST

static void expect_key(const scanned *table, rowtap_range range, uint64_t skip, bool backward,
                       const rowtap_value *wanted)
{
    const driver_link *link = &table->link;
    const rowtap_value *key = NULL;
    rowtap_status status = ROWTAP_OK;
    PATIENTLY(status, link->driver->find_key(link->connection, table->schema, &range, skip, backward, &key, &failure));
    assert_status(status, wanted ? ROWTAP_OK : ROWTAP_END);
    if (!wanted)
        return;
    row_text found = text_of_values(table->schema, key, table->part_count);
    row_text expected = text_of_values(NULL, wanted, table->part_count);
    ck_assert_str_eq(found.text, expected.text);
}

static void check_keys(const scanned *table, rowtap_range range, size_t first, size_t end)
{
    size_t count = end - first;
    bool backward = first % 2 == end % 3 % 2;
    expect_key(table, range, count, backward, NULL);
    if (count == 0)
        return;
    size_t skip = (first + 1) % count;
    expect_key(table, range, skip, false, table->keys[first + skip]);
    expect_key(table, range, skip, true, table->keys[end - 1 - skip]);
}

START_TEST(find_key_counts_from_either_end_of_a_range)
{
    scanned table;
    scan(&table, (sample)_i);
    for_each_range(&table, check_keys);
    finish(&table);
}
END_TEST

static void check_places(const scanned *table)
{
    rowtap_bound bounds[SAMPLE_ROWS];
    rowtap_value keys[SAMPLE_ROWS * SAMPLE_MAX_COLUMNS];
    for (size_t rank = 0; rank < SAMPLE_ROWS; rank++) {
        bounds[rank] = (rowtap_bound){table->keys[rank], rank % 3 == 0};
        memcpy(&keys[(SAMPLE_ROWS - 1 - rank) * table->part_count], table->keys[rank],
               table->part_count * sizeof *keys);
    }
    size_t places[SAMPLE_ROWS];
    assert_ok(table->link.driver->locate(table->link.connection, table->schema, bounds, SAMPLE_ROWS, keys, SAMPLE_ROWS,
                                         places, &failure));
    for (size_t rank = 0; rank < SAMPLE_ROWS; rank++)
        ck_assert_uint_eq(places[SAMPLE_ROWS - 1 - rank], rank + !bounds[rank].after);
}

static bool asks_server(const scanned *table)
{
    bool by_server = false;
    for (size_t i = 0; i < table->part_count; i++)
        by_server |= rowtap_schema_key_part(table->schema, i)->ordered_by_server;
    return by_server && table->link.driver->locate;
}

START_TEST(keys_are_placed_in_the_order_of_the_scans)
{
    scanned table;
    scan(&table, (sample)_i);
    if (asks_server(&table))
        check_places(&table);
    for (size_t rank = 1; rank < SAMPLE_ROWS && !asks_server(&table); rank++)
        ck_assert_int_lt(rowtap_key_compare(NULL, table.schema, table.keys[rank - 1], table.keys[rank]), 0);
    finish(&table);
}
END_TEST

START_TEST(a_read_stops_at_its_limit_and_may_be_ended_early)
{
    scanned table;
    scan(&table, (sample)_i);
    const driver_link *link = &table.link;
    row_text rows[SAMPLE_ROWS];
    for (int taken = 0; taken < 2; taken++) {
        rowtap_watermark watermark;
        const rowtap_value *row = NULL;
        assert_ok(link_read_start(link, (rowtap_read_request){.schema = table.schema}, &watermark));
        if (taken)
            assert_ok(link->driver->read_next(link->connection, &row, &failure));
        assert_ok(link->driver->read_end(link->connection, &failure));
        ck_assert_uint_eq(read_range(&table, (rowtap_range){0}, 5, rows), 5);
        if (table.part_count)
            ck_assert_str_eq(rows[4].text, table.rows[4].text);
    }
    finish(&table);
}
END_TEST

START_TEST(an_unwanted_column_leaves_the_others_as_they_are)
{
    scanned table;
    scan(&table, (sample)_i);
    size_t last = sample_shapes[_i].column_count - 1;
    bool unwanted[SAMPLE_MAX_COLUMNS] = {false};
    unwanted[last] = true;
    rowtap_watermark watermark;
    assert_ok(
        link_read_start(&table.link, (rowtap_read_request){.schema = table.schema, .unwanted = unwanted}, &watermark));
    row_text rows[SAMPLE_ROWS];
    ck_assert_uint_eq(take_rows(&table, rows), SAMPLE_ROWS);
    for (size_t rank = 0; rank < SAMPLE_ROWS; rank++) {
        row_text wanted = text_of_values(NULL, table.keys[rank], last);
        ck_assert_mem_eq(rows[rank].text, wanted.text, strlen(wanted.text));
    }
    finish(&table);
}
END_TEST

START_TEST(a_read_does_not_see_what_is_written_after_it_starts)
{
    scanned table;
    scan(&table, SAMPLE_NUMBERS);
    rowtap_watermark watermark;
    assert_ok(link_read_start(&table.link, (rowtap_read_request){.schema = table.schema}, &watermark));
    change_row(0, SAMPLE_NUMBERS, SAMPLE_ROWS - 1, NO_ROW);
    change_row(0, SAMPLE_NUMBERS, 1, 1);
    row_text rows[SAMPLE_ROWS];
    ck_assert_uint_eq(take_rows(&table, rows), SAMPLE_ROWS);
    ck_assert_str_eq(rows[1].text, table.rows[1].text);
    finish(&table);
}
END_TEST

START_TEST(an_altered_table_is_not_read_but_its_keys_are_still_placed)
{
    scanned table;
    scan(&table, (sample)_i);
    add_column((sample)_i);
    rowtap_watermark watermark;
    assert_status(link_read_start(&table.link, (rowtap_read_request){.schema = table.schema}, &watermark),
                  ROWTAP_TABLE_CHANGED);
    if (asks_server(&table))
        check_places(&table);
    finish(&table);
}
END_TEST

void add_read_tests(TCase *tests)
{
    tcase_add_test(tests, every_connection_has_the_same_identity);
    add_for_tables(tests, a_table_is_listed_once_and_described_with_its_key, SAMPLE_COUNT);
    add_for_tables(tests, a_range_holds_exactly_the_rows_between_its_cuts, SAMPLE_NOTES);
    add_for_tables(tests, find_key_counts_from_either_end_of_a_range, SAMPLE_NOTES);
    add_for_tables(tests, keys_are_placed_in_the_order_of_the_scans, SAMPLE_NOTES);
    add_for_tables(tests, a_read_stops_at_its_limit_and_may_be_ended_early, SAMPLE_COUNT);
    add_for_tables(tests, an_unwanted_column_leaves_the_others_as_they_are, SAMPLE_NOTES);
    tcase_add_test(tests, a_read_does_not_see_what_is_written_after_it_starts);
    if (tested->add_column)
        add_for_tables(tests, an_altered_table_is_not_read_but_its_keys_are_still_placed, SAMPLE_COUNT);
}
