#include "system/host/namespaces.h"

#include "system/host/fixes.h"
#include "system/process/proc_text.h"

#include <sys/stat.h>
#include <unistd.h>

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
    g_autofree char *path = g_build_filename("/proc", process, "status", NULL);
    g_autofree char *status = NULL;
    g_file_get_contents(path, &status, NULL, NULL);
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
