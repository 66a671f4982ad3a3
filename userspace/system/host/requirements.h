/* What the collector needs of its host. `jprof-bpf doctor` shows the same findings, and more. */
#pragma once

#include "base/error.h"

typedef struct {
    bool assume_fixed_kernel;
    char *btf_path; /* NULL for the kernel's */
} HostOverrides;

/* The error is one line with the cause and the fix. */
bool host_check(const HostOverrides *overrides, GError **error);

/* After host_check() has passed: adds a line for each thing that a recording will lack here. */
void host_add_warnings(GPtrArray *warnings, bool wants_helper);
