/* The driver under the engine: whole captures against the strict copy, and chunks that are read in another process. */
#include "copy.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct host {
    rowtap_config *config;
    rowtap_capture *capture;
    rowtap_offset *offset; /* parsed from the last batch's blob */
    copy copied;
    bool restarts;
    bool has_restarted_keyless;
    int restarts_in_snapshot;
    int restarts_in_transaction;
} host;

static host run;

static void reopen(void)
{
    rowtap_capture_close(run.capture);
    assert_ok(rowtap_capture_open(run.config, run.offset, &run.capture, &failure));
}

static void start(unsigned tables, bool restarts)
{
    for (int table = 0; table < SAMPLE_COUNT; table++) {
        if (tables & ONLY(table))
            fill_table((sample)table, 2);
    }
    run = (host){.config = config_for(tables), .restarts = restarts};
    reopen();
}

static bool has_phase(rowtap_phase phase)
{
    const rowtap_table_progress *table = NULL;
    for (size_t i = 0; (table = rowtap_offset_table(run.offset, i)); i++) {
        if (table->phase == phase)
            return true;
    }
    return false;
}

/* A keyless table starts over when it is interrupted, so it would never finish if that happened every time. */
static void restart(void)
{
    if (has_phase(ROWTAP_PHASE_PARTIAL) && run.has_restarted_keyless)
        return;
    run.has_restarted_keyless |= has_phase(ROWTAP_PHASE_PARTIAL);
    run.restarts_in_snapshot += has_phase(ROWTAP_PHASE_COPYING);
    run.restarts_in_transaction += rowtap_offset_head(run.offset)->transaction != NULL;
    reopen();
}

/* Stores and acknowledges batches up to the next that has events. */
static void take_batch(void)
{
    for (size_t count = 0; count == 0;) {
        rowtap_batch *batch = NULL;
        rowtap_bytes blob;
        assert_ok(rowtap_capture_poll(run.capture, WAIT_MS, &batch, &failure));
        copy_apply(&run.copied, batch);
        assert_ok(rowtap_offset_serialize(rowtap_batch_offset(batch), &blob, &failure));
        rowtap_offset_free(run.offset);
        assert_ok(rowtap_offset_parse(blob, &run.offset, &failure));
        assert_ok(rowtap_capture_ack(run.capture, run.offset, &failure));
        count = rowtap_batch_count(batch);
        rowtap_batch_free(batch);
    }
    if (run.restarts)
        restart();
}

/* Only a run that began after the last write is sure to have it by its caught-up event. */
static void catch_up(void)
{
    reopen();
    for (size_t before = run.copied.counts[ROWTAP_OP_CAUGHT_UP]; run.copied.counts[ROWTAP_OP_CAUGHT_UP] == before;)
        take_batch();
}

static void finish(unsigned tables)
{
    catch_up();
    for (int table = 0; table < SAMPLE_COUNT; table++) {
        if ((tables & ONLY(table)) && tested->tables[table]) {
            ck_assert(run.copied.tables[table].done);
            copy_check(&run.copied, (sample)table);
        }
    }
    rowtap_capture_close(run.capture);
    rowtap_offset_free(run.offset);
    rowtap_config_free(run.config);
}

static void write_transaction(int change_count)
{
    if (tested->begin)
        tested->begin(0);
    for (int i = 0; i < change_count; i++)
        change_at_random(0, EVERY_TABLE);
    if (tested->begin)
        tested->end(0, true);
}

/* Each write is followed by a batch, since it yields a change or leaves a chunk to read. */
static void write_through_the_snapshot(void)
{
    take_batch();
    ck_assert_uint_eq(run.copied.counts[ROWTAP_OP_READ], 0);
    for (int round = 0; round < 12; round++) {
        write_transaction(round % 3 + 1);
        take_batch();
    }
    catch_up();
    write_transaction(8);
}

START_TEST(a_capture_under_writes_gives_a_strict_and_complete_changelog)
{
    start(EVERY_TABLE, false);
    write_through_the_snapshot();
    finish(EVERY_TABLE);
    ck_assert_uint_gt(run.copied.counts[ROWTAP_OP_READ], 0);
    ck_assert_uint_gt(run.copied.counts[ROWTAP_OP_COMMIT], 0);
}
END_TEST

START_TEST(a_restart_after_every_batch_loses_and_repeats_nothing)
{
    start(EVERY_TABLE, true);
    write_through_the_snapshot();
    finish(EVERY_TABLE);
    ck_assert_int_gt(run.restarts_in_snapshot, 2);
    ck_assert(!tested->begin || run.restarts_in_transaction > 0);
    ck_assert(!tested->tables[SAMPLE_NOTES] || run.has_restarted_keyless);
}
END_TEST

/* The first read may have to wait for open transactions, so this one begins after it. */
START_TEST(a_transaction_that_is_open_across_the_snapshot_comes_once)
{
    start(ONLY(SAMPLE_NUMBERS), true);
    while (run.copied.counts[ROWTAP_OP_READ] == 0)
        take_batch();
    tested->begin(1);
    change_row(1, SAMPLE_NUMBERS, 0, SAMPLE_ROWS - 1);
    change_row(1, SAMPLE_NUMBERS, SAMPLE_ROWS - 2, 1);
    change_row(0, SAMPLE_NUMBERS, 16, 16);
    while (!run.copied.tables[SAMPLE_NUMBERS].done)
        take_batch();
    /* A pinned snapshot is followed by what was committed during it. */
    if (source.driver->log_unpin)
        catch_up();
    size_t updates = run.copied.counts[ROWTAP_OP_UPDATE];
    tested->end(1, true);
    finish(ONLY(SAMPLE_NUMBERS));
    ck_assert_uint_eq(run.copied.counts[ROWTAP_OP_UPDATE], updates + 2);
}
END_TEST

