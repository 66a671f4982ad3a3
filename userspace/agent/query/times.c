#include "agent/query/times.h"

#include "base/clock.h"

static char *format_time(int64_t unix_ns)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(unix_ns / (int64_t)SECOND_NS);
    return g_date_time_format(time, "%Y-%m-%dT%H:%M:%S%:z");
}

char *time_range_format(TimeRange range)
{
    /* Rounded outwards, so that a query for these times gets all of the range. */
    g_autofree char *since = format_time(range.since_ns);
    g_autofree char *until = format_time(range.until_ns + (int64_t)SECOND_NS - 1);
    return g_strdup_printf("from %s to %s", since, until);
}

char *time_length_format(int64_t length_ns)
{
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"days", 24 * 3600}, {"h", 3600}, {"min", 60}, {"s", 1}};
    double seconds = (double)length_ns / SECOND_NS;
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(UNITS) && seconds < 2 * UNITS[unit].seconds)
        unit++;
    return g_strdup_printf("%.1f %s", seconds / UNITS[unit].seconds, UNITS[unit].name);
}
