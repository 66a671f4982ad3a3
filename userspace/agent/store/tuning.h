/* What tests set differently from store_open(). */
#pragma once

#include "agent/store/ages.h"
#include "agent/store/store.h"

typedef struct {
    Moment (*now)(void);
    size_t backlog_bytes; /* of windows that wait in memory for the disk */
    int retry_ms;
    int patience_ms; /* with one write, and with all that are left at the end */
} StoreTuning;

Store *store_open_tuned(const StoreOptions *options, const StoreTuning *tuning, Counters *counters,
                        GError **error);
