/* What the collector needs of its host. Each error is one line with the cause and the fix. */
#pragma once

#include "base/error.h"

typedef struct {
    bool assume_fixed_kernel;
} HostOverrides;

bool host_check(const HostOverrides *overrides, GError **error);

/* Judges a kernel by its `uname -r` and `uname -v`. */
bool host_check_kernel(const char *release, const char *version, const HostOverrides *overrides,
                       GError **error);
