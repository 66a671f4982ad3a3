#include "base/clock.h"
#include "cli/quantities.h"

#include <criterion/criterion.h>

/* As rules, so that no time zone database is needed. Havana changes its clocks at midnight. */
#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"
#define HAVANA "CST5CDT,M3.2.0/0,M11.1.0/1"

static const char *zone_name = BERLIN;

/* The range in UTC, or the error. It is 2026-12-01T12:00Z. */
static char *parse(const char *since, const char *until)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(zone_name);
    g_autoptr(GDateTime) utc = g_date_time_new_utc(2026, 12, 1, 12, 0, 0);
    g_autoptr(GDateTime) now = g_date_time_to_timezone(utc, zone);
    g_autoptr(GError) error = NULL;
    TimeRange range;
    if (!query_range_parse(since, until, now, &range, &error))
        return g_strdup(error->message);
    GString *text = g_string_new(NULL);
    const int64_t ends[] = {range.since_ns, range.until_ns};
    for (size_t i = 0; i < 2; i++) {
        g_autoptr(GDateTime) end = g_date_time_new_from_unix_utc(ends[i] / (int64_t)SECOND_NS);
        g_autofree char *spelled = g_date_time_format(end, "%F %T");
        g_string_append_printf(text, "%s.%09d ", spelled, (int)(ends[i] % (int64_t)SECOND_NS));
    }
    return g_string_free(text, false);
}

static void expect_since(const char *since, const char *start)
{
    g_autofree char *result = parse(since, NULL);
    cr_expect(g_str_has_prefix(result, start), "%s gave %s", since, result);
}

static void expect_part(const char *since, const char *until, const char *part)
{
    g_autofree char *result = parse(since, until);
    cr_expect(strstr(result, part), "%s and %s gave %s", since, until, result);
}

Test(query_range, the_default_is_the_hour_before_the_end)
{
    expect_part(NULL, NULL, "2026-12-01 11:00:00.000000000 2026-12-01 12:00:00.000000000");
    expect_part(NULL, "2d", "2026-11-29 11:00:00.000000000 2026-11-29 12:00:00.000000000");
}

Test(query_range, a_length_counts_back_from_now)
{
    expect_part("2h", "1.5m", "2026-12-01 10:00:00.000000000 2026-12-01 11:58:30.000000000");
    expect_part("15m", "now", "2026-12-01 11:45:00.000000000 2026-12-01 12:00:00.000000000");
    expect_since("99999999999999999999d", "1970-01-01 00:00:00");
}

Test(query_range, iso_8601_is_read_as_people_type_it)
{
    const char *const same[] = {
        "2026-03-09T14:00:00",   "2026-03-09T14:00",         "2026-03-09 14:00",
        "2026-03-09t14",         " 2026-03-09  14:00\r\n",   "20260309T1400",
        "2026-03-09T13:00Z",     "2026-03-09 13:00:00 UTC",  "2026-03-09T18:30+05:30",
        "2026-03-09 8:00 -0500", "2026-03-09T05:00:00,0-08", "20260309T130000z",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++)
        expect_since(same[i], "2026-03-09 13:00:00.000000000");
    expect_since("2026-03-09", "2026-03-08 23:00:00");
    expect_since("2026-03-09Z", "2026-03-09 00:00:00");
    expect_since("2026-07-09T14:00:01.25", "2026-07-09 12:00:01.250000000");
    expect_since("2026-07-09T14:00:01.1234567891Z", "2026-07-09 14:00:01.123456789");
    expect_part("0001-01-01", "9999-12-31", "1970-01-01 00:00:00.000000000 2200-01-01");
}

Test(query_range, a_time_that_came_twice_or_never_is_refused)
{
    expect_part(
        "2026-10-25T02:30", NULL,
        "came twice here, as the clocks went back: add +02:00 for the first time, or +01:00");
    expect_part("2026-03-29T02:00", NULL, "never came here, as the clocks went forward");
    expect_since("2026-10-25T02:30+02:00", "2026-10-25 00:30");
    expect_since("2026-10-25T01:59", "2026-10-24 23:59");
    expect_since("2026-10-25T03:00", "2026-10-25 02:00");
    expect_since("2026-03-29T01:59", "2026-03-29 00:59");
    expect_since("2026-03-29T03:00", "2026-03-29 01:00");
}

Test(query_range, a_day_begins_even_if_the_clocks_change_at_midnight)
{
    zone_name = HAVANA;
    expect_since("2026-03-08", "2026-03-08 05:00");
    expect_since("2026-11-01", "2026-11-01 04:00");
}

Test(query_range, bad_times_are_refused_by_name)
{
    const char *const bad[] = {"",
                               "15",
                               "2026",
                               "-15m",
                               "15x",
                               "yesterday",
                               "09.03.2026",
                               "2026-03-09T14:00+25:00",
                               "\xff",
                               "1767225600",
                               "2026-03-09 14:00 CET",
                               "2026-03-09T14:00+01Z"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        expect_part(bad[i], NULL, "is no time: give one such as 15m");
    expect_part(NULL, "2026-02-30", "--until \"2026-02-30\" names a day or a time of day that");
    expect_part("2026-02-03T14:61", NULL, "--since \"2026-02-03T14:61\" names a day");
    expect_part("1h", "2h", "--since must be earlier than --until");
    expect_part("now", NULL, "\"now\" is not before \"now\"");
}
