/* The loop of the push process. */
#pragma once

#include "agent/metrics/counters.h"
#include "agent/push/backend.h"

/* After the agent's SIGTERM, it ends within this time. */
#define SENDER_STOP_MS 3000

typedef struct {
    const char *store_path;
    uid_t store_owner; /* when the process chose its user */
    Backend *backend;
    const WireFormat *format;
    const char *const *labels;
    Counters *counters;
    int signals; /* a signalfd that does not block */
} SenderSetup;

bool sender_run(const SenderSetup *setup, GError **error);
