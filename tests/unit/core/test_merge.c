/* The merge's transitions that the simulator's model cannot reach, on one table of three integers. The first is its
 * key. */
#include "base/error.h"
#include "core/merge/merge.h"
#include "support/allocator.h"
#include "support/offsets.h"
#include "support/suite.h"
#include "support/values.h"

#define NUMBER(number) number_value(ROWTAP_TYPE_INT64, number)
#define ROW(key, value) ((rowtap_value[]){NUMBER(key), NUMBER(value), NUMBER(0)})

enum {
    COLUMNS = 3,
    XID = 700,
    MAX_EVENTS = 8,
};

static const rowtap_type types[COLUMNS] = {ROWTAP_TYPE_INT64, ROWTAP_TYPE_INT64, ROWTAP_TYPE_INT64};

static struct {
    rowtap_schema *schema;
    rowtap_offset *start;
    merge_settings settings;
    merge *state;
    stage staged;
    merge_read *read;
    uint64_t point;
    rowtap_status probe_status;

    /* What the host got since the last look. */
    rowtap_op ops[MAX_EVENTS];
    size_t op_count;
    int64_t last_value; /* in the second column of the last row */
    rowtap_offset *offset;
} world;

static rowtap_status deliver(void *context, rowtap_batch *batch, rowtap_error **error)
{
    (void)context, (void)error;
    rowtap_event event = {.size = sizeof event};
    for (size_t i = 0; rowtap_batch_event(batch, i, &event); i++) {
        REQUIRE(world.op_count < MAX_EVENTS);
        world.ops[world.op_count++] = event.op;
        if (event.after.block)
            world.last_value = rowtap_row_value(event.after, 1).integer;
    }
    rowtap_offset_free(world.offset);
    world.offset = rowtap_offset_retain(rowtap_batch_offset(batch));
    rowtap_batch_free(batch);
    return ROWTAP_OK;
}

/* The list ends with a zero. */
static void expect_ops(const rowtap_op *ops)
{
    for (size_t i = 0; i < world.op_count; i++)
        ck_assert_int_eq(world.ops[i], ops[i]);
    ck_assert_int_eq(ops[world.op_count], 0);
    world.op_count = 0;
}

#define EXPECT(...) expect_ops((rowtap_op[]){__VA_ARGS__, 0})
#define EXPECT_NOTHING() expect_ops((rowtap_op[]){0})

static void set_up(void)
{
    memset(&world, 0, sizeof world);
    world.schema = schema_of("t", types, COLUMNS, 1);
    world.start = sample_offset(0, 0);
    assert_ok(sample_add_table(world.start, world.schema, ROWTAP_PHASE_COPYING));
    assert_ok(stage_open(&world.staged, world.start, &test_error));
    world.settings = (merge_settings){
        .max_fold_bytes = SIZE_MAX, .max_pending_xids = 9, .max_spans = 9, .may_read_sets = true, .deliver = deliver};
}

static void close_merge(void)
{
    merge_release(world.state, world.read);
    merge_free(world.state);
    rowtap_offset_free(world.offset);
    world.read = NULL;
    world.state = NULL;
    world.offset = NULL;
    world.op_count = 0;
}

static void tear_down(void)
{
    close_merge();
    stage_close(&world.staged);
    rowtap_offset_free(world.start);
    rowtap_schema_free(world.schema);
}

static rowtap_status open_merge(void)
{
    return merge_new(&world.settings, world.start, 0, true, &world.state, &test_error);
}

static void add(rowtap_record record)
{
    assert_ok(stage_add(&world.staged, &record, &test_error));
}

/* Stages a transaction of one change. Each has the next xid, from XID on. */
static void stage_change(rowtap_record change)
{
    add((rowtap_record){.kind = ROWTAP_RECORD_BEGIN,
                        .label = "label",
                        .point.offset = world.point,
                        .xid = XID + (uint32_t)world.point});
    change.ordinal = 1;
    add(change);
    add((rowtap_record){.kind = ROWTAP_RECORD_COMMIT});
    world.point++;
}

static rowtap_status take_log(void)
{
    rowtap_position position = {.point.offset = world.point, .text = "here"};
    return merge_take_log(world.state, &world.staged, &position, &test_error);
}

/* That of a read which sees the log so far. */
static rowtap_watermark watermark_now(void)
{
    return (rowtap_watermark){.size = sizeof(rowtap_watermark), .exact = true, .xmax = XID + (uint32_t)world.point};
}

static void claim(void)
{
    merge_release(world.state, world.read);
    assert_ok(merge_claim(world.state, &world.read, &test_error));
    ck_assert_ptr_nonnull(world.read);
}

/* Starts a read of the keys below 100. */
static void start_read(void)
{
    claim();
    rowtap_value end = NUMBER(100);
    assert_ok(merge_start(world.state, world.read, &(rowtap_range){.to.key = &end}, &test_error));
    rowtap_watermark watermark = watermark_now();
    assert_ok(merge_set_watermark(world.state, world.read, &watermark, &test_error));
}

