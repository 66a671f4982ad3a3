/* Times of the wall clock, in nanoseconds since 1970, and how messages spell them. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The year 2200. The sum of such a time and a window's length still fits. */
#define MAX_UNIX_SECONDS INT64_C(7258118400)

typedef struct {
    int64_t since_ns;
    int64_t until_ns; /* the first that is not in it */
} TimeRange;

/* Empty or backwards if they have nothing in common. */
static inline TimeRange time_range_intersect(TimeRange a, TimeRange b)
{
    return (TimeRange){MAX(a.since_ns, b.since_ns), MIN(a.until_ns, b.until_ns)};
}

/* From the earlier start to the later end. */
static inline TimeRange time_range_join(TimeRange a, TimeRange b)
{
    return (TimeRange){MIN(a.since_ns, b.since_ns), MAX(a.until_ns, b.until_ns)};
}

static inline int64_t time_range_length(TimeRange range)
{
    return range.until_ns - range.since_ns;
}

/* "from A to B", in local time and as --since and --until take them. */
char *time_range_format(TimeRange range);

/* As "4.5 s", "12.0 min", "3.2 h" or "7.0 days". */
char *time_length_format(int64_t length_ns);
