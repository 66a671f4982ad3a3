#include "agent/push/backoff.h"

#include "base/clock.h"

#include <math.h>

#define FIRST_SECONDS 0.5
#define BACKEND_MAX_SECONDS 60
#define WINDOW_MAX_SECONDS 300
#define RETRY_AFTER_MAX_SECONDS 600
#define CATCH_UP_SPEED 50

static uint64_t between_ns(double least_seconds, double most_seconds)
{
    return (uint64_t)(g_random_double_range(least_seconds, most_seconds) * SECOND_NS);
}

static uint64_t backoff_ns(unsigned failures, double max_seconds)
{
    double seconds = fmin(FIRST_SECONDS * exp2(failures - 1.0), max_seconds);
    return between_ns(seconds / 2, seconds);
}

uint64_t backoff_of_backend_ns(unsigned failures, uint64_t retry_after_seconds)
{
    double asked = (double)MIN(retry_after_seconds, RETRY_AFTER_MAX_SECONDS);
    uint64_t asked_ns = between_ns(asked, asked * 1.25);
    uint64_t own_ns = backoff_ns(failures, BACKEND_MAX_SECONDS);
    return MAX(asked_ns, own_ns);
}

uint64_t backoff_of_window_ns(unsigned failures)
{
    return backoff_ns(failures, WINDOW_MAX_SECONDS);
}

uint64_t backoff_between_windows_ns(uint64_t duration_ms)
{
    double seconds = fmin((double)duration_ms / 1000 / CATCH_UP_SPEED, 1);
    return between_ns(seconds / 2, seconds * 1.5);
}

SeriesBackoffs *series_backoffs_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

SeriesBackoff series_backoff_find(SeriesBackoffs *backoffs, SeriesKey key)
{
    const SeriesBackoff *backoff = g_hash_table_lookup(backoffs, &key);
    return backoff ? *backoff : (SeriesBackoff){0};
}

void series_backoff_add_failure(SeriesBackoffs *backoffs, SeriesKey key, uint64_t now_ns)
{
    unsigned failures = series_backoff_find(backoffs, key).failures + 1;
    SeriesBackoff backoff = {key, failures, now_ns + backoff_of_window_ns(failures)};
    g_hash_table_add(backoffs, g_memdup2(&backoff, sizeof backoff));
}

void series_backoff_reset(SeriesBackoffs *backoffs, SeriesKey key)
{
    g_hash_table_remove(backoffs, &key);
}

static gboolean is_expired(void *key, void *backoff, void *now_ns)
{
    return ((SeriesBackoff *)backoff)->until_ns + 3600 * SECOND_NS < *(uint64_t *)now_ns;
}

void series_backoffs_expire(SeriesBackoffs *backoffs, uint64_t now_ns)
{
    g_hash_table_foreach_remove(backoffs, is_expired, &now_ns);
}
