/* The log, call by call. */
#include "transcript.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static transcript first;
static transcript again;

static void assert_same(const entry *a, const entry *b)
{
    ck_assert_int_eq(a->kind, b->kind);
    ck_assert_str_eq(a->label, b->label);
    ck_assert_uint_eq(a->ordinal, b->ordinal);
    ck_assert_int_eq(rowtap_point_compare(a->point, b->point), 0);
    ck_assert_str_eq(a->before.text, b->before.text);
    ck_assert_str_eq(a->after.text, b->after.text);
}

/* `again` must be what `first` is from this entry on. */
static void assert_replays_from(size_t start)
{
    ck_assert_uint_eq(again.count, first.count - start);
    for (size_t i = 0; i < again.count; i++)
        assert_same(&again.entries[i], &first.entries[start + i]);
}

static void assert_change(const entry *logged, rowtap_record_kind kind, const row_text *before, const row_text *after)
{
    ck_assert_int_eq(logged->kind, kind);
    ck_assert_str_eq(logged->after.text, after ? after->text : "");
    ck_assert_msg(!before == !logged->before.text[0], "the old row is missing, or should be");
    if (before)
        ck_assert_msg(strncmp(before->text, logged->before.text, strlen(logged->before.text)) == 0, "%s is not %s",
                      logged->before.text, before->text);
}

START_TEST(each_committed_change_comes_once_in_order_before_the_mark)
{
    sample table = (sample)_i;
    change_row(0, table, NO_ROW, 0);
    driver_link link = link_follow(ONLY(table));
    row_text rows[2];
    for (int i = 0; i < 2; i++) {
        change_row(0, table, i ? 6 : NO_ROW, 6);
        rows[i] = text_of_sample(table, 6);
    }
    change_row(0, table, 6, NO_ROW);

    transcript_read(&link, &first);
    ck_assert_uint_eq(first.count, 3);
    assert_change(&first.entries[0], ROWTAP_RECORD_INSERT, NULL, &rows[0]);
    assert_change(&first.entries[1], ROWTAP_RECORD_UPDATE, &rows[0], &rows[1]);
    assert_change(&first.entries[2], ROWTAP_RECORD_DELETE, &rows[1], NULL);
    transcript_read(&link, &again);
    ck_assert_uint_eq(again.count, 0);
    link_close(&link);
}
END_TEST

START_TEST(transactions_come_whole_in_commit_order_and_a_rollback_not_at_all)
{
    driver_link link = link_follow(ONLY(SAMPLE_NUMBERS));
    tested->begin(0);
    change_row(0, SAMPLE_NUMBERS, NO_ROW, 9);
    tested->end(0, false);
    tested->begin(1);
    change_row(1, SAMPLE_NUMBERS, NO_ROW, 1);
    row_text inserted = text_of_sample(SAMPLE_NUMBERS, 1);
    change_row(0, SAMPLE_NUMBERS, NO_ROW, 20);
    change_row(1, SAMPLE_NUMBERS, 1, 2);
    tested->end(1, true);

    transcript_read(&link, &first);
    row_text prompt = text_of_sample(SAMPLE_NUMBERS, 20);
    row_text moved = text_of_sample(SAMPLE_NUMBERS, 2);
    ck_assert_uint_eq(first.count, 3);
    assert_change(&first.entries[0], ROWTAP_RECORD_INSERT, NULL, &prompt);
    assert_change(&first.entries[1], ROWTAP_RECORD_INSERT, NULL, &inserted);
    assert_change(&first.entries[2], ROWTAP_RECORD_UPDATE, &inserted, &moved);
    ck_assert_str_eq(first.entries[1].label, first.entries[2].label);
    link_close(&link);
}
END_TEST

/* Two rounds over the tables, as one transaction where there are any, and then one more change. */
static void write_across_tables(void)
{
    if (tested->begin)
        tested->begin(0);
    for (int number = 0; number < 2; number++) {
        for (int table = SAMPLE_COUNT - 1; table >= 0; table--) {
            if (tested->tables[table])
                change_row(0, (sample)table, NO_ROW, number);
        }
    }
    if (tested->begin)
        tested->end(0, true);
    change_row(0, SAMPLE_NUMBERS, 0, 0);
}

