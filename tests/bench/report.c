/* The peak comes from /proc, because getrusage's also counts the process that started this one. */
#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long peak_kib(void)
{
    static const char field[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return 0;
    char line[256];
    long peak = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0)
            peak = strtol(line + strlen(field), NULL, 10);
    fclose(status);
    return peak;
}

void report(const tally *totals)
{
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %ld\n", totals->rows, totals->id_sum, totals->bytes, peak_kib());
}
