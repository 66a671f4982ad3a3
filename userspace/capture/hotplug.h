/* Keeps the clocks and the process events on all CPUs, as those go online and offline. */
#pragma once

#include "capture/sampler.h"
#include "system/process/events.h"

/* Nothing is owned. The members after the first three start as zero. */
typedef struct {
    Sampler *sampler;
    ProcessEvents *events;
    GPtrArray *warnings;
    uint32_t steps;       /* the sampler's count, when both were last opened */
    uint64_t reopened_ns; /* or tried to */
    uint64_t renewed_ns;  /* the same for the clocks */
    bool lacks_clocks, lacks_events;
    bool warned_of_clocks, warned_of_events;
} Hotplug;

/* Returns true if it has reopened the events. While no CPU changes, it costs next to nothing. */
bool hotplug_follow(Hotplug *hotplug);

/*
 * After hotplug_follow(): whether a process may have changed its code unseen before this time, so
 * that a sample could be walked and named by its old mappings.
 */
bool hotplug_hides_events(const Hotplug *hotplug, uint64_t time_ns);
