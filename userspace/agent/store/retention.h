/* Keeps a store within --retain and --max-store, from a list of its windows in memory. */
#pragma once

#include "agent/store/folder.h"
#include "agent/store/store.h"

typedef struct {
    /* Set these, and leave the rest zero. */
    const StoreFolder *folder;
    Counters *counters;
    double retain_seconds;
    uint64_t max_bytes;

    GQueue entries; /* oldest first */
    uint64_t window_bytes, other_bytes;
    int64_t recount_boot_ms; /* when it is next due */
    bool cannot_delete;
    struct {
        uint64_t windows;
        double bytes, seconds;
        double announced_history_seconds;
    } rate;
} Retention;

void retention_clear(Retention *retention);

/* Starts over, with these windows as stored_windows_list() gives them. */
void retention_load(Retention *retention, const GArray *windows, const Marker *marker,
                    const Moment *now);

/* For a window that was just written. */
void retention_add(Retention *retention, const StoredWindow *window, const Moment *end);

/* Deletes the oldest windows while they are past a limit, but never the newest. */
void retention_apply(Retention *retention, const Moment *now);
