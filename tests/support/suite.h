/* What every Check program shares: a main function, and assertions on statuses. */
#ifndef ROWTAP_TESTS_SUITE_H
#define ROWTAP_TESTS_SUITE_H

#include <rowtap/error.h>

#include <check.h>

/* Runs the tests that `add` registers, and returns the exit status. */
int suite_run(const char *name, void (*add)(TCase *tests));

/* Unlike ck_assert, it costs no system call while it holds, and so also works outside a test, as in a fuzz target. */
#define REQUIRE(condition) ((condition) ? (void)0 : ck_abort_msg("%s", #condition))

/* Pass this as the last argument of a call inside assert_ok or assert_fails. */
extern rowtap_error *test_error;

void suite_expect(rowtap_status got, rowtap_status wanted, const char *words, const char *file, int line);

#define assert_ok(call) suite_expect(call, ROWTAP_OK, NULL, __FILE__, __LINE__)

/* The call fails with `status`, and its message or remedy holds `words`. */
#define assert_fails(call, status, words) suite_expect(call, status, words, __FILE__, __LINE__)

/* A small seeded generator, so that a failure can be repeated. */
uint64_t random_next(uint64_t *state);
uint64_t random_below(uint64_t *state, uint64_t limit);

#endif
