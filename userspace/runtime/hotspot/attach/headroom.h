/* The gate's rules about the running process: can it take a signal, a thread and a few files? */
#pragma once

#include "runtime/hotspot/attach/gate.h"

bool process_has_headroom(int proc_fd, GError **error);

/*
 * The part of that about its cgroups, v1 and v2: tasks, memory and the freezer.
 * `cgroups` is the text of the JVM's /proc/PID/cgroup, and `own_cgroups` and `mounts` are
 * ours, all read in one cgroup namespace. Checks every ancestor that a mount shows.
 */
bool cgroups_have_headroom(const char *cgroups, const char *own_cgroups, const GPtrArray *mounts,
                           GError **error);
