#include "capture/hotplug.h"

#include "base/clock.h"

#include <errno.h>

#define RETRY_NS SECOND_NS

static void renew_clocks(Hotplug *hotplug)
{
    g_autoptr(GError) error = NULL;
    hotplug->lacks_clocks = !sampler_follow_cpus(hotplug->sampler, &error);
    hotplug->renewed_ns = clock_now_ns();
    if (!hotplug->lacks_clocks || hotplug->warned_of_clocks)
        return;
    hotplug->warned_of_clocks = true;
    g_ptr_array_add(hotplug->warnings,
                    g_strdup_printf("CPUs that came online are not sampled: %s", error->message));
}

/* ENODEV is from a CPU that is just leaving. */
static void reopen_events(Hotplug *hotplug)
{
    g_autoptr(GError) error = NULL;
    hotplug->lacks_events = !process_events_reopen(hotplug->events, &error);
    hotplug->reopened_ns = clock_now_ns();
    if (!hotplug->lacks_events || error->code == ENODEV || hotplug->warned_of_events)
        return;
    hotplug->warned_of_events = true;
    g_ptr_array_add(
        hotplug->warnings,
        g_strdup_printf("stacks are truncated since the CPUs changed: %s", error->message));
}

static bool is_retry_due(bool has_failed, uint64_t tried_ns)
{
    return has_failed && clock_now_ns() >= tried_ns + RETRY_NS;
}

/* The count is read first, so a hotplug step during this call makes the next call act again. */
bool hotplug_follow(Hotplug *hotplug)
{
    uint32_t steps = sampler_hotplug_steps(hotplug->sampler);
    bool has_changed = steps != hotplug->steps;
    if (has_changed || is_retry_due(hotplug->lacks_clocks, hotplug->renewed_ns))
        renew_clocks(hotplug);
    if (!has_changed && !is_retry_due(hotplug->lacks_events, hotplug->reopened_ns))
        return false;
    hotplug->steps = steps;
    reopen_events(hotplug);
    return true;
}

bool hotplug_hides_events(const Hotplug *hotplug, uint64_t time_ns)
{
    return hotplug->lacks_events || time_ns <= hotplug->reopened_ns;
}
