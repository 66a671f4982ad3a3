#include "attach/identity.h"

#include "process/access.h"
#include "process/proc_text.h"

#include <grp.h>
#include <unistd.h>

static unsigned to_id(const char *word)
{
    return g_ascii_strtoull(word, NULL, 10);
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
    };
    for (size_t i = 0; i < identity->group_count; i++)
        identity->groups[i] = to_id(groups[i]);
    return true;
}

bool identity_assume(const Identity *identity, GError **error)
{
    if (!identity_drop(error))
        return false;
    if (setgroups(identity->group_count, identity->groups) < 0 || setegid(identity->gid) < 0 ||
        seteuid(identity->uid) < 0)
        return fail_errno(error, "cannot act as user %u, which takes CAP_SETUID and CAP_SETGID",
                          identity->uid);
    return true;
}

bool identity_drop(GError **error)
{
    return seteuid(getuid()) == 0 || fail_errno(error, "cannot regain privileges");
}
