/* The table of processes: one scan of /proc, kept current by their events. */
#pragma once

#include "capture/process.h"
#include "capture/profiles.h"
#include "system/container/selection.h"

typedef struct Tracker Tracker;

/* Nothing is owned. */
Tracker *tracker_new(ProcessServices *services, Selection *selection, Profiles *profiles);

/* Describes the runtimes that it still has. */
void tracker_free(Tracker *tracker);

/* Reads the mappings of the selected processes that exist now. */
void tracker_scan(Tracker *tracker);

/* Activates the selected processes that runtimes_need_preparing(), and loads all their tables. */
void tracker_prepare_running(Tracker *tracker);

void tracker_apply(Tracker *tracker, const ProcessEvent *event);

/* NULL if it is not known. */
Process *tracker_find(const Tracker *tracker, pid_t pid);

/* For a pid that was just sampled in this container. The process is made active. */
Process *tracker_sampled(Tracker *tracker, pid_t pid, uint64_t time_ns, Container *container);

/* Refreshes all active processes. With `modules_changed`, all count as outdated. */
void tracker_refresh(Tracker *tracker, bool modules_changed);

/* Drops the processes that have ended, and marks the others' modules as used. */
void tracker_sweep(Tracker *tracker);

/* For a window that ends: adds the runtimes' facts to the profiles, and their advice to the
 * warnings. */
void tracker_describe_runtimes(Tracker *tracker);

/* Runs the main loop until all have stopped. */
void tracker_stop_runtimes(Tracker *tracker);
