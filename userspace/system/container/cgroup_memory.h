/* The memory limits of cgroups, v1 and v2, and how much of them is taken. All in bytes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_MEMORY_LIMIT UINT64_MAX

typedef struct {
    uint64_t limit;
    uint64_t used; /* without the kernel's caches, which fill any limit in time, and give way */
} CgroupMemory;

/* Of one cgroup. `used` is 0 unless it has a limit. In v1 this is too slow for polling. */
CgroupMemory cgroup_memory_read(const char *folder, bool is_v1);

/* The memory cgroup of a process, and those of its ancestors that can be seen. */
typedef struct MemoryCgroups MemoryCgroups;

/* `cgroups` is the text of /proc/PID/cgroup, and `mounts` are from cgroup_mounts_read(). */
MemoryCgroups *memory_cgroups_new(const char *cgroups, const GPtrArray *mounts);
MemoryCgroups *memory_cgroups_own(void);
void memory_cgroups_free(MemoryCgroups *cgroups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MemoryCgroups, memory_cgroups_free)

/* The lowest limit now, or NO_MEMORY_LIMIT. */
uint64_t memory_cgroups_limit(const MemoryCgroups *cgroups);

/* The one that has least to spare. */
CgroupMemory memory_cgroups_fullest(const MemoryCgroups *cgroups);

/* What can still be taken before one of them is full, or NO_MEMORY_LIMIT. */
uint64_t memory_cgroups_spare(const MemoryCgroups *cgroups);

/* memory_cgroups_limit() of this process. */
uint64_t own_memory_limit(void);
