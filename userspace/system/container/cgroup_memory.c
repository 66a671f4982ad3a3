#include "system/container/cgroup_memory.h"

#include "system/container/cgroup_mounts.h"

/* v1 writes "no limit" as the last page below 2^63. */
#define LARGEST_LIMIT (UINT64_C(1) << 62)

struct MemoryCgroups {
    GPtrArray *folders; /* the process's own first */
    bool is_v1;
    uint64_t hidden_limit; /* of an ancestor above those, as it was at first */
};

static uint64_t as_limit(uint64_t number)
{
    return number > LARGEST_LIMIT ? NO_MEMORY_LIMIT : number;
}

static uint64_t read_limit(const char *folder, bool is_v1)
{
    const char *file = is_v1 ? "memory.limit_in_bytes" : "memory.max";
    return as_limit(cgroup_read_number(folder, file, NO_MEMORY_LIMIT));
}

/* On cgroup v1, memory.stat also has the limit of ancestors that a cgroup namespace hides. */
static uint64_t read_inherited_limit(const char *folder, bool is_v1)
{
    if (!is_v1)
        return NO_MEMORY_LIMIT;
    g_autofree char *stat = text_read(folder, "memory.stat");
    return as_limit(text_number(stat, "hierarchical_memory_limit", NO_MEMORY_LIMIT));
}

/* For memory.stat the kernel visits every cgroup below, so it is read only under a limit. */
static CgroupMemory read_use(const char *folder, bool is_v1, uint64_t limit)
{
    if (limit == NO_MEMORY_LIMIT)
        return (CgroupMemory){.limit = NO_MEMORY_LIMIT};

    const char *usage_file = is_v1 ? "memory.usage_in_bytes" : "memory.current";
    uint64_t used_before = cgroup_read_number(folder, usage_file, 0);
    g_autofree char *stat = text_read(folder, "memory.stat");
    /* The cache can change by megabytes between two reads, which must not count as used memory. */
    uint64_t used_after = cgroup_read_number(folder, usage_file, 0);
    uint64_t used = MIN(used_before, used_after);
    uint64_t cache = text_number(stat, is_v1 ? "total_inactive_file" : "inactive_file", 0) +
                     text_number(stat, is_v1 ? "total_active_file" : "active_file", 0) +
                     text_number(stat, "slab_reclaimable", 0);
    return (CgroupMemory){.limit = limit, .used = used - MIN(used, cache)};
}

CgroupMemory cgroup_memory_read(const char *folder, bool is_v1)
{
    uint64_t own = read_limit(folder, is_v1);
    uint64_t inherited = read_inherited_limit(folder, is_v1);
    return read_use(folder, is_v1, MIN(own, inherited));
}

static uint64_t find_hidden_limit(const MemoryCgroups *cgroups)
{
    if (cgroups->folders->len == 0)
        return NO_MEMORY_LIMIT;
    uint64_t inherited = read_inherited_limit(cgroups->folders->pdata[0], cgroups->is_v1);
    return inherited < memory_cgroups_limit(cgroups) ? inherited : NO_MEMORY_LIMIT;
}

MemoryCgroups *memory_cgroups_new(const char *cgroups, const GPtrArray *mounts)
{
    g_autofree char *v1_path = cgroup_path_in(cgroups, "memory");
    g_autofree char *v2_path = cgroup_path_in(cgroups, NULL);
    MemoryCgroups *found = g_new(MemoryCgroups, 1);
    *found = (MemoryCgroups){
        .folders = cgroup_lineage(mounts, v1_path ? "memory" : NULL, v1_path ?: v2_path),
        .is_v1 = v1_path != NULL,
        .hidden_limit = NO_MEMORY_LIMIT,
    };
    found->hidden_limit = find_hidden_limit(found);
    return found;
}

MemoryCgroups *memory_cgroups_own(void)
{
    g_autofree char *cgroups = text_read("/proc/self", "cgroup");
    g_autoptr(GPtrArray) mounts = cgroup_mounts_read();
    return memory_cgroups_new(cgroups, mounts);
}

void memory_cgroups_free(MemoryCgroups *cgroups)
{
    g_ptr_array_unref(cgroups->folders);
    g_free(cgroups);
}

/* The use of a hidden ancestor is unknown, so its limit is held against the topmost visible one. */
static uint64_t limit_at(const MemoryCgroups *cgroups, guint index)
{
    uint64_t limit = read_limit(cgroups->folders->pdata[index], cgroups->is_v1);
    return index + 1 == cgroups->folders->len ? MIN(limit, cgroups->hidden_limit) : limit;
}

uint64_t memory_cgroups_limit(const MemoryCgroups *cgroups)
{
    uint64_t lowest = NO_MEMORY_LIMIT;
    for (guint i = 0; i < cgroups->folders->len; i++) {
        uint64_t limit = limit_at(cgroups, i);
        lowest = MIN(lowest, limit);
    }
    return lowest;
}

static uint64_t spare_of(CgroupMemory memory)
{
    return memory.limit - MIN(memory.limit, memory.used);
}

CgroupMemory memory_cgroups_fullest(const MemoryCgroups *cgroups)
{
    CgroupMemory fullest = {.limit = NO_MEMORY_LIMIT};
    for (guint i = 0; i < cgroups->folders->len; i++) {
        CgroupMemory memory =
            read_use(cgroups->folders->pdata[i], cgroups->is_v1, limit_at(cgroups, i));
        fullest = spare_of(memory) < spare_of(fullest) ? memory : fullest;
    }
    return fullest;
}

uint64_t memory_cgroups_spare(const MemoryCgroups *cgroups)
{
    return spare_of(memory_cgroups_fullest(cgroups));
}

uint64_t own_memory_limit(void)
{
    g_autoptr(MemoryCgroups) cgroups = memory_cgroups_own();
    return memory_cgroups_limit(cgroups);
}
