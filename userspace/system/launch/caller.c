#include "system/launch/caller.h"

#include "base/capabilities.h"
#include "base/sudo.h"
#include "system/launch/account.h"

#include <grp.h>
#include <unistd.h>

/* Several accounts may share a uid. */
static const struct passwd *find_account(uid_t uid)
{
    const struct passwd *account = account_by_name(g_getenv("SUDO_USER") ?: "");
    return account && account->pw_uid == uid ? account : account_by_id(uid);
}

static void set_environment(const char *name, const char *home)
{
    g_setenv("HOME", home, true);
    g_setenv("USER", name, true);
    g_setenv("LOGNAME", name, true);
    /* Scripts that see the SUDO_ variables assume that they run as root. */
    g_auto(GStrv) names = g_listenv();
    for (char **variable = names; *variable; variable++) {
        if (g_str_has_prefix(*variable, "SUDO_") || g_str_equal(*variable, "MAIL"))
            g_unsetenv(*variable);
    }
}

/* A container's user often has no account. */
static bool take_account(uid_t uid, gid_t gid)
{
    const struct passwd *account = find_account(uid);
    g_autofree char *name = account ? g_strdup(account->pw_name) : g_strdup_printf("%u", uid);
    set_environment(name, account ? account->pw_dir : "/");
    return account ? account_take_groups(name, gid) : setgroups(0, NULL) == 0;
}

bool caller_become(GError **error)
{
    bool has_sudo = getuid() == 0 && g_getenv("SUDO_UID");
    uid_t uid = has_sudo ? sudo_id("SUDO_UID") : getuid();
    gid_t gid = has_sudo ? sudo_id("SUDO_GID") : getgid();
    if (uid == 0)
        return true;
    if (uid == SUDO_NO_ID || gid == SUDO_NO_ID)
        return fail(error, "SUDO_UID and SUDO_GID do not name a user to run the command as: "
                           "set both to numbers, or unset SUDO_UID to run it as root");
    if ((has_sudo && !take_account(uid, gid)) || setresgid(gid, gid, gid) < 0 ||
        setresuid(uid, uid, uid) < 0 || !capabilities_drop())
        return fail_errno(error, "cannot become user %u to run the command", uid);
    return true;
}
