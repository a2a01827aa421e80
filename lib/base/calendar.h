/* The proleptic Gregorian calendar, with no zone and no locale. Year 0 is 1 BC. */
#ifndef ROWTAP_BASE_CALENDAR_H
#define ROWTAP_BASE_CALENDAR_H

#include <stdbool.h>
#include <stdint.h>

#define MICROSECONDS_PER_SECOND INT64_C(1000000)
#define MICROSECONDS_PER_DAY (86400 * MICROSECONDS_PER_SECOND)

typedef struct calendar_date {
    int32_t year;
    unsigned month; /* 1 to 12 */
    unsigned day;   /* from 1 */
} calendar_date;

/* Days since 1970-01-01, and back. */
int64_t calendar_to_days(calendar_date date);
calendar_date calendar_from_days(int64_t days);

unsigned calendar_month_days(int32_t year, unsigned month);

/* Division that rounds down, for counts before 1970. `divisor` is positive. */
static inline int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

#endif
