/* Keeps a store within --retain and --max-store, from a list of its windows in memory. */
#pragma once

#include "agent/store/folder.h"
#include "agent/store/store.h"

typedef struct Retention Retention;

/* `folder` must outlive it. */
Retention *retention_new(const StoreOptions *options, const StoreFolder *folder,
                         Counters *counters);
void retention_free(Retention *retention);

/* Starts over, with these windows as stored_windows_list() gives them. */
void retention_load(Retention *retention, const GArray *windows, const Marker *marker,
                    const Moment *now);

/* For a window that was just written. */
void retention_add(Retention *retention, const StoredWindow *window, const Moment *end);

/* Deletes the oldest windows while they are past a limit, but never the newest. */
void retention_apply(Retention *retention, const Moment *now);
