/* The text of /metrics. It holds numbers and fixed words, and nothing of a profiled process. */
#pragma once

#include "agent/metrics/counters.h"

#define EXPOSITION_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* What the agent and all its processes use. */
typedef struct {
    double cpu_seconds;      /* of processes that have ended too */
    uint64_t resident_bytes; /* a page counts in each process that maps it */
    uint64_t processes;      /* 0 if /proc hides the agent, and the figures above are unknown */
    uint64_t open_fds;       /* of the agent alone */
} Usage;

char *exposition_format(const Counters *counters, const Usage *usage);
