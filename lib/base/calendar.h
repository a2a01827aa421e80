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

enum {
    CALENDAR_DAYS_PER_400_YEARS = 146097,
    CALENDAR_MARCH_OF_YEAR_0_TO_1970 = 719468,
};

/* Days since 1970-01-01, and back. Years count from March, and from so many cycles back that none is negative. */
static inline int64_t calendar_to_days(calendar_date date)
{
    const int64_t cycles = INT32_MAX / 400 + 1;
    uint64_t year = (uint64_t)(date.year + cycles * 400 - (date.month <= 2));
    unsigned month = date.month <= 2 ? date.month + 9 : date.month - 3;
    uint64_t days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + date.day - 1;
    return (int64_t)days - cycles * CALENDAR_DAYS_PER_400_YEARS - CALENDAR_MARCH_OF_YEAR_0_TO_1970;
}

calendar_date calendar_from_days(int64_t days);

unsigned calendar_month_days(int32_t year, unsigned month);

/* Division that rounds down, for counts before 1970. `divisor` is positive. */
static inline int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

#endif
