#include "agent/push/holds.h"

#include "agent/push/backoff.h"
#include "base/clock.h"

#define FORGET_NS (3600 * SECOND_NS)

Holds *holds_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

void holds_free(Holds *holds)
{
    g_hash_table_unref(holds);
}

Hold holds_find(Holds *holds, SeriesKey series)
{
    const Hold *hold = g_hash_table_lookup(holds, GSIZE_TO_POINTER(series));
    return hold ? *hold : (Hold){0};
}

void holds_add_failure(Holds *holds, SeriesKey series, uint64_t now_ns)
{
    Hold hold = holds_find(holds, series);
    hold.until_ns = now_ns + pause_of_window_ns(++hold.failures);
    g_hash_table_insert(holds, GSIZE_TO_POINTER(series), g_memdup2(&hold, sizeof hold));
}

void holds_lift(Holds *holds, SeriesKey series)
{
    g_hash_table_remove(holds, GSIZE_TO_POINTER(series));
}

static gboolean is_forgotten(void *series, void *hold, void *now_ns)
{
    return ((const Hold *)hold)->until_ns + FORGET_NS < *(const uint64_t *)now_ns;
}

void holds_age(Holds *holds, uint64_t now_ns)
{
    g_hash_table_foreach_remove(holds, is_forgotten, &now_ns);
}
