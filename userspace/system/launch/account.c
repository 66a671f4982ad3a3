#include "system/launch/account.h"

#include <grp.h>

const struct passwd *account_by_name(const char *name)
{
    return getpwnam(name);
}

const struct passwd *account_by_id(uid_t uid)
{
    return getpwuid(uid);
}

bool account_take_groups(const char *name, gid_t gid)
{
    return initgroups(name, gid) == 0;
}