START_TEST(a_log_resumed_after_any_record_goes_on_with_the_next)
{
    driver_link link = link_follow(EVERY_TABLE);
    write_across_tables();
    transcript_read(&link, &first);
    link_disconnect(&link);
    ck_assert_uint_ge(first.count, 3);
    for (size_t i = 0; i < first.count; i++) {
        const entry *last = &first.entries[i];
        driver_link resumed = link_open(EVERY_TABLE, NULL);
        link_resume_log(&resumed, &link, &last->position, last->label, last->ordinal);
        transcript_read(&resumed, &again);
        assert_replays_from(i + 1);
        link_close(&resumed);
    }
    link_close(&link);
}
END_TEST

START_TEST(ordinals_are_the_same_whichever_tables_are_captured)
{
    driver_link link = link_follow(EVERY_TABLE);
    kept_position start = link_position(&link);
    write_across_tables();
    transcript_read(&link, &first);
    link_disconnect(&link);

    driver_link narrow = link_open(ONLY(SAMPLE_NUMBERS), NULL);
    link_resume_log(&narrow, &link, &start, NULL, 0);
    transcript_read(&narrow, &again);
    ck_assert_uint_eq(again.count, 3);
    for (size_t i = 0, matched = 0; i < first.count; i++) {
        if (first.entries[i].table == SAMPLE_NUMBERS)
            assert_same(&first.entries[i], &again.entries[matched++]);
    }
    link_close(&narrow);
    link_close(&link);
}
END_TEST

START_TEST(a_confirmed_position_can_still_be_resumed_from)
{
    driver_link link = link_follow(ONLY(SAMPLE_NUMBERS));
    change_row(0, SAMPLE_NUMBERS, NO_ROW, 1);
    transcript_read(&link, &first);
    kept_position stored = link_position(&link);
    change_row(0, SAMPLE_NUMBERS, NO_ROW, 2);
    transcript_read(&link, &first);
    rowtap_position position = position_of(&stored);
    if (link.driver->log_confirm) {
        assert_ok(link.driver->log_confirm(link.log, &position, &failure));
        assert_ok(link.driver->log_confirm(link.log, NULL, &failure));
    }
    link_disconnect(&link);

    driver_link resumed = link_open(ONLY(SAMPLE_NUMBERS), NULL);
    link_resume_log(&resumed, &link, &stored, NULL, 0);
    transcript_read(&resumed, &again);
    ck_assert_uint_eq(first.count, 1);
    assert_replays_from(0);
    link_close(&resumed);
    link_close(&link);
}
END_TEST

START_TEST(the_log_says_once_that_it_has_reached_the_until_position)
{
    driver_link link = link_follow(ONLY(SAMPLE_NUMBERS));
    kept_position start = link_position(&link);
    change_row(0, SAMPLE_NUMBERS, NO_ROW, 1);
    transcript_read(&link, &first);
    kept_position end = link_position(&link);
    change_row(0, SAMPLE_NUMBERS, NO_ROW, 2);
    link_disconnect(&link);

    char until[sizeof "position=" + sizeof end.text];
    (void)snprintf(until, sizeof until, "position=%s", end.text);
    driver_link bounded = link_open(ONLY(SAMPLE_NUMBERS), until);
    link_resume_log(&bounded, &link, &start, NULL, 0);
    transcript_read(&bounded, &again);
    ck_assert_uint_eq(again.count, 3);
    assert_same(&again.entries[0], &first.entries[0]);
    ck_assert_int_eq(again.entries[1].kind, ROWTAP_RECORD_UNTIL);
    link_close(&bounded);
    link_close(&link);
}
END_TEST

START_TEST(the_position_advances_over_tables_that_are_not_captured)
{
    driver_link link = link_follow(ONLY(SAMPLE_NUMBERS));
    transcript_read(&link, &first);
    rowtap_point later = link_position(&link).point;
    later.offset++;
    change_row(0, SAMPLE_WORDS, NO_ROW, 1);
    transcript_idle_until(&link, later);
    transcript_read(&link, &first);
    ck_assert_uint_eq(first.count, 0);
    link_close(&link);
}
END_TEST

START_TEST(the_log_is_measured_from_a_position_to_its_end)
{
    driver_link link = link_follow(ONLY(SAMPLE_NUMBERS));
    kept_position start = link_position(&link);
    change_row(0, SAMPLE_NUMBERS, NO_ROW, 1);
    transcript_read(&link, &first);
    rowtap_position position = position_of(&start);
    rowtap_log_extent extent = {0};
    if (link.driver->measure_log) {
        assert_ok(link.driver->measure_log(link.connection, &position, &extent, &failure));
        ck_assert_int_gt(rowtap_point_compare(extent.end, first.entries[0].point), 0);
        ck_assert_uint_gt(extent.lag_bytes, 0);
        ck_assert_uint_ge(extent.retained_bytes, extent.lag_bytes);
    }
    link_close(&link);
}
END_TEST

