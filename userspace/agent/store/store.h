/* The agent's side of a store. What users should know goes to g_message() and g_warning(). */
#pragma once

#include "agent/metrics/counters.h"
#include "agent/store/ages.h"

typedef struct Store Store;

typedef struct {
    char *path;
    double retain_seconds;
    uint64_t max_bytes;
} StoreOptions;

/* Makes the store if there is none, and takes its lock. */
Store *store_open(const StoreOptions *options, Counters *counters, GError **error);

/* What tests set differently from store_open(). */
typedef struct {
    Moment (*now)(void);
    size_t queue_bytes; /* of windows that wait in memory for the disk */
    int retry_ms;
    int timeout_ms; /* for one write, and for all that are left at the end */
} StoreTuning;

Store *store_open_tuned(const StoreOptions *options, const StoreTuning *tuning, Counters *counters,
                        GError **error);

/* Takes the window, and returns at once: another thread writes it. */
void store_add(Store *store, Recording *window);

/*
 * Waits for the windows that were added, and frees the store. Fails if any is left unwritten, at
 * the latest after 20 s.
 */
bool store_close(Store *store, GError **error);
