/* Running something once for each allocation that can fail. */
#include "support/allocator.h"

#include "base/error.h"
#include "support/suite.h"

/* Returns whether the run got as far as the Nth allocation. */
static bool try_failing(rowtap_status (*run)(void *context), void *context, size_t nth, bool for_good, bool may_pass)
{
    int64_t before = allocator_live_blocks();
    allocator_fail_at(nth, for_good);
    rowtap_status status = run(context);
    bool reached = allocator_recover();
    if (status == ROWTAP_OK ? reached && !may_pass : !reached || status != ROWTAP_NO_MEMORY)
        ck_abort_msg("with allocation %zu set to fail, got %s: %s", nth, rowtap_status_name(status),
                     test_error ? test_error->message : "");
    error_clear(&test_error);
    if (allocator_live_blocks() != before)
        ck_abort_msg("with allocation %zu set to fail, %d blocks leaked", nth, (int)(allocator_live_blocks() - before));
    return reached;
}

static void fail_each(rowtap_status (*run)(void *context), void *context, bool may_pass)
{
    allocator_install();
    size_t nth = 1;
    while (try_failing(run, context, nth, false, may_pass))
        try_failing(run, context, nth++, true, may_pass);
    ck_assert_msg(nth > 1, "nothing was allocated");
}

void assert_survives_allocation_failures(rowtap_status (*run)(void *context), void *context)
{
    fail_each(run, context, false);
}

void assert_reports_or_outlasts_allocation_failures(rowtap_status (*run)(void *context), void *context)
{
    fail_each(run, context, true);
}
