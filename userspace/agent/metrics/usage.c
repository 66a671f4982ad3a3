#include "agent/metrics/usage.h"

#include "base/fd.h"
#include "system/process/access.h"

#include <stdlib.h>

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STATE = 3,
    OWN_USER_TIME = 14,
    CHILDREN_SYSTEM_TIME = 17
};

/* Its own, and those of the children that it has reaped. */
static uint64_t ticks_in(const char *stat)
{
    g_auto(GStrv) fields = g_strsplit(strrchr(stat, ')') + 2, " ", 0);
    uint64_t ticks = 0;
    for (int field = OWN_USER_TIME; field <= CHILDREN_SYSTEM_TIME; field++)
        ticks += strtoull(fields[field - STATE], NULL, 10);
    return ticks;
}

/* Only a main thread starts processes. */
static void add_children(int proc_fd, pid_t pid, GArray *pids)
{
    g_autofree char *name = g_strdup_printf("task/%d/children", pid);
    g_autofree char *text = proc_read(proc_fd, name, NULL);
    char *rest = text;
    for (pid_t child; rest && (child = (pid_t)strtol(rest, &rest, 10));)
        g_array_append_val(pids, child);
}

/* Parents come first, so a child that is reaped meanwhile is missed, and never counted twice. */
static Usage read_family(pid_t agent)
{
    Usage usage = {0};
    uint64_t ticks = 0;
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(pid_t));
    g_array_append_val(pids, agent);
    for (guint i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        scoped_fd int proc_fd = proc_open(pid, NULL);
        g_autofree char *stat = proc_read(proc_fd, "stat", NULL);
        g_autofree char *pages = proc_read(proc_fd, "statm", NULL); /* mapped, resident, ... */
        if (!stat || !pages)
            continue;
        ticks += ticks_in(stat);
        usage.resident_bytes += strtoull(strchr(pages, ' '), NULL, 10) * getpagesize();
        usage.processes++;
        add_children(proc_fd, pid, pids);
    }
    usage.cpu_seconds = (double)ticks / (double)sysconf(_SC_CLK_TCK);
    return usage;
}

static uint64_t count_entries(DIR *folder)
{
    uint64_t count = 0;
    rewinddir(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    return count;
}

UsageMeter usage_meter_open(pid_t agent)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", agent);
    return (UsageMeter){.agent = agent, .fds = opendir(path)};
}

Usage usage_meter_read(UsageMeter *meter)
{
    Usage usage = read_family(meter->agent);
    usage.cpu_seconds = meter->cpu_seconds = MAX(meter->cpu_seconds, usage.cpu_seconds);
    usage.open_fds = meter->fds ? count_entries(meter->fds) : 0;
    return usage;
}
