/* A host that schedules the work itself: it fixes an offset, reads the log between offsets, and acknowledges apart from
 * any capture. */
#include "suite.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_OFFSETS = 200,
    TRACE_SIZE = 16384,
};

/* The events of the log as one text. */
typedef struct trace {
    char text[TRACE_SIZE];
    size_t size;
} trace;

/* What one capture gave: each offset, and how much of the trace came before it. */
static struct {
    rowtap_config *config;
    rowtap_source *opened;
    rowtap_offset *offsets[MAX_OFFSETS];
    size_t cuts[MAX_OFFSETS];
    size_t count;
    trace seen;
} first;

/* Returns whether the batch says that the capture has caught up. */
static bool add_to_trace(trace *out, const rowtap_batch *batch)
{
    bool caught_up = false;
    rowtap_event event = {.size = sizeof event};
    for (size_t i = 0; rowtap_batch_event(batch, i, &event); i++) {
        caught_up |= event.op == ROWTAP_OP_CAUGHT_UP;
        if (event.op == ROWTAP_OP_CAUGHT_UP)
            continue;
        int64_t amount = event.after.block ? rowtap_row_value(event.after, 1).integer : 0;
        out->size += (size_t)snprintf(out->text + out->size, TRACE_SIZE - out->size, "%d %s:%" PRIu64 " %" PRId64 "\n",
                                      event.op, event.transaction ? event.transaction : "", event.ordinal, amount);
        ck_assert_uint_lt(out->size, TRACE_SIZE);
    }
    return caught_up;
}

static void write_rows(int from, int to)
{
    if (tested->begin)
        tested->begin(0);
    for (int row = from; row < to; row++)
        change_row(0, SAMPLE_NUMBERS, NO_ROW, row);
    if (tested->begin)
        tested->end(0, true);
}

static void follow(void)
{
    rowtap_capture *capture = NULL;
    assert_ok(rowtap_capture_open(first.config, first.offsets[0], &capture, &failure));
    for (bool caught_up = false; !caught_up; first.count++) {
        rowtap_batch *batch = NULL;
        assert_ok(rowtap_capture_poll(capture, WAIT_MS, &batch, &failure));
        caught_up = add_to_trace(&first.seen, batch);
        ck_assert_uint_lt(first.count, MAX_OFFSETS);
        first.offsets[first.count] = rowtap_offset_retain(rowtap_batch_offset(batch));
        first.cuts[first.count] = first.seen.size;
        rowtap_batch_free(batch);
    }
    rowtap_capture_close(capture);
}

/* One row comes before the fixed offset, twelve lie between it and the last, and two follow. */
static void set_the_scene(void)
{
    memset(&first, 0, sizeof first);
    first.config = config_for(ONLY(SAMPLE_NUMBERS));
    write_rows(0, 1);
    assert_ok(rowtap_source_open(first.config, &first.opened, &failure));
    assert_ok(rowtap_source_fix_offset(first.opened, &first.offsets[first.count++], &failure));
    write_rows(1, 2);
    write_rows(2, 10);
    if (tested->tables[SAMPLE_WORDS])
        change_row(0, SAMPLE_WORDS, NO_ROW, 0);
    write_rows(10, 13);
    follow();
    write_rows(13, 15);
}

static void clear_the_scene(void)
{
    for (size_t i = 0; i < first.count; i++)
        rowtap_offset_free(first.offsets[i]);
    rowtap_source_close(first.opened);
    rowtap_config_free(first.config);
}

static rowtap_capture *open_replay(size_t from, size_t to)
{
    rowtap_capture *capture = NULL;
    assert_ok(rowtap_capture_open_between(first.config, first.offsets[from], first.offsets[to], &capture, &failure));
    return capture;
}

static void check_replay(rowtap_capture *capture, size_t from, size_t to)
{
    static trace again;
    again.size = 0;
    rowtap_offset *last = rowtap_offset_retain(first.offsets[from]);
    rowtap_batch *batch = NULL;
    rowtap_status status = ROWTAP_OK;
    while ((status = rowtap_capture_poll(capture, WAIT_MS, &batch, &failure)) == ROWTAP_OK) {
        ck_assert(!add_to_trace(&again, batch));
        rowtap_offset_free(last);
        last = rowtap_offset_retain(rowtap_batch_offset(batch));
        rowtap_batch_free(batch);
    }
    assert_status(status, ROWTAP_END);
    rowtap_capture_close(capture);

    ck_assert_uint_eq(again.size, first.cuts[to] - first.cuts[from]);
    ck_assert_mem_eq(again.text, first.seen.text + first.cuts[from], again.size);
    int order = 1;
    assert_ok(rowtap_offset_compare(last, first.offsets[to], &order, &failure));
    ck_assert_int_eq(order, 0);
    rowtap_offset_free(last);
}

