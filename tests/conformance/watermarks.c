/* Watermarks, held against the rows that their reads gave and against the log. */
#include "transcript.h"

static transcript logged;

/* A watermark that outlives its read. */
typedef struct kept_watermark {
    rowtap_watermark mark;
    uint32_t running[256];
} kept_watermark;

static void keep_watermark(const rowtap_watermark *watermark, kept_watermark *kept)
{
    ck_assert_int_le(rowtap_point_compare(watermark->low, watermark->high), 0);
    ck_assert_uint_le(watermark->running_count, sizeof kept->running / sizeof *kept->running);
    kept->mark = *watermark;
    for (size_t i = 0; i < watermark->running_count; i++)
        kept->running[i] = watermark->running[i];
}

/* An unsure answer is always allowed. */
static void assert_verdict(const kept_watermark *kept, const entry *change, bool was_seen)
{
    const rowtap_watermark *watermark = &kept->mark;
    bool claims_seen = rowtap_point_compare(change->point, watermark->low) < 0;
    if (!claims_seen && rowtap_point_compare(change->point, watermark->high) < 0) {
        if (!watermark->exact)
            return;
        ck_assert_msg(change->xid != 0, "watermarks are exact, but a transaction has no xid");
        claims_seen = change->xid - watermark->xmax > INT32_MAX;
        for (size_t i = 0; i < watermark->running_count; i++)
            claims_seen &= kept->running[i] != change->xid;
    }
    ck_assert_msg(claims_seen == was_seen, "the watermark is wrong about %s", change->after.text);
}

/* Reads the table of numbers with everything in the log so far as its floor, and returns a bit for each row. */
static uint32_t read_numbers(const driver_link *link, kept_watermark *kept)
{
    kept_position position = link_position(link);
    rowtap_position floor = position_of(&position);
    rowtap_watermark watermark;
    assert_ok(
        link_read_start(link, (rowtap_read_request){.schema = link->tables[0].schema, .floor = &floor}, &watermark));
    keep_watermark(&watermark, kept);
    if (!watermark.exact)
        ck_assert_int_ge(rowtap_point_compare(watermark.low, floor.point), 0);
    uint32_t seen = 0;
    for (const rowtap_value *row = NULL; link->driver->read_next(link->connection, &row, NULL) == ROWTAP_OK;)
        seen |= 1U << row[0].integer;
    assert_ok(link->driver->read_end(link->connection, &failure));
    return seen;
}

START_TEST(a_watermark_tells_the_truth_about_what_its_read_saw)
{
    driver_link link = link_follow(ONLY(SAMPLE_NUMBERS));
    kept_watermark of_read;
    ck_assert_uint_eq(read_numbers(&link, &of_read), 0);
    if (tested->begin) {
        tested->begin(1);
        change_row(1, SAMPLE_NUMBERS, NO_ROW, 20);
    }
    change_row(0, SAMPLE_NUMBERS, NO_ROW, 1);
    ck_assert_uint_eq(read_numbers(&link, &of_read), 1U << 1);
    kept_watermark of_call = of_read;
    if (of_read.mark.exact) {
        rowtap_watermark now = {.size = sizeof now};
        assert_ok(link.driver->watermark(link.connection, &now, &failure));
        keep_watermark(&now, &of_call);
    }
    if (tested->begin)
        tested->end(1, true);
    change_row(0, SAMPLE_NUMBERS, NO_ROW, 2);

    transcript_read(&link, &logged);
    ck_assert_uint_eq(logged.count, tested->begin ? 3 : 2);
    for (size_t i = 0; i < logged.count; i++) {
        assert_verdict(&of_read, &logged.entries[i], i == 0);
        assert_verdict(&of_call, &logged.entries[i], i == 0);
    }
    link_close(&link);
}
END_TEST

START_TEST(the_position_reaches_a_high_watermark_with_no_further_write)
{
    driver_link link = link_follow(ONLY(SAMPLE_NUMBERS));
    change_row(0, SAMPLE_NUMBERS, NO_ROW, 1);
    transcript_read(&link, &logged);
    kept_watermark kept;
    read_numbers(&link, &kept);
    if (tested->begin) {
        tested->begin(1);
        change_row(1, SAMPLE_NUMBERS, NO_ROW, 20);
    }
    ck_assert_uint_eq(read_numbers(&link, &kept), 1U << 1);
    transcript_idle_until(&link, kept.mark.high);
    if (tested->begin)
        tested->end(1, false);
    link_close(&link);
}
END_TEST

void add_watermark_tests(TCase *tests)
{
    tcase_add_test(tests, a_watermark_tells_the_truth_about_what_its_read_saw);
    tcase_add_test(tests, the_position_reaches_a_high_watermark_with_no_further_write);
}
