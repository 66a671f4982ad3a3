#include "runtime/hotspot/attach/headroom.h"

#include "runtime/hotspot/attach/cgroup_limits.h"
#include "system/container/cgroup_mounts.h"
#include "system/process/access.h"
#include "system/process/proc_text.h"

#include <inttypes.h>
#include <string.h>

/* The listening socket, a connection, the library and the map, and as many again for the JVM. */
#define SPARE_DESCRIPTORS 8

/* For the attach thread's stack and the library, with a wide margin. */
#define SPARE_ADDRESS_MB 64
#define SPARE_MAPPINGS 100

/* By default, the kernel keeps up to 136 MB of the limit back from a large process. */
#define SPARE_COMMIT_MB (SPARE_ADDRESS_MB + 136)
#define NEVER_OVERCOMMIT 2

/* The kernel does not hand these out a second time. */
#define RESERVED_PIDS 300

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

static char *read_or_empty(const char *path)
{
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static uint64_t read_sysctl(const char *name)
{
    g_autofree char *path = g_build_filename("/proc/sys", name, NULL);
    g_autofree char *text = read_or_empty(path);
    return *text ? g_ascii_strtoull(text, NULL, 10) : UINT64_MAX;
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
        if (used_mb + SPARE_ADDRESS_MB > limit_mb)
            return verdict_skip(error,
                                "it has mapped %" PRIu64 " of %" PRIu64 " MB, and a JVM exits if "
                                "it cannot start its attach thread; raise %s",
                                used_mb, limit_mb, kinds[i].name);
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
    uint64_t limit = read_sysctl("vm/max_map_count");
    return used + SPARE_MAPPINGS <= limit ||
           verdict_skip(error,
                        "it has %" PRIu64 " of %" PRIu64 " mappings, and a JVM exits if it cannot "
                        "start its attach thread; raise vm.max_map_count",
                        used, limit);
}

static bool host_commits_memory(GError **error)
{
    if (read_sysctl("vm/overcommit_memory") != NEVER_OVERCOMMIT)
        return true;
    g_autofree char *memory = read_or_empty("/proc/meminfo");
    uint64_t limit_mb = text_number(memory, "CommitLimit:", UINT64_MAX) >> 10;
    uint64_t used_mb = text_number(memory, "Committed_AS:", 0) >> 10;
    return used_mb + SPARE_COMMIT_MB <= limit_mb ||
           verdict_skip(error,
                        "the host has committed %" PRIu64 " of %" PRIu64 " MB, and a JVM exits if "
                        "it cannot start its attach thread; raise vm.overcommit_ratio",
                        used_mb, limit_mb);
}

static uint64_t count_host_tasks(void)
{
    g_autofree char *load = read_or_empty("/proc/loadavg"); /* 0.1 0.2 0.3 RUNNING/ALL 4242 */
    const char *slash = strchr(load, '/');
    return slash ? g_ascii_strtoull(slash + 1, NULL, 10) : UINT32_MAX;
}

static bool host_has_spare_tasks(GError **error)
{
    uint64_t used = count_host_tasks();
    uint64_t max_threads = read_sysctl("kernel/threads-max");
    uint64_t max_pids = read_sysctl("kernel/pid_max");
    max_pids -= MIN(max_pids, RESERVED_PIDS);
    return used + SPARE_TASKS <= MIN(max_threads, max_pids) ||
           verdict_skip(error,
                        "the host has %" PRIu64 " of %" PRIu64 " tasks, and a JVM exits if it "
                        "cannot start its attach thread; raise kernel.%s",
                        used, MIN(max_threads, max_pids),
                        max_threads < max_pids ? "threads-max" : "pid_max");
}

static uint64_t count_user_tasks(uint64_t uid)
{
    uint64_t tasks = 0;
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        if (!g_ascii_isdigit(*name))
            continue;
        g_autofree char *path = g_build_filename("/proc", name, "status", NULL);
        g_autofree char *status = read_or_empty(path);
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
    if (uid == 0 || count_host_tasks() + SPARE_TASKS <= limit)
        return true;
    uint64_t used = count_user_tasks(uid);
    return used + SPARE_TASKS <= limit ||
           verdict_skip(error,
                        "its user has %" PRIu64 " of %" PRIu64 " tasks, and a JVM exits if it "
                        "cannot start its attach thread; raise RLIMIT_NPROC",
                        used, limit);
}

static bool cgroups_admit(int proc_fd, GError **error)
{
    g_autofree char *cgroups = proc_read(proc_fd, "cgroup", error);
    g_autofree char *own_cgroups = read_or_empty("/proc/self/cgroup");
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
