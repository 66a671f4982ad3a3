/* Finds the perf map that a process is writing. A file of that name may be a dead process's. */
#pragma once

#include "system/process/guard.h"

/* A descriptor to read it by, or -1. */
int open_written_perf_map(Guard *guard, pid_t pid);

/*
 * A fork inherits code whose lines are in an ancestor's map. Returns the farthest ancestor that has
 * the same physical page at this address, or 0. Addresses alone prove nothing: after a fork, both
 * processes tend to put their new code at the same ones.
 */
pid_t find_ancestor_with_page(Guard *guard, pid_t pid, uint64_t address);
