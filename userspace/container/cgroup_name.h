/* What a cgroup's path says about the container or service in it. Runtimes' spellings are here. */
#pragma once

#include <glib.h>

typedef struct {
    char *cgroup;       /* the container's or unit's own cgroup, of which the path may be a child */
    char *name;         /* for its profile */
    char *container_id; /* 64 hex digits, or NULL */
    char *pod_uid;      /* or NULL */
} CgroupOwner;

/* The innermost container in the path, else the innermost systemd unit, else the cgroup itself. */
CgroupOwner *cgroup_owner_new(const char *path);
void cgroup_owner_free(CgroupOwner *owner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CgroupOwner, cgroup_owner_free)
