/* Counts and logs what goes wrong. Each kind is logged at once, then at most every ten minutes. */
#pragma once

#include "agent/metrics/counters.h"

/* The first four drop windows. After any other, the window stays in the queue. */
typedef enum {
    FAILURE_TOO_OLD = DROP_TOO_OLD,
    FAILURE_REJECTED = DROP_REJECTED,
    FAILURE_DAMAGED = DROP_DAMAGED,
    FAILURE_EXPIRED = DROP_EXPIRED,
    FAILURE_UNREACHABLE = DROP_CAUSE_COUNT,
    FAILURE_MISCONFIGURED,
    FAILURE_LIMITED,
    FAILURE_UNREADABLE,
    FAILURE_UNSAVED,
    FAILURE_COUNT,
} Failure;

typedef struct {
    Counters *counters;
    const char *backend;
    uint64_t quiet_until_ns[FAILURE_COUNT];
    uint64_t unlogged[FAILURE_COUNT]; /* windows that were dropped since the last message */
    char *why[FAILURE_COUNT];         /* of the last failure */
    bool is_outage_logged;
} FailureLog;

void failure_log_add(FailureLog *log, Failure failure, uint64_t dropped_windows, const char *why);

/* The backend has accepted a request. */
void failure_log_add_success(FailureLog *log);

/* Logs the windows that were dropped since the last message, and frees the texts. */
void failure_log_close(FailureLog *log);
