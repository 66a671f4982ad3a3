/* The table of processes: one scan of /proc, kept current by their events. */
#pragma once

#include "capture/profiles.h"
#include "capture/process.h"
#include "system/process/events.h"

typedef struct Tracker Tracker;

/* Nothing is owned. */
Tracker *tracker_new(ProcessServices *services, Selection *selection, Groups *groups);

/* Describes the runtimes that it still has. */
void tracker_free(Tracker *tracker);

/* Reads the mappings of the selected processes that exist now. */
void tracker_scan(Tracker *tracker);

/* Activates the selected processes that runtimes_need_preparing(), and loads all their tables. */
void tracker_prepare_running(Tracker *tracker);

void tracker_apply(Tracker *tracker, const ProcessEvent *event);

/* The active process of a process that was just sampled in this group. */
Process *tracker_sampled(Tracker *tracker, pid_t pid, uint64_t time_ns, const Group *group);

/* Refreshes all active processes. With `modules_changed`, all count as outdated. */
void tracker_refresh(Tracker *tracker, bool modules_changed);

/* Drops the processes that have ended, and marks the others' modules as used. */
void tracker_sweep(Tracker *tracker);

/* For a window that ends: adds the runtimes' facts to the profiles, and their advice to the
 * warnings. */
void tracker_describe_runtimes(Tracker *tracker);

/* A new set of the Stalls that its processes refer to, which stand for their groups. */
GHashTable *tracker_stalls_in_use(const Tracker *tracker);

void tracker_stop_runtimes(Tracker *tracker);
bool tracker_runtimes_are_busy(const Tracker *tracker);
