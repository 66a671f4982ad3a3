/* Keeps a queue in step with the store's folder, without listing that for each window. */
#pragma once

#include "agent/metrics/counters.h"
#include "agent/push/queue.h"

typedef struct {
    int fd; /* of inotify; -1 if the folder has to be listed after all */
    const Counters *counters;
    uint64_t written_count; /* by the agent, when a window last arrived */
    uint64_t check_ns;      /* update by then, even if `fd` is silent */
} Watch;

/* Call this before the store is first listed. */
Watch watch_open(const char *store_path, const Counters *counters);

/*
 * Does not wait. With `must_be_current`, the queue has all that the store has. Fails if the agent
 * has gone on in another folder.
 */
bool watch_update(Watch *watch, const StoreReader *store, Queue *queue, bool must_be_current,
                  GError **error);
