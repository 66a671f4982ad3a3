#include "system/container/cpu_quota.h"

#include "system/container/cgroup_mounts.h"

#include <string.h>

#define NO_COUNTER UINT64_MAX
#define MICROSECOND_NS 1000

static bool is_cgroup(const char *folder)
{
    g_autofree char *members = g_build_filename(folder, "cgroup.procs", NULL);
    return g_file_test(members, G_FILE_TEST_EXISTS);
}

/* "QUOTA PERIOD". No limit is "max" in v2, and -1 in v1. */
static char *read_bandwidth(const char *folder)
{
    g_autofree char *both = text_read(folder, "cpu.max");
    if (*both)
        return g_steal_pointer(&both);
    g_autofree char *quota = text_read(folder, "cpu.cfs_quota_us");
    g_autofree char *period = text_read(folder, "cpu.cfs_period_us");
    return g_strconcat(quota, period, NULL);
}

/* 0 if there is none. */
static double read_limit(const char *folder)
{
    g_autofree char *bandwidth = read_bandwidth(folder);
    char *rest = NULL;
    double quota = g_ascii_strtod(bandwidth, &rest);
    double period = g_ascii_strtod(rest, NULL);
    return quota > 0 && period > 0 ? quota / period : 0;
}

static uint64_t read_counter(const char *folder)
{
    g_autofree char *stat = text_read(folder, "cpu.stat");
    uint64_t microseconds = text_number(stat, "throttled_usec", NO_COUNTER);
    return microseconds == NO_COUNTER ? text_number(stat, "throttled_time", NO_COUNTER)
                                      : microseconds * MICROSECOND_NS;
}

/* Under systemd, crun runs a container in this child of its scope, and limits both alike. */
static char *innermost_folder(const char *folder)
{
    g_autofree char *child = g_build_filename(folder, "container", NULL);
    return is_cgroup(child) ? g_steal_pointer(&child) : g_strdup(folder);
}

/* Of equal limits, the innermost is reached first. */
static char *find_tightest(const char *own_folder, double *limit)
{
    g_autofree char *folder = innermost_folder(own_folder);
    char *tightest = g_strdup(folder);
    for (*limit = 0; is_cgroup(folder); *strrchr(folder, '/') = '\0') {
        double here = read_limit(folder);
        if (here > 0 && (*limit == 0 || here < *limit)) {
            *limit = here;
            g_free(tightest);
            tightest = g_strdup(folder);
        }
    }
    return tightest;
}

void cpu_quota_find(CpuQuota *quota, const char *folder)
{
    double limit = 0;
    g_autofree char *tightest = folder ? find_tightest(folder, &limit) : NULL;
    quota->current_limit = limit;
    if (limit > 0)
        quota->limit_cores = limit;
    cpu_quota_count(quota);
    if (!tightest || g_strcmp0(tightest, quota->folder) == 0)
        return;
    g_free(quota->folder);
    quota->folder = g_steal_pointer(&tightest);
    quota->counter_ns = read_counter(quota->folder);
}

void cpu_quota_count(CpuQuota *quota)
{
    uint64_t now =
        quota->folder && quota->limit_cores > 0 ? read_counter(quota->folder) : NO_COUNTER;
    if (now == NO_COUNTER)
        return;
    /* A restart makes the cgroup anew, and a counter appears only with its controller. */
    quota->throttled_ns += now >= quota->counter_ns ? now - quota->counter_ns : now;
    quota->counter_ns = now;
}

void cpu_quota_restart(CpuQuota *quota)
{
    quota->limit_cores = quota->current_limit;
    quota->throttled_ns = 0;
}

void cpu_quota_clear(CpuQuota *quota)
{
    g_free(quota->folder);
}
