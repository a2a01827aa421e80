/* Running the suite. Each test has a capture name of its own, and releases what that made on the server. */
#include "suite.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

rowtap_error *failure;
const fixture *tested;
fixture_source source;

void conformance_expect(rowtap_status got, rowtap_status wanted, const char *file, int line)
{
    if (got != wanted)
        ck_abort_msg("%s:%d: got %s, not %s: %s", file, line, rowtap_status_name(got), rowtap_status_name(wanted),
                     failure ? failure->message : "");
    if ((got >= ROWTAP_NO_MEMORY) != (failure != NULL))
        ck_abort_msg("%s:%d: a failure, and nothing else, must set the error", file, line);
    rowtap_error_free(failure);
    failure = NULL;
}

void pause_ms(int milliseconds)
{
    poll(NULL, 0, milliseconds);
}

rowtap_config *config_for(unsigned tables)
{
    char patterns[1024] = "";
    for (int table = 0, size = 0; table < SAMPLE_COUNT && size < (int)sizeof patterns; table++) {
        if ((tables & ONLY(table)) && tested->tables[table])
            size += snprintf(patterns + size, sizeof patterns - (size_t)size, "%s\"%s\".\"%s\"", size ? "," : "",
                             source.space, tested->tables[table]);
    }
    char name[TEXT_SIZE];
    (void)snprintf(name, sizeof name, "conformance_%ld", (long)getpid());
    rowtap_config *config = NULL;
    assert_ok(rowtap_config_new(source.driver, &config, &failure));
    assert_ok(rowtap_config_set(config, "source", source.uri, &failure));
    assert_ok(rowtap_config_set(config, "tables", patterns, &failure));
    assert_ok(rowtap_config_set(config, "name", name, &failure));
    assert_ok(rowtap_config_set(config, "chunk.rows", "4", &failure));
    assert_ok(rowtap_config_set(config, "batch.max_events", "3", &failure));
    return config;
}

void add_for_tables(TCase *tests, const TTest *test, sample end)
{
    for (int table = 0; table < (int)end; table++) {
        if (tested->tables[table])
            tcase_add_loop_test(tests, test, table, table + 1);
    }
}

static void set_up(void)
{
    samples_reset();
    source = tested->open();
}

/* Most tests made nothing that could be dropped, so the outcome says nothing. */
static void tear_down(void)
{
    rowtap_config *config = config_for(EVERY_TABLE);
    rowtap_source *opened = NULL;
    if (source.driver->drop && rowtap_source_open(config, &opened, NULL) == ROWTAP_OK)
        rowtap_source_drop(opened, NULL, NULL);
    rowtap_source_close(opened);
    rowtap_config_free(config);
    tested->close();
}

static void add_case(Suite *suite, const char *name, void (*add)(TCase *tests))
{
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, 4.0 * WAIT_MS / 1000);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    add(tests);
    suite_add_tcase(suite, tests);
}

int conformance_run(const fixture *given)
{
    tested = given;
    Suite *suite = suite_create(tested->name);
    add_case(suite, "reads", add_read_tests);
    add_case(suite, "log", add_log_tests);
    add_case(suite, "watermarks", add_watermark_tests);
    add_case(suite, "captures", add_capture_tests);
    add_case(suite, "replays", add_replay_tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
