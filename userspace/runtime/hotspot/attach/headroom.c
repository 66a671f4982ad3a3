#include "runtime/hotspot/attach/headroom.h"

#include "jvmhelper/control.h"
#include "system/container/cgroup_memory.h"
#include "system/container/cgroup_mounts.h" /* whose readers serve for /proc too */
#include "system/process/access.h"
#include "system/process/proc_text.h"

#include <inttypes.h>
#include <string.h>

/* The listener is one thread; the rest is for those that the JVM may start meanwhile. */
#define SPARE_TASKS 10

/* The largest map, which counts if /tmp is a tmpfs, and as much again for the JVM's own needs. */
#define SPARE_MEMORY (2 * MAP_SIZE_LIMIT)

/* The listening socket, a connection, the library and the map, and as many again for the JVM. */
#define SPARE_DESCRIPTORS 8

/* For the attach thread's stack and the library, with a wide margin. */
#define SPARE_ADDRESS_MB 64
#define SPARE_MAPPINGS 100

/* By default, the kernel keeps up to 136 MB of the limit back from a large process. */
#define SPARE_COMMIT_MB (SPARE_ADDRESS_MB + 136)
#define NEVER_OVERCOMMIT 2

/* Once pids have wrapped around, the kernel hands out none below this. */
#define RESERVED_PIDS 300

/* For a limit that the attach listener's new thread could run into. */
static bool fits_thread(const char *subject, uint64_t used, uint64_t spare, uint64_t limit,
                        const char *unit, const char *setting, GError **error)
{
    return used + spare <= limit ||
           verdict_skip(error,
                        "%s %" PRIu64 " of %" PRIu64 " %s, and a JVM exits if it cannot start its "
                        "attach thread; raise %s",
                        subject, used, limit, unit, setting);
}

static bool is_running(const char *status, GError **error)
{
    g_auto(GStrv) state = text_field(status, "State:");
    return !state[0] || g_ascii_toupper(*state[0]) != 'T' ||
           verdict_skip(error, "it is stopped; resume it, and profile again");
}

static bool has_spare_descriptors(int proc_fd, const char *status, const char *limits,
                                  GError **error)
{
    uint64_t limit = text_number(limits, "Max open files", UINT64_MAX);
    if (text_number(status, "FDSize:", 0) + SPARE_DESCRIPTORS <= limit)
        return true;

    g_autoptr(GDir) descriptors = proc_list(proc_fd, "fd", error);
    if (!descriptors)
        return false;
    uint64_t used = 0;
    while (g_dir_read_name(descriptors))
        used++;
    return used + SPARE_DESCRIPTORS <= limit ||
           verdict_skip(error, "it has %" PRIu64 " of %" PRIu64 " files open; raise RLIMIT_NOFILE",
                        used, limit);
}

static bool has_spare_addresses(const char *status, const char *limits, GError **error)
{
    static const struct {
        const char *name, *limit_key, *usage_key;
    } kinds[] = {
        {"RLIMIT_AS", "Max address space", "VmSize:"},
        {"RLIMIT_DATA", "Max data size", "VmData:"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        uint64_t limit_mb = text_number(limits, kinds[i].limit_key, UINT64_MAX) >> 20;
        uint64_t used_mb = text_number(status, kinds[i].usage_key, 0) >> 10;
        if (!fits_thread("it has mapped", used_mb, SPARE_ADDRESS_MB, limit_mb, "MB", kinds[i].name,
                         error))
            return false;
    }
    return true;
}

static bool has_spare_mappings(int proc_fd, GError **error)
{
    g_autofree char *maps = proc_read(proc_fd, "maps", error);
    if (!maps)
        return false;
    uint64_t used = 0;
    for (const char *at = maps; *at; at++)
        used += *at == '\n';
    return fits_thread("it has", used, SPARE_MAPPINGS,
                       cgroup_read_number("/proc/sys", "vm/max_map_count", UINT64_MAX), "mappings",
                       "vm.max_map_count", error);
}

static bool host_commits_memory(GError **error)
{
    if (cgroup_read_number("/proc/sys", "vm/overcommit_memory", UINT64_MAX) != NEVER_OVERCOMMIT)
        return true;
    g_autofree char *memory = text_read("/proc", "meminfo");
    uint64_t limit_mb = text_number(memory, "CommitLimit:", UINT64_MAX) >> 10;
    uint64_t used_mb = text_number(memory, "Committed_AS:", 0) >> 10;
    return fits_thread("the host has committed", used_mb, SPARE_COMMIT_MB, limit_mb, "MB",
                       "vm.overcommit_ratio", error);
}

static uint64_t count_host_tasks(void)
{
    g_autofree char *load = text_read("/proc", "loadavg"); /* 0.1 0.2 0.3 RUNNING/ALL 4242 */
    const char *slash = strchr(load, '/');
    return slash ? g_ascii_strtoull(slash + 1, NULL, 10) : UINT32_MAX;
}

static bool host_has_spare_tasks(GError **error)
{
    uint64_t max_threads = cgroup_read_number("/proc/sys", "kernel/threads-max", UINT64_MAX);
    uint64_t max_pids = cgroup_read_number("/proc/sys", "kernel/pid_max", UINT64_MAX);
    max_pids -= MIN(max_pids, RESERVED_PIDS);
    return fits_thread("the host has", count_host_tasks(), SPARE_TASKS, MIN(max_threads, max_pids),
                       "tasks", max_threads < max_pids ? "kernel.threads-max" : "kernel.pid_max",
                       error);
}

static uint64_t count_user_tasks(uint64_t uid)
{
    uint64_t tasks = 0;
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        if (!g_ascii_isdigit(*name))
            continue;
        g_autofree char *path = g_build_filename("/proc", name, NULL);
        g_autofree char *status = text_read(path, "status");
        if (text_number(status, "Uid:", UINT64_MAX) == uid)
            tasks += text_number(status, "Threads:", 1);
    }
    return tasks;
}