static void offer(const rowtap_value *row)
{
    rowtap_block *rows = block_new(world.schema, 0);
    REQUIRE(rows && block_append(rows, row));
    assert_ok(merge_offer(world.state, world.read, rows, NULL, &test_error));
}

static void assert_whole_table_is_unread(void)
{
    claim();
    ck_assert(!world.read->range.from.key && !world.read->range.to.key);
}

static const rowtap_table_progress *progress(void)
{
    assert_ok(merge_flush(world.state, &test_error));
    return rowtap_offset_table(world.offset, 0);
}

START_TEST(a_new_key_before_the_first_chunk_only_discards_the_reads)
{
    assert_ok(open_merge());
    start_read();
    rowtap_schema *rekeyed = schema_of("t", types, COLUMNS, 2);
    add((rowtap_record){.kind = ROWTAP_RECORD_SCHEMA, .schema = rekeyed});
    rowtap_schema_free(rekeyed);
    assert_ok(take_log());
    EXPECT(ROWTAP_OP_SCHEMA);
    ck_assert_int_eq(world.read->phase, READ_CANCELLED);
    assert_whole_table_is_unread();
    ck_assert_uint_eq(rowtap_schema_table(world.read->schema)->key_count, 2);
}
END_TEST

START_TEST(a_fetched_value_is_not_folded_into_a_chunk)
{
    assert_ok(open_merge());
    start_read();
    stage_change((rowtap_record){.kind = ROWTAP_RECORD_UPDATE, .after = ROW(1, 99)});
    if (_i)
        REQUIRE(block_mark_fetched(world.staged.batch->blocks[0], 1));
    assert_ok(take_log());
    offer(ROW(1, 10));
    EXPECT(ROWTAP_OP_READ);
    ck_assert_int_eq(world.last_value, _i ? 10 : 99);
}
END_TEST

START_TEST(a_table_starts_over_only_once_for_all_the_incomplete_rows_of_a_chunk)
{
    world.settings.max_spans = 2;
    assert_ok(open_merge());
    start_read();
    for (int64_t key = 2; key < 4; key++) {
        rowtap_value *moved = ROW(key, 0);
        moved[1].state = ROWTAP_VALUE_UNCHANGED;
        stage_change((rowtap_record){.kind = ROWTAP_RECORD_UPDATE, .before = ROW(key + 100, 0), .after = moved});
    }
    assert_ok(take_log());
    offer(ROW(1, 10));
    EXPECT(ROWTAP_OP_READ, ROWTAP_OP_TRUNCATE);
    assert_whole_table_is_unread();
}
END_TEST

static rowtap_status probe(void *context, rowtap_watermark *watermark, rowtap_error **error)
{
    (void)context;
    *watermark = watermark_now();
    return status_failed(world.probe_status) ? FAIL(error, world.probe_status, "no answer") : world.probe_status;
}

START_TEST(a_pending_xid_is_forgotten_only_when_the_server_says_that_it_is_visible)
{
    world.probe_status = (rowtap_status[]){ROWTAP_OK, STATUS_NOT_NOW, ROWTAP_DISCONNECTED}[_i];
    world.settings.watermark = probe;
    world.settings.max_pending_xids = 0;
    assert_ok(open_merge());
    stage_change((rowtap_record){.kind = ROWTAP_RECORD_INSERT, .after = ROW(1, 10)});
    if (status_failed(world.probe_status)) {
        assert_fails(take_log(), world.probe_status, "no answer");
        ck_assert_ptr_null(world.offset);
        return;
    }
    assert_ok(take_log());
    ck_assert_int_eq(progress()->phase, ROWTAP_PHASE_COPYING);
    ck_assert_uint_eq(rowtap_offset_head(world.offset)->pending_count, world.probe_status != ROWTAP_OK);
    start_read();
    rowtap_watermark blind = {.size = sizeof blind, .exact = true, .xmax = XID};
    ck_assert(merge_accepts_watermark(world.read, &blind) == (world.probe_status == ROWTAP_OK));
}
END_TEST

static void deliver_a_chunk_and_then(const rowtap_set_change *change)
{
    assert_ok(open_merge());
    start_read();
    offer(ROW(1, 10));
    EXPECT(ROWTAP_OP_READ);
    stage_change((rowtap_record){.kind = ROWTAP_RECORD_SET_CHANGES, .set_changes = change, .set_change_count = 1});
    assert_ok(take_log());
}

/* A logged delete may have only the key, and so could not be placed in or outside such a scope. */
START_TEST(rows_that_are_attached_by_a_column_outside_the_key_make_the_table_stale)
{
    size_t column = 1;
    rowtap_value value = NUMBER(10);
    rowtap_condition where = {ROWTAP_CONDITION_LIST, &column, 1, &value, .value_count = 1};
    deliver_a_chunk_and_then(&(rowtap_set_change){where, .reads_follow = true});
    EXPECT_NOTHING();
    size_t table = 1;
    ck_assert(merge_next_gone_stale(world.state, &table) && table == 0);
    ck_assert_int_eq(progress()->phase, ROWTAP_PHASE_STALE);
    ck_assert_str_eq(progress()->reason, "table test.t gained rows that the log does not show");
}
END_TEST

