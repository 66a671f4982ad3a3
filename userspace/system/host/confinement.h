/* What can hold back even root: a user namespace, a seccomp filter, lockdown, a security module. */
#pragma once

#include "system/host/finding.h"

Finding *confinement_check_user_namespace(void);

/* Not tried without CAP_SYS_ADMIN, with which the runtimes' default filters allow more. */
Finding *confinement_check_seccomp(void);

/* Whether our seccomp filter would kill this process for a call that a recording makes. */
bool confinement_is_deadly(void);

/* Not tried if securityfs is not mounted and no perf event can be opened. */
Finding *confinement_check_lockdown(void);

/* Reads the memory of a child of its own, and opens pid 1's root folder. */
Finding *confinement_check_other_processes(void);