static bool user_has_spare_tasks(const char *status, const char *limits, GError **error)
{
    uint64_t limit = text_number(limits, "Max processes", UINT64_MAX);
    uint64_t uid = text_number(status, "Uid:", 0);
    /* The kernel does not hold root to this limit. */
    return uid == 0 || count_host_tasks() + SPARE_TASKS <= limit ||
           fits_thread("its user has", count_user_tasks(uid), SPARE_TASKS, limit, "tasks",
                       "RLIMIT_NPROC", error);
}

static bool has_spare_tasks(const char *folder, bool is_v1, GError **error)
{
    g_autofree char *subject = g_strconcat(folder, " has", NULL);
    return fits_thread(subject, cgroup_read_number(folder, "pids.current", 0), SPARE_TASKS,
                       cgroup_read_number(folder, "pids.max", UINT64_MAX), "tasks", "pids.max",
                       error);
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
    g_autofree char *state = text_read(folder, is_v1 ? "freezer.state" : "cgroup.freeze");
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

static bool check_folders(const Controller *controller, const GPtrArray *folders, bool is_v1,
                          GError **error)
{
    for (guint i = 0; i < folders->len; i++) {
        if (!controller->check(folders->pdata[i], is_v1, error))
            return false;
    }
    return true;
}

/* Both versions are checked: on a hybrid host, either freezer stops a process. */
static bool check_controller(const Controller *controller, const char *cgroups,
                             const char *own_cgroups, const GPtrArray *mounts, GError **error)
{
    g_autofree char *v1_path = cgroup_path_in(cgroups, controller->name);
    g_autofree char *v2_path = cgroup_path_in(cgroups, NULL);
    g_autoptr(GPtrArray) v1_folders = cgroup_lineage(mounts, controller->name, v1_path);
    g_autoptr(GPtrArray) v2_folders = cgroup_lineage(mounts, NULL, v2_path);
    if (!check_folders(controller, v1_folders, true, error) ||
        !check_folders(controller, v2_folders, false, error))
        return false;
    if (v1_path ? v1_folders->len : v2_folders->len)
        return true;

    /* We see no mount of this hierarchy, which is safe only if the JVM shares our cgroup. */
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

static bool cgroups_admit(int proc_fd, GError **error)
{
    g_autofree char *cgroups = proc_read(proc_fd, "cgroup", error);
    g_autofree char *own_cgroups = text_read("/proc", "self/cgroup");
    g_autoptr(GPtrArray) mounts = cgroup_mounts_read();
    return cgroups && cgroups_have_headroom(cgroups, own_cgroups, mounts, error);
}

bool process_has_headroom(int proc_fd, GError **error)
{
    g_autofree char *status = proc_read(proc_fd, "status", error);
    g_autofree char *limits = status ? proc_read(proc_fd, "limits", error) : NULL;
    return limits && is_running(status, error) &&
           has_spare_descriptors(proc_fd, status, limits, error) &&
           has_spare_addresses(status, limits, error) && has_spare_mappings(proc_fd, error) &&
           host_commits_memory(error) && host_has_spare_tasks(error) &&
           user_has_spare_tasks(status, limits, error) && cgroups_admit(proc_fd, error);
}