START_TEST(an_added_column_comes_before_the_mark_and_before_its_rows)
{
    change_row(0, SAMPLE_NUMBERS, NO_ROW, 1);
    driver_link link = link_follow(ONLY(SAMPLE_NUMBERS));
    add_column(SAMPLE_NUMBERS);
    transcript_read(&link, &first);
    ck_assert_uint_eq(first.count, 1);
    ck_assert_int_eq(first.entries[0].kind, ROWTAP_RECORD_SCHEMA);
    ck_assert_str_eq(first.entries[0].after.text, "(7)");

    rowtap_watermark watermark;
    assert_ok(link_read_start(&link, (rowtap_read_request){.schema = link.tables[0].schema}, &watermark));
    assert_ok(link.driver->read_end(link.connection, &failure));
    change_row(0, SAMPLE_NUMBERS, NO_ROW, 2);
    transcript_read(&link, &first);
    row_text row = text_of_sample(SAMPLE_NUMBERS, 2);
    ck_assert_uint_eq(first.count, 1);
    assert_change(&first.entries[0], ROWTAP_RECORD_INSERT, NULL, &row);
    link_close(&link);
}
END_TEST

START_TEST(a_truncate_is_a_record)
{
    driver_link link = link_follow(ONLY(SAMPLE_NUMBERS));
    truncate_table(SAMPLE_NUMBERS);
    transcript_read(&link, &first);
    ck_assert_uint_eq(first.count, 1);
    assert_change(&first.entries[0], ROWTAP_RECORD_TRUNCATE, NULL, NULL);
    link_close(&link);
}
END_TEST

START_TEST(a_message_is_a_record)
{
    driver_link link = link_follow(ONLY(SAMPLE_NUMBERS));
    tested->write(0, &(sample_write){.kind = ROWTAP_RECORD_MESSAGE, .content = "hello"});
    transcript_read(&link, &first);
    ck_assert_uint_eq(first.count, 1);
    assert_change(&first.entries[0], ROWTAP_RECORD_MESSAGE, NULL, &(row_text){"conformance: hello"});
    link_close(&link);
}
END_TEST

/* The pause makes it likely, and need not make it sure, that the other thread is waiting by then. */
static void *interrupt_soon(void *argument)
{
    const driver_link *link = argument;
    pause_ms(20);
    link->driver->interrupt(link->source);
    return NULL;
}

START_TEST(an_interrupt_fails_a_waiting_call_and_every_later_one)
{
    driver_link link = link_follow(ONLY(SAMPLE_NUMBERS));
    transcript_read(&link, &first);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, interrupt_soon, &link), 0);
    for (int call = 0; call < 2; call++) {
        rowtap_status status = ROWTAP_OK;
        while (status == ROWTAP_OK)
            status = link.driver->log_next(link.log, WAIT_MS, &(rowtap_record){0}, &failure);
        ck_assert_int_ge(status, ROWTAP_NO_MEMORY);
        assert_status(status, status);
    }
    pthread_join(thread, NULL);
    link_position(&link);
    link_close(&link);
}
END_TEST

void add_log_tests(TCase *tests)
{
    add_for_tables(tests, each_committed_change_comes_once_in_order_before_the_mark, SAMPLE_COUNT);
    tcase_add_test(tests, a_log_resumed_after_any_record_goes_on_with_the_next);
    tcase_add_test(tests, ordinals_are_the_same_whichever_tables_are_captured);
    tcase_add_test(tests, a_confirmed_position_can_still_be_resumed_from);
    tcase_add_test(tests, the_log_says_once_that_it_has_reached_the_until_position);
    tcase_add_test(tests, the_log_is_measured_from_a_position_to_its_end);
    tcase_add_test(tests, an_interrupt_fails_a_waiting_call_and_every_later_one);
    if (tested->begin)
        tcase_add_test(tests, transactions_come_whole_in_commit_order_and_a_rollback_not_at_all);
    if (tested->tables[SAMPLE_WORDS])
        tcase_add_test(tests, the_position_advances_over_tables_that_are_not_captured);
    if (tested->add_column)
        tcase_add_test(tests, an_added_column_comes_before_the_mark_and_before_its_rows);
    if (tested->truncates)
        tcase_add_test(tests, a_truncate_is_a_record);
    if (tested->has_messages)
        tcase_add_test(tests, a_message_is_a_record);
}
