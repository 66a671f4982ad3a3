/* Users and their groups, from the host's files or from a directory such as LDAP. */
#pragma once

#include <pwd.h>
#include <stdbool.h>

/* NULL if there is none. A result lasts until the next call. */
const struct passwd *account_by_name(const char *name);
const struct passwd *account_by_id(uid_t uid);

/* Gives this process `gid` and the groups of which that user is a member. Sets errno on failure. */
bool account_take_groups(const char *name, gid_t gid);
