/* A copy of this program that runs beside it without privileges, and is restarted if it ends. */
#pragma once

#include "base/child.h"

typedef struct Service Service;

/*
 * `arguments` and `fds` are as in ChildRequest, and are copied. It shares our stderr, dies with us,
 * and has `grace_ms` between SIGTERM and SIGKILL. Call this from the main thread.
 */
Service *service_start(const char *const *arguments, const int *fds, size_t fd_count,
                       unsigned grace_ms, GError **error);

/* Returns once it has ended. */
void service_stop(Service *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Service, service_stop)

/* In the service, after any change of user and before any input: no capabilities, for good. */
bool service_drop_privileges(pid_t parent, GError **error);