START_TEST(a_column_added_in_mid_snapshot_reaches_every_row)
{
    start(ONLY(SAMPLE_NUMBERS), true);
    while (run.copied.counts[ROWTAP_OP_READ] == 0)
        take_batch();
    change_row(0, SAMPLE_NUMBERS, 0, 0);
    add_column(SAMPLE_NUMBERS);
    change_row(0, SAMPLE_NUMBERS, 2, SAMPLE_ROWS - 1);
    finish(ONLY(SAMPLE_NUMBERS));
    ck_assert_uint_eq(run.copied.counts[ROWTAP_OP_SCHEMA], 2);
}
END_TEST

START_TEST(a_truncate_in_mid_snapshot_empties_the_copy)
{
    start(ONLY(SAMPLE_NUMBERS), true);
    while (run.copied.counts[ROWTAP_OP_READ] == 0)
        take_batch();
    truncate_table(SAMPLE_NUMBERS);
    change_row(0, SAMPLE_NUMBERS, NO_ROW, 9);
    finish(ONLY(SAMPLE_NUMBERS));
    ck_assert_uint_eq(run.copied.counts[ROWTAP_OP_TRUNCATE], 1);
}
END_TEST

static rowtap_source *open_source(void)
{
    rowtap_config *config = config_for(EVERY_TABLE);
    rowtap_source *opened = NULL;
    assert_ok(rowtap_source_open(config, &opened, &failure));
    rowtap_config_free(config);
    return opened;
}

static int send_plan(FILE *out)
{
    rowtap_source *planner = open_source();
    int count = 0;
    rowtap_chunk *chunk = NULL;
    rowtap_status status = ROWTAP_OK;
    for (; (status = rowtap_source_plan_next(planner, &chunk, &failure)) == ROWTAP_OK; count++) {
        rowtap_bytes blob = chunk->blob;
        ck_assert(fwrite(&blob.size, sizeof blob.size, 1, out) == 1 && fwrite(blob.data, blob.size, 1, out) == 1);
        rowtap_chunk_free(chunk);
    }
    assert_status(status, ROWTAP_END);
    rowtap_source_close(planner);
    return count;
}

static void read_chunk(rowtap_source *reader, rowtap_bytes blob, copy *copied)
{
    rowtap_chunk *chunk = NULL;
    assert_ok(rowtap_chunk_parse(blob, &chunk, &failure));
    const rowtap_schema *schema = chunk->schema;
    copied->tables[sample_of(schema)].column_count = rowtap_schema_table(schema)->column_count;
    assert_ok(rowtap_source_read_start(reader, chunk, &failure));
    rowtap_batch *batch = NULL;
    rowtap_status status = ROWTAP_OK;
    while ((status = rowtap_source_read_next(reader, &batch, &failure)) == ROWTAP_OK) {
        copy_apply(copied, batch);
        rowtap_batch_free(batch);
    }
    assert_status(status, ROWTAP_END);
    rowtap_chunk_free(chunk);
}

static void read_plan(FILE *in)
{
    static copy copied;
    rowtap_source *reader = open_source();
    char blob[8192];
    for (size_t size = 0; fread(&size, sizeof size, 1, in) == 1;) {
        ck_assert(size <= sizeof blob && fread(blob, size, 1, in) == 1);
        read_chunk(reader, (rowtap_bytes){blob, size}, &copied);
    }
    for (int table = 0; table < SAMPLE_COUNT; table++)
        copy_check(&copied, (sample)table);
    rowtap_source_close(reader);
}

/* The reader is forked before anything is planned, so the chunks' bytes are all that it has. */
START_TEST(chunks_that_are_planned_here_and_read_in_another_process_hold_each_row_once)
{
    for (int table = 0; table < SAMPLE_COUNT; table++)
        fill_table((sample)table, 1);
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    pid_t child = check_fork();
    ck_assert_int_ge(child, 0);
    close(ends[child ? 0 : 1]);
    FILE *channel = child ? fdopen(ends[1], "w") : fdopen(ends[0], "r");
    ck_assert_ptr_nonnull(channel);
    if (child == 0) {
        read_plan(channel);
        _exit(EXIT_SUCCESS);
    }
    ck_assert_int_ge(send_plan(channel), SAMPLE_ROWS / 4);
    ck_assert_int_eq(fclose(channel), 0);
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}
END_TEST

void add_capture_tests(TCase *tests)
{
    tcase_add_test(tests, a_capture_under_writes_gives_a_strict_and_complete_changelog);
    tcase_add_test(tests, a_restart_after_every_batch_loses_and_repeats_nothing);
    tcase_add_test(tests, chunks_that_are_planned_here_and_read_in_another_process_hold_each_row_once);
    if (tested->begin)
        tcase_add_test(tests, a_transaction_that_is_open_across_the_snapshot_comes_once);
    if (tested->add_column)
        tcase_add_test(tests, a_column_added_in_mid_snapshot_reaches_every_row);
    if (tested->truncates)
        tcase_add_test(tests, a_truncate_in_mid_snapshot_empties_the_copy);
}
