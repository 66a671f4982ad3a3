/* Which processes the collector can see from where it runs. */
#pragma once

#include "system/host/finding.h"

typedef enum {
    NAMESPACE_USER,
    NAMESPACE_PID,
    NAMESPACE_CGROUP,
} NamespaceKind;

/* Whether we are in the kernel's first namespace of that kind. Needs /proc. */
bool namespace_is_the_hosts(NamespaceKind kind);

/* /proc must be that of our PID namespace, or samples would lead to other processes' files. */
Finding *namespaces_check_proc(void);

Finding *namespaces_check_pids(void);