START_TEST(rows_that_a_set_change_moves_are_read_again_by_their_key_alone)
{
    size_t columns[] = {1, 0};
    rowtap_value values[] = {NUMBER(10), NUMBER(200)};
    rowtap_condition where = {ROWTAP_CONDITION_LIST, columns, 1, values, .value_count = 1};
    deliver_a_chunk_and_then(&(rowtap_set_change){where, columns, values, .column_count = 2});
    EXPECT(ROWTAP_OP_BEGIN, ROWTAP_OP_DELETE_WHERE, ROWTAP_OP_DELETE_WHERE, ROWTAP_OP_COMMIT);
    const rowtap_condition *scope = progress()->next_scope;
    ck_assert(scope && rowtap_condition_test(scope, ROW(200, 11), NULL, NULL));
    ck_assert(!rowtap_condition_test(scope, ROW(201, 10), NULL, NULL));
}
END_TEST

static bool refuse_to_park(void *context, size_t piece, rowtap_op op, const rowtap_value *row,
                           const batch_transaction *transaction)
{
    (void)context, (void)piece, (void)op, (void)row, (void)transaction;
    return false;
}

START_TEST(a_piece_whose_change_could_not_be_parked_delivers_nothing)
{
    assert_ok(open_merge());
    claim();
    merge_read *piece = NULL;
    merge_slice slice = {&world.read->range.to, 1, refuse_to_park, NULL};
    assert_ok(merge_start_slice(world.state, world.read, &slice, &piece, &test_error));
    merge_release(world.state, world.read);
    world.read = piece;
    stage_change((rowtap_record){.kind = ROWTAP_RECORD_UPDATE, .after = ROW(1, 11)});
    assert_ok(take_log());

    merge_unpark(piece, (rowtap_point){.offset = world.point});
    offer(ROW(1, 10));
    EXPECT_NOTHING();
    assert_whole_table_is_unread();
}
END_TEST

/* The ways for a stale table to leave the capture. A phase of streaming stands for a drop. */
static const struct {
    rowtap_phase phase;
    bool is_gone;
    const char *reason; /* that the offset keeps */
    rowtap_op ops[3];
} exits[] = {
    {ROWTAP_PHASE_SET_ASIDE, false, NULL, {ROWTAP_OP_SET_ASIDE}},
    {ROWTAP_PHASE_SET_ASIDE, true, NULL, {ROWTAP_OP_TRUNCATE, ROWTAP_OP_SET_ASIDE}},
    {ROWTAP_PHASE_DEFERRED, false, "too large", {ROWTAP_OP_SET_ASIDE}},
    {ROWTAP_PHASE_STREAMING, true, NULL, {ROWTAP_OP_TRUNCATE, ROWTAP_OP_DROP}},
};

static rowtap_status leave(size_t index)
{
    TRY(open_merge());
    TRY(merge_mark_stale(world.state, 0, "rewritten", false, &test_error));
    TRY(merge_set_departed(world.state, "former", &test_error));
    REQUIRE(!merge_is_complete(world.state));
    bool drops = exits[index].phase == ROWTAP_PHASE_STREAMING;
    TRY(drops ? merge_drop(world.state, 0, &test_error)
              : merge_set_aside(world.state, 0, exits[index].phase, "too large", exits[index].is_gone, &test_error));
    expect_ops(exits[index].ops);
    const rowtap_table_progress *kept = rowtap_offset_table(world.offset, 0);
    REQUIRE(merge_is_complete(world.state) && !kept == drops);
    REQUIRE(!kept || (kept->phase == exits[index].phase && text_equal(kept->reason, exits[index].reason)));
    REQUIRE(text_equal(rowtap_offset_head(world.offset)->departed, "former"));
    return ROWTAP_OK;
}

static rowtap_status leave_and_close(void *index)
{
    rowtap_status status = leave(*(size_t *)index);
    close_merge();
    return status;
}

START_TEST(a_stale_table_leaves_with_its_events_or_for_lack_of_memory_not_at_all)
{
    assert_survives_allocation_failures(leave_and_close, &(size_t){(size_t)_i});
}
END_TEST

static void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_new_key_before_the_first_chunk_only_discards_the_reads);
    tcase_add_loop_test(tests, a_fetched_value_is_not_folded_into_a_chunk, 0, 2);
    tcase_add_test(tests, a_table_starts_over_only_once_for_all_the_incomplete_rows_of_a_chunk);
    tcase_add_loop_test(tests, a_pending_xid_is_forgotten_only_when_the_server_says_that_it_is_visible, 0, 3);
    tcase_add_test(tests, rows_that_are_attached_by_a_column_outside_the_key_make_the_table_stale);
    tcase_add_test(tests, rows_that_a_set_change_moves_are_read_again_by_their_key_alone);
    tcase_add_test(tests, a_piece_whose_change_could_not_be_parked_delivers_nothing);
    tcase_add_loop_test(tests, a_stale_table_leaves_with_its_events_or_for_lack_of_memory_not_at_all, 0,
                        COUNT_OF(exits));
}

int main(void)
{
    return suite_run("merge", add_tests);
}
