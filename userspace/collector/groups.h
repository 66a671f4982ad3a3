/* Gives each sample its profile: one per container, else per systemd unit, else per cgroup. */
#pragma once

#include "profile/recording.h"

typedef struct Groups Groups;

Groups *groups_new(Recording *recording);
void groups_free(Groups *groups);

Profile *groups_by_path(Groups *groups, const char *cgroup_path);

void groups_add_cgroup(Groups *groups, uint64_t id, const char *path);

/* The cgroup must have been added. */
Profile *groups_by_cgroup_id(const Groups *groups, uint64_t id);
