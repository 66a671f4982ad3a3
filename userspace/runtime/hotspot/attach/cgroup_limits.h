/* The gate's rules about a JVM's cgroups, v1 and v2: tasks, memory and the freezer. */
#pragma once

#include "runtime/hotspot/attach/verdict.h"

/* The listener is one thread; the rest is for those that the JVM may start meanwhile. */
#define SPARE_TASKS 10

/*
 * `cgroups` is the text of the JVM's /proc/PID/cgroup, and `own_cgroups` and `mounts` are
 * ours, all read in one cgroup namespace. Checks every ancestor that a mount shows.
 */
bool cgroups_have_headroom(const char *cgroups, const char *own_cgroups, const GPtrArray *mounts,
                           GError **error);
