/*
 * From a cgroup's path to its files. A hierarchy goes by one of its v1 controllers, such as "cpu"
 * or "name=systemd", and cgroup v2 by NULL.
 */
#pragma once

#include "system/process/proc_text.h"

#include <stdbool.h>

#define NODE_ROOT "/proc/1/root"

/*
 * A new array of the cgroup mounts (Mount) that can be reached: ours, and then, by way of
 * NODE_ROOT, those that only pid 1 has. Nothing is mounted, as that would reset the options of the
 * host's v2.
 */
GPtrArray *cgroup_mounts_read(void);

bool cgroup_mount_is_of(const Mount *mount, const char *controller);

/* The folder in which the mount shows that cgroup; NULL if it does not. */
char *cgroup_mount_folder(const Mount *mount, const char *controller, const char *path);

/* A new array of the folders of that cgroup and then its ancestors, as far as each mount shows. */
GPtrArray *cgroup_lineage(const GPtrArray *mounts, const char *controller, const char *path);

/* Returns what follows `ancestor` in `path`, "" or "/...", or NULL if the path is not in it. */
const char *cgroup_path_below(const char *path, const char *ancestor);

/* From the text of /proc/PID/cgroup. They return NULL and -1 if there is no such hierarchy. */
char *cgroup_path_in(const char *cgroups, const char *controller);
int cgroup_hierarchy_id_in(const char *cgroups, const char *controller);

/* `otherwise` if the file is missing, or says "max". */
uint64_t cgroup_read_number(const char *folder, const char *name, uint64_t otherwise);
