#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    DELAYS_AT_A_TIME = 4096
};

void tally_row(tally *totals, uint64_t id)
{
    totals->rows++;
    totals->id_sum += id;
}

void tally_commit(tally *totals, int64_t commit_time_us)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (totals->delay_count % DELAYS_AT_A_TIME == 0) {
        int64_t *grown = realloc(totals->delays_us, (totals->delay_count + DELAYS_AT_A_TIME) * sizeof *grown);
        if (!grown)
            exit(1);
        totals->delays_us = grown;
    }
    totals->delays_us[totals->delay_count++] = (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000 - commit_time_us;
}

uint64_t big_endian(const void *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t index = 0; index < size; index++)
        value = value << 8 | ((const unsigned char *)bytes)[index];
    return value;
}

uint64_t little_endian(const void *bytes, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | ((const unsigned char *)bytes)[size];
    return value;
}

void report_ready(void)
{
    puts("ready");
    fflush(stdout);
}

void report(tally *totals)
{
    printf("{\"rows\": %" PRIu64 ", \"id_sum\": %" PRIu64 ", \"checksum\": %" PRIu64 ", \"delays_us\": [", totals->rows,
           totals->id_sum, totals->checksum);
    for (size_t index = 0; index < totals->delay_count; index++)
        printf("%s%" PRId64, index ? "," : "", totals->delays_us[index]);
    puts("]}");
    free(totals->delays_us);
}
