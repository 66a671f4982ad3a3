#include "runtime/hotspot/attach/cgroup_limits.h"

#include "jvmhelper/control.h"
#include "system/container/cgroup_memory.h"
#include "system/container/cgroup_mounts.h"

#include <inttypes.h>

/* The largest map, which counts if /tmp is a tmpfs, and as much again for the JVM's own needs. */
#define SPARE_MEMORY (2 * MAP_SIZE_LIMIT)
#define NO_LIMIT UINT64_MAX

static bool has_spare_tasks(const char *folder, bool is_v1, GError **error)
{
    uint64_t limit = cgroup_read_number(folder, "pids.max", NO_LIMIT);
    uint64_t used = cgroup_read_number(folder, "pids.current", 0);
    return used + SPARE_TASKS <= limit ||
           verdict_skip(error,
                        "%s has %" PRIu64 " of %" PRIu64 " tasks, and a JVM exits if it cannot "
                        "start its attach thread; raise pids.max",
                        folder, used, limit);
}

static bool has_spare_memory(const char *folder, bool is_v1, GError **error)
{
    CgroupMemory memory = cgroup_memory_read(folder, is_v1);
    return memory.used + SPARE_MEMORY <= memory.limit ||
           verdict_skip(error,
                        "%s uses %" PRIu64 " of %" PRIu64 " MB, and the helper wants %" PRIu64
                        " MB to spare; raise its memory limit",
                        folder, memory.used >> 20, memory.limit >> 20, SPARE_MEMORY >> 20);
}

static bool is_thawed(const char *folder, bool is_v1, GError **error)
{
    g_autofree char *state = cgroup_read(folder, is_v1 ? "freezer.state" : "cgroup.freeze");
    bool is_frozen = g_str_has_prefix(state, is_v1 ? "FR" : "1"); /* FREEZING or FROZEN */
    return !is_frozen || verdict_skip(error, "%s is frozen; resume it, and profile again", folder);
}

typedef struct {
    const char *name;
    bool (*check)(const char *folder, bool is_v1, GError **error);
} Controller;

static const Controller controllers[] = {
    {"freezer", is_thawed},
    {"pids", has_spare_tasks},
    {"memory", has_spare_memory},
};

/* Adds to `*folders` the number of folders that were checked. */
static bool check_hierarchy(const Controller *controller, bool is_v1, const char *path,
                            const GPtrArray *mounts, unsigned *folders, GError **error)
{
    g_autoptr(GPtrArray) lineage = cgroup_lineage(mounts, is_v1 ? controller->name : NULL, path);
    for (guint i = 0; i < lineage->len; i++) {
        if (!controller->check(lineage->pdata[i], is_v1, error))
            return false;
    }
    *folders += lineage->len;
    return true;
}

/* Both versions are checked: on a hybrid host, either freezer stops a process. */
static bool check_controller(const Controller *controller, const char *cgroups,
                             const char *own_cgroups, const GPtrArray *mounts, GError **error)
{
    g_autofree char *v1_path = cgroup_path_in(cgroups, controller->name);
    g_autofree char *v2_path = cgroup_path_in(cgroups, NULL);
    unsigned v1_folders = 0;
    unsigned v2_folders = 0;
    if (!check_hierarchy(controller, true, v1_path, mounts, &v1_folders, error) ||
        !check_hierarchy(controller, false, v2_path, mounts, &v2_folders, error))
        return false;
    if (v1_path ? v1_folders : v2_folders)
        return true;

    /* A hierarchy that is hidden from us, and does not set the JVM apart, is not its runtime's. */
    const char *path = v1_path ? v1_path : v2_path;
    g_autofree char *own_path = cgroup_path_in(own_cgroups, v1_path ? controller->name : NULL);
    return !path || g_strcmp0(path, own_path) == 0 ||
           verdict_skip(error,
                        "the limits of its %s cgroup %s cannot be read; give jprof-bpf the "
                        "host's /sys/fs/cgroup",
                        controller->name, path);
}

bool cgroups_have_headroom(const char *cgroups, const char *own_cgroups, const GPtrArray *mounts,
                           GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(controllers); i++)
        if (!check_controller(&controllers[i], cgroups, own_cgroups, mounts, error))
            return false;
    return true;
}
