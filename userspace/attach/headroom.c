#include "attach/headroom.h"

#include "attach/cgroup_limits.h"
#include "base/fd.h"
#include "process/access.h"
#include "process/proc_text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <string.h>

/* The listening socket, a connection, the library and the map, and as many again for the JVM. */
#define SPARE_DESCRIPTORS 8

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

static uint64_t count_host_tasks(void)
{
    g_autofree char *load = read_or_empty("/proc/loadavg"); /* 0.1 0.2 0.3 RUNNING/ALL 4242 */
    const char *slash = strchr(load, '/');
    return slash ? g_ascii_strtoull(slash + 1, NULL, 10) : UINT32_MAX;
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

/* From a container's cgroup namespace, other cgroups read as /../../x. From pid 1's they do not. */
static void enter_widest_cgroup_namespace(void)
{
    scoped_fd int namespace_fd = open("/proc/1/ns/cgroup", O_RDONLY | O_CLOEXEC);
    if (namespace_fd >= 0)
        setns(namespace_fd, CLONE_NEWCGROUP);
}

static bool cgroups_admit(int proc_fd, GError **error)
{
    enter_widest_cgroup_namespace();
    g_autofree char *cgroups = proc_read(proc_fd, "cgroup", error);
    g_autofree char *own_cgroups = read_or_empty("/proc/self/cgroup");
    g_autofree char *own_mountinfo = read_or_empty("/proc/self/mountinfo");
    return cgroups && cgroups_have_headroom(cgroups, own_cgroups, own_mountinfo, error);
}

bool process_has_headroom(int proc_fd, GError **error)
{
    g_autofree char *status = proc_read(proc_fd, "status", error);
    g_autofree char *limits = status ? proc_read(proc_fd, "limits", error) : NULL;
    return limits && is_running(status, error) &&
           has_spare_descriptors(proc_fd, status, limits, error) &&
           user_has_spare_tasks(status, limits, error) && cgroups_admit(proc_fd, error);
}
