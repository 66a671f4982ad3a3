/*
 * Accounts for long waits while they last. BPF samples a wait only at its end, which may come in a
 * later window, after its JVM is gone, or never.
 *
 * Every few seconds the sweep lists the threads that have waited for a second or more. It walks
 * each such wait once, and from then on files its exact time. If the thread wakes, BPF's sample
 * counts only from where the sweep stopped.
 */
#pragma once

#include "capture/collector.h"
#include "capture/waits/filing.h"

typedef struct Sweep Sweep;

Sweep *sweep_new(Collector *collector);
void sweep_free(Sweep *sweep);

/* Call it once the hooks are attached. Threads that are waiting already count from then. */
bool sweep_start(Sweep *sweep, GError **error);

/* Call it about once a second. */
void sweep_if_due(Sweep *sweep);

/* Files what is left of the long waits, so that a window has them up to its end. */
void sweep_for_window(Sweep *sweep);

/* Files all waits up to `end_ns`. Returns false, if it `may_wait`, while some are left. */
bool sweep_finish(Sweep *sweep, uint64_t end_ns, bool may_wait);

/* Up to when the wait of a sample of EVENT_WALL or EVENT_HOLDER has been filed for that event. */
uint64_t sweep_filed_until(const Sweep *sweep, const struct sample_record *record);

/* NULL, or the names that a sample's wait got while it lasted. Its JVM may be ending by now. */
const NamedWait *sweep_recall(const Sweep *sweep, const struct sample_record *record);
