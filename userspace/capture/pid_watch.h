/* Watches the processes that were selected by pid, in the default main context. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

typedef struct PidWatch PidWatch;
typedef void (*PidGone)(pid_t pid, void *context);

/* `pids` holds pid_t. */
PidWatch *pid_watch_new(const GArray *pids, PidGone gone, void *context, GError **error);
void pid_watch_free(PidWatch *watch);

/* False if there never were any. */
bool pid_watch_all_gone(const PidWatch *watch);
