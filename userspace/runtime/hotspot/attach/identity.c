#include "runtime/hotspot/attach/identity.h"

#include "base/capabilities.h"
#include "runtime/hotspot/attach/gate.h"
#include "system/process/access.h"
#include "system/process/proc_text.h"

#include <grp.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static unsigned to_id(const char *word)
{
    return g_ascii_strtoull(word, NULL, 10);
}

static bool overrides_permissions(int proc_fd, const char *status)
{
    g_auto(GStrv) mask = text_field(status, "CapEff:");
    struct stat its;
    struct stat ours;
    bool has_own_namespace = fstatat(proc_fd, "ns/user", &its, 0) == 0 &&
                             stat("/proc/self/ns/user", &ours) == 0 && its.st_ino != ours.st_ino;
    return !has_own_namespace && mask[0] &&
           g_ascii_strtoull(mask[0], NULL, 16) & CAP_TO_MASK(CAP_DAC_OVERRIDE);
}

bool identity_read(int proc_fd, Identity *identity, GError **error)
{
    g_autofree char *status = proc_read(proc_fd, "status", error);
    if (!status)
        return false;
    g_auto(GStrv) pids = text_field(status, "NSpid:");
    g_auto(GStrv) uids = text_field(status, "Uid:");
    g_auto(GStrv) gids = text_field(status, "Gid:");
    g_auto(GStrv) groups = text_field(status, "Groups:");
    if (!pids[0] || g_strv_length(uids) < 2 || g_strv_length(gids) < 2)
        return fail(error, "its status in /proc lacks NSpid, Uid or Gid");

    *identity = (Identity){
        .inner_pid = (pid_t)to_id(pids[g_strv_length(pids) - 1]),
        .uid = to_id(uids[1]),
        .gid = to_id(gids[1]),
        .group_count = MIN(g_strv_length(groups), G_N_ELEMENTS(identity->groups)),
        .overrides_permissions = overrides_permissions(proc_fd, status),
    };
    for (size_t i = 0; i < identity->group_count; i++)
        identity->groups[i] = to_id(groups[i]);
    return true;
}

/* Each line has a range's first id inside, its first id as we see it, and its length. */
static bool maps_id(int proc_fd, const char *name, uint64_t id)
{
    g_autofree char *text = proc_read(proc_fd, name, NULL);
    if (!text) /* the kernel has no user namespaces */
        return true;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *at = *line;
        g_ascii_strtoull(at, &at, 10);
        uint64_t first = g_ascii_strtoull(at, &at, 10);
        if (id >= first && id - first < g_ascii_strtoull(at, NULL, 10))
            return true;
    }
    return false;
}

bool identity_is_mapped(int proc_fd, const Identity *identity, GError **error)
{
    return (maps_id(proc_fd, "uid_map", identity->uid) &&
            maps_id(proc_fd, "gid_map", identity->gid)) ||
           verdict_skip(error, "its user namespace does not map its user or group; map both");
}

/* A container's root often has no capability, and cannot then write where we could. */
bool identity_assume(const Identity *identity, GError **error)
{
    if (!identity_drop(error))
        return false;
    if (setgroups(identity->group_count, identity->groups) < 0 || setegid(identity->gid) < 0 ||
        seteuid(identity->uid) < 0 ||
        !capabilities_use(identity->overrides_permissions ? CAP_TO_MASK(CAP_DAC_OVERRIDE) : 0))
        return fail_errno(error, "cannot act as user %u, which takes CAP_SETUID and CAP_SETGID",
                          identity->uid);
    return true;
}

/* A user other than root who has acted as root would lose all capabilities on the way back. */
bool identity_drop(GError **error)
{
    return (prctl(PR_SET_KEEPCAPS, 1) == 0 && seteuid(getuid()) == 0 &&
            capabilities_use(UINT64_MAX)) ||
           fail_errno(error, "cannot regain privileges");
}
