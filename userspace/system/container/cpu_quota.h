/* A container's CPU limit, and the time for which that has held it back. */
#pragma once

#include <stdint.h>

typedef struct {
    double limit_cores;    /* the lowest of its own and its ancestors'; 0 if it has had none */
    uint64_t throttled_ns; /* summed over CPUs */

    double current_limit;
    char *folder; /* of the cgroup that has the limit, or else of its own */
    uint64_t counter_ns;
} CpuQuota;

/* Looks for the limit, which may have been changed, and then counts. `folder` may be NULL. */
void cpu_quota_find(CpuQuota *quota, const char *folder);

/* Adds the time since the last call. A cgroup that is gone keeps its figures. */
void cpu_quota_count(CpuQuota *quota);

/* For the next window: forgets the time, and a limit that has been lifted. */
void cpu_quota_restart(CpuQuota *quota);

void cpu_quota_clear(CpuQuota *quota);
