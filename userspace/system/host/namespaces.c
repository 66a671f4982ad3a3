#include "system/host/checks.h"

#include "system/container/cgroup_mounts.h"
#include "system/container/cgroup_tree.h"

#include <sys/stat.h>

/* The kernel gives its first namespaces fixed inode numbers. */
static const struct {
    const char *link;
    ino_t first_inode;
} KINDS[] = {
    [NAMESPACE_USER] = {"/proc/self/ns/user", 0xeffffffd},
    [NAMESPACE_PID] = {"/proc/self/ns/pid", 0xeffffffc},
    [NAMESPACE_CGROUP] = {"/proc/self/ns/cgroup", 0xeffffffb},
};

/* A kernel that is built without a kind of namespace has no link for it. */
bool namespace_is_the_hosts(NamespaceKind kind)
{
    struct stat status;
    return stat(KINDS[kind].link, &status) < 0 || status.st_ino == KINDS[kind].first_inode;
}

/* A process has a pid in /proc's namespace, and in each below that down to its own. */
static guint count_pids(const char *process)
{
    g_autofree char *path = g_build_filename("/proc", process, NULL);
    g_autofree char *status = text_read(path, "status");
    g_auto(GStrv) pids = text_field(status, "NSpid:");
    return g_strv_length(pids);
}

Finding *namespaces_check_proc(void)
{
    if (count_pids("self") == 1)
        return finding_new(CHECK_OK, "/proc is that of this PID namespace");
    Finding *finding = finding_new(
        CHECK_FAILED,
        "/proc is not that of this PID namespace: mount it, as unshare --mount-proc does");
    return fix_by_sudo(finding, "unshare --mount-proc");
}

static bool has_namespaces_below(void)
{
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    for (const char *name; proc && (name = g_dir_read_name(proc));) {
        if (g_ascii_isdigit(*name) && count_pids(name) > 1)
            return true;
    }
    return false;
}

Finding *namespaces_check_pids(void)
{
    if (namespace_is_the_hosts(NAMESPACE_PID))
        return finding_new(CHECK_OK, "the host's");
    /* In a node that is itself a container, hostPID would not help, so it is not advised. */
    if (has_namespaces_below())
        return finding_new(CHECK_WARNING,
                           "that of a node which is itself a container, as with kind: the node "
                           "and its containers are seen, but not the rest of the machine; for "
                           "that, run jprof-bpf outside the node");
    Finding *finding = finding_new(
        CHECK_WARNING, "a private one, so no other container is seen: share the host's");
    finding_fix(finding, FIX_DOCKER, "--pid=host");
    return finding_fix(finding, FIX_POD_SPEC, "hostPID: true");
}

static bool is_in_node_namespace(void)
{
    struct stat ours;
    struct stat nodes;
    return namespace_is_the_hosts(NAMESPACE_CGROUP) ||
           (stat("/proc/self/ns/cgroup", &ours) == 0 && stat("/proc/1/ns/cgroup", &nodes) == 0 &&
            ours.st_ino == nodes.st_ino);
}

static const char *describe(const CgroupTree *tree)
{
    bool has_v2 = false;
    for (guint i = 0; i < tree->mounts->len; i++)
        has_v2 |= cgroup_mount_is_of(tree->mounts->pdata[i], NULL);
    if (tree->manager_hierarchy_id || (tree->has_cpuacct && !has_v2))
        return "v1";
    return tree->has_cpuacct ? "hybrid" : "v2";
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

Finding *namespaces_check_cgroups(void)
{
    g_autoptr(CgroupTree) tree = cgroup_tree_new(NULL, NULL);
    if (!is_in_node_namespace())
        return privileges_obstacle() ? finding_new(CHECK_NOT_TRIED, "%s", privileges_obstacle())
                                     : warn_of_private_namespace();
    g_auto(Placement) first_process = cgroup_tree_place(tree, 1);
    if (first_process.id == 0)
        return warn_of_no_mount();
    return finding_new(CHECK_OK, "%s, seen from %s namespace", describe(tree),
                       namespace_is_the_hosts(NAMESPACE_CGROUP) ? "the host's" : "pid 1's");
}
