#include "system/host/cgroups.h"

#include "system/container/cgroup_mounts.h"
#include "system/host/fixes.h"
#include "system/host/namespaces.h"
#include "system/host/privileges.h"

#include <sys/stat.h>

static bool is_in_node_namespace(void)
{
    struct stat ours;
    struct stat nodes;
    return namespace_is_the_hosts(NAMESPACE_CGROUP) ||
           (stat("/proc/self/ns/cgroup", &ours) == 0 && stat("/proc/1/ns/cgroup", &nodes) == 0 &&
            ours.st_ino == nodes.st_ino);
}

static bool is_mounted(const char *controller)
{
    g_autoptr(GPtrArray) mounts = cgroup_mounts_read();
    for (guint i = 0; i < mounts->len; i++) {
        if (cgroup_mount_is_of(mounts->pdata[i], controller))
            return true;
    }
    return false;
}

static const char *describe(CgroupLayout layout)
{
    if (layout.manager_hierarchy_id || (layout.has_cpuacct && !is_mounted(NULL)))
        return "v1";
    return layout.has_cpuacct ? "hybrid" : "v2";
}

static Finding *warn_of_private_namespace(void)
{
    Finding *finding = finding_new(
        CHECK_WARNING, "pid 1's cgroup namespace cannot be entered, so other cgroups' paths are "
                       "not whole, and --cgroup and CPU limits may fail: start in that namespace");
    fix_by_sudo(fix_by_privileged_container(finding), "nsenter --target=1 --cgroup");
    return finding_fix(finding, FIX_DOCKER, "--cgroupns=host");
}

static Finding *warn_of_no_mount(void)
{
    Finding *finding = finding_new(CHECK_WARNING, "none is mounted, so --cgroup fails and CPU "
                                                  "limits are missing: mount /sys/fs/cgroup");
    /* A mount in a container with the host's cgroup namespace would reset the host's options. */
    if (namespace_is_the_hosts(NAMESPACE_PID) || !namespace_is_the_hosts(NAMESPACE_CGROUP))
        finding_fix(finding, FIX_SHELL, "sudo mount -t cgroup2 cgroup2 /sys/fs/cgroup");
    return fix_by_mounts(finding, (const char *[]){"/sys/fs/cgroup", NULL}, "/");
}

Finding *cgroups_check(const CgroupTree *tree)
{
    if (!is_in_node_namespace())
        return privileges_obstacle() ? finding_new(CHECK_NOT_TRIED, "%s", privileges_obstacle())
                                     : warn_of_private_namespace();
    g_auto(Placement) first_process = cgroup_tree_place(tree, 1);
    if (first_process.id == 0)
        return warn_of_no_mount();
    return finding_new(CHECK_OK, "%s, seen from %s namespace", describe(cgroup_tree_layout(tree)),
                       namespace_is_the_hosts(NAMESPACE_CGROUP) ? "the host's" : "pid 1's");
}