static size_t count_inserts(void)
{
    size_t count = 0;
    for (const char *line = first.seen.text; *line; line = strchr(line, '\n') + 1)
        count += line[0] == '0' + ROWTAP_OP_INSERT;
    return count;
}

START_TEST(replays_between_offsets_tile_the_log_and_can_be_repeated)
{
    set_the_scene();
    ck_assert_uint_eq(count_inserts(), 12);
    size_t inside = 0;
    for (size_t i = 1; i < first.count; i++) {
        check_replay(open_replay(i - 1, i), i - 1, i);
        inside = rowtap_offset_head(first.offsets[i])->transaction ? i : inside;
    }
    ck_assert(!tested->begin || inside > 0);
    check_replay(open_replay(inside, inside), inside, inside);

    /* The second time, batches do not end where the first capture's did. */
    assert_ok(rowtap_config_set(first.config, "batch.max_events", NULL, &failure));
    check_replay(open_replay(0, inside), 0, inside);
    check_replay(open_replay(inside, first.count - 1), inside, first.count - 1);
    clear_the_scene();
}
END_TEST

static size_t await_batches(rowtap_capture *a, rowtap_capture *b)
{
    struct pollfd ready[] = {{.fd = rowtap_capture_descriptor(a), .events = POLLIN},
                             {.fd = rowtap_capture_descriptor(b), .events = POLLIN}};
    ck_assert_int_gt(poll(ready, 2, WAIT_MS), 0);
    return ready[0].revents ? 0 : 1;
}

START_TEST(replays_that_start_together_take_turns_where_the_log_has_one_reader)
{
    set_the_scene();
    rowtap_capture *both[] = {open_replay(0, first.count - 1), open_replay(0, first.count - 1)};
    size_t winner = await_batches(both[0], both[1]);
    check_replay(both[winner], 0, first.count - 1);
    check_replay(both[!winner], 0, first.count - 1);
    clear_the_scene();
}
END_TEST

START_TEST(an_acknowledgement_without_a_capture_keeps_the_log_that_follows)
{
    set_the_scene();
    size_t middle = first.count / 2;
    assert_ok(rowtap_source_ack(first.opened, first.offsets[middle], &failure));
    assert_ok(rowtap_source_ack(first.opened, first.offsets[middle], &failure));
    check_replay(open_replay(middle, first.count - 1), middle, first.count - 1);
    clear_the_scene();
}
END_TEST

START_TEST(offsets_that_enclose_no_stretch_of_log_are_refused)
{
    set_the_scene();
    rowtap_offset *last = first.offsets[first.count - 1];
    rowtap_capture *capture = NULL;
    assert_status(rowtap_capture_open_between(first.config, last, first.offsets[0], &capture, &failure),
                  ROWTAP_BAD_USAGE);
    assert_status(rowtap_capture_open_between(first.config, NULL, last, &capture, &failure), ROWTAP_BAD_USAGE);

    rowtap_offset *copying = NULL;
    rowtap_table_progress table = {.size = sizeof table, .schema = rowtap_offset_table(last, 0)->schema};
    assert_ok(rowtap_offset_new(rowtap_offset_head(last), &copying, &failure));
    assert_ok(rowtap_offset_add_table(copying, &table, &failure));
    assert_status(rowtap_capture_open_between(first.config, first.offsets[0], copying, &capture, &failure),
                  ROWTAP_BAD_USAGE);
    ck_assert_ptr_null(capture);
    rowtap_offset_free(copying);
    clear_the_scene();
}
END_TEST

void add_replay_tests(TCase *tests)
{
    tcase_add_test(tests, replays_between_offsets_tile_the_log_and_can_be_repeated);
    tcase_add_test(tests, replays_that_start_together_take_turns_where_the_log_has_one_reader);
    tcase_add_test(tests, an_acknowledgement_without_a_capture_keeps_the_log_that_follows);
    tcase_add_test(tests, offsets_that_enclose_no_stretch_of_log_are_refused);
}
