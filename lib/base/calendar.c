/* Calendar arithmetic. Years are counted from March here, which puts the leap day last and makes month lengths regular:
 * every five months hold 153 days. */
#include "base/calendar.h"

enum {
    DAYS_PER_4_YEARS = 1461
};

calendar_date calendar_from_days(int64_t days)
{
    /* Counting in quarter days gives the long century and the long year their extra day at the end. */
    int64_t quarters = 4 * (days + CALENDAR_MARCH_OF_YEAR_0_TO_1970) + 3;
    int64_t century = floor_divide(quarters, CALENDAR_DAYS_PER_400_YEARS);
    unsigned in_century = (unsigned)(quarters - century * CALENDAR_DAYS_PER_400_YEARS) | 3;
    unsigned day_of_year = in_century % DAYS_PER_4_YEARS / 4;
    unsigned month = (5 * day_of_year + 2) / 153;
    return (calendar_date){
        .year = (int32_t)(century * 100 + in_century / DAYS_PER_4_YEARS + (month >= 10)),
        .month = (month + 2) % 12 + 1,
        .day = day_of_year - (153 * month + 2) / 5 + 1,
    };
}

unsigned calendar_month_days(int32_t year, unsigned month)
{
    if (month == 2)
        return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
    return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}
