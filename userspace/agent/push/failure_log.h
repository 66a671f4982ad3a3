/* Counts and reports what goes wrong. Each kind is told at once, then at most every ten minutes. */
#pragma once

#include "agent/metrics/counters.h"

typedef enum {
    TROUBLE_UNREACHABLE,
    TROUBLE_MISCONFIGURED,
    TROUBLE_LIMITED,
    TROUBLE_UNREADABLE,
    TROUBLE_UNSAVED,
    TROUBLE_TOO_OLD,
    TROUBLE_REJECTED,
    TROUBLE_DAMAGED,
    TROUBLE_EXPIRED,
    TROUBLE_COUNT,
} Trouble;

typedef struct {
    Counters *counters;
    const char *backend;
    uint64_t quiet_until_ns[TROUBLE_COUNT];
    uint64_t untold[TROUBLE_COUNT]; /* windows */
    char *why[TROUBLE_COUNT];       /* of the last */
    bool is_outage_told;
} News;

/* `windows` are given up, and so is 0 for the kinds before TROUBLE_TOO_OLD. */
void news_of_trouble(News *news, Trouble trouble, uint64_t windows, const char *why);

/* The backend has taken a request. */
void news_of_success(News *news);

/* Tells of the windows that were given up since the last message, and frees the texts. */
void news_finish(News *news);
