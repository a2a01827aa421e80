/* The counting, failing allocator. */
#include "support/allocator.h"

#include "base/error.h"
#include "support/suite.h"

#include <stdatomic.h>
#include <stdlib.h>

static atomic_size_t calls;
static atomic_size_t first_to_fail = SIZE_MAX;
static atomic_size_t last_to_fail;
static atomic_bool has_failed;
static atomic_int_least64_t live_blocks;
static atomic_int_least64_t bytes_requested;

static void *allocate(void *context, void *block, size_t size)
{
    (void)context;
    if (size == 0) {
        live_blocks -= block != NULL;
        free(block);
        return NULL;
    }
    size_t call = ++calls;
    if (call >= first_to_fail && call <= last_to_fail) {
        has_failed = true;
        return NULL;
    }
    live_blocks += block == NULL;
    bytes_requested += (int64_t)size;
    return realloc(block, size);
}

void allocator_install(void)
{
    allocator_recover();
    rowtap_allocator_set(allocate, NULL);
}

void allocator_fail_at(size_t nth, bool for_good)
{
    allocator_recover();
    size_t first = calls + nth;
    last_to_fail = for_good ? SIZE_MAX : first;
    first_to_fail = first;
}

bool allocator_recover(void)
{
    first_to_fail = SIZE_MAX;
    return atomic_exchange(&has_failed, false);
}

int64_t allocator_live_blocks(void)
{
    return live_blocks;
}

int64_t allocator_bytes_requested(void)
{
    return bytes_requested;
}

/* Returns whether the run got as far as the Nth allocation. */
static bool try_failing(rowtap_status (*run)(void *context), void *context, size_t nth, bool for_good)
{
    int64_t before = live_blocks;
    allocator_fail_at(nth, for_good);
    rowtap_status status = run(context);
    bool reached = allocator_recover();
    if (status != (reached ? ROWTAP_NO_MEMORY : ROWTAP_OK))
        ck_abort_msg("with allocation %zu set to fail, got %s: %s", nth, rowtap_status_name(status),
                     test_error ? test_error->message : "");
    error_clear(&test_error);
    if (live_blocks != before)
        ck_abort_msg("with allocation %zu set to fail, %d blocks leaked", nth, (int)(live_blocks - before));
    return reached;
}

void assert_survives_allocation_failures(rowtap_status (*run)(void *context), void *context)
{
    allocator_install();
    size_t nth = 1;
    while (try_failing(run, context, nth, false))
        try_failing(run, context, nth++, true);
    ck_assert_msg(nth > 1, "nothing was allocated");
}
