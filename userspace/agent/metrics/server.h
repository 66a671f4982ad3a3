/* /metrics and /healthz, served by a process of their own that has no privileges. */
#pragma once

#include "base/service.h"

/* Whether the process that listens will be able to load libmicrohttpd. */
bool metrics_check_library(GError **error);

/* The port is taken before this returns. */
Service *metrics_start(const char *address, int counters_fd, GError **error);

int metrics_child_main(void);
