/* Finds the perf map that a process is writing. A file of that name may be a dead process's. */
#pragma once

#include "system/process/guard.h"

/* A descriptor to read it by, or -1. */
int open_written_perf_map(Guard *guard, pid_t pid);
