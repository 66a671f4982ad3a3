/* Who a JVM is, and how a child acts in its name. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

typedef struct {
    pid_t inner_pid; /* as the JVM sees it; names its files in /tmp */
    uid_t uid;       /* effective, as we see it */
    gid_t gid;
    gid_t groups[32]; /* the first ones */
    size_t group_count;
    bool overrides_permissions; /* has CAP_DAC_OVERRIDE in our user namespace */
} Identity;

bool identity_read(int proc_fd, Identity *identity, GError **error);

/* A JVM whose user namespace does not map its ids may be unable to make its attach socket. */
bool identity_is_mapped(int proc_fd, const Identity *identity, GError **error);

/*
 * Takes on the effective user and groups, and no capability that the JVM lacks. The real user
 * stays, so the JVM's user can neither signal nor trace this process.
 */
bool identity_assume(const Identity *identity, GError **error);

/* Regains the privileges that /proc/PID asks for. */
bool identity_drop(GError **error);
