/* Gives each sample its profile: one per container, else per systemd unit, else per cgroup. */
#pragma once

#include "container/cgroup_tree.h"
#include "profile/recording.h"

#include <sys/types.h>

typedef struct Groups Groups;

Groups *groups_new(Recording *recording, const CgroupTree *tree);
void groups_free(Groups *groups);

/* `pid` is a process that was in that cgroup. */
Profile *groups_by_cgroup_id(Groups *groups, uint64_t cgroup_id, pid_t pid);

/* By the cgroup that the process is in now. */
Profile *groups_by_process(Groups *groups, pid_t pid);
