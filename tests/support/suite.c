/* What every Check program shares. */
#include "support/suite.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

rowtap_error *test_error;

int suite_run(const char *name, void (*add)(TCase *tests))
{
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, 600);
    add(tests);
    Suite *suite = suite_create(name);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

void suite_expect(rowtap_status got, rowtap_status wanted, const char *words, const char *file, int line)
{
    const char *message = test_error ? test_error->message : "";
    const char *remedy = test_error && test_error->remedy ? test_error->remedy : "";
    if (got != wanted)
        ck_abort_msg("%s:%d: got %s, not %s: %s", file, line, rowtap_status_name(got), rowtap_status_name(wanted),
                     message);
    if (words && !strstr(message, words) && !strstr(remedy, words))
        ck_abort_msg("%s:%d: \"%s\" is not in: %s / %s", file, line, words, message, remedy);
    error_clear(&test_error);
}

/* SplitMix64. */
uint64_t random_next(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

uint64_t random_below(uint64_t *state, uint64_t limit)
{
    return random_next(state) % limit;
}
