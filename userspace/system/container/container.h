/* What a cgroup's path says about the container or service in it. Runtimes' spellings are here. */
#pragma once

#include "base/container_id.h"

#include <glib.h>
#include <stdbool.h>

/* All but `cgroup` and `name` may be NULL. */
typedef struct {
    char *cgroup;       /* the container's or unit's own cgroup, of which the path may be a child */
    char *name;         /* for its profile */
    char *container_id; /* 64 hex digits */
    char *pod_uid;      /* as Kubernetes spells it */

    /* These come from the node's files (node_names.h), but for an LXC container's name. */
    char *container;
    char *image;
    char *pod;
    char *namespace;
    bool is_sandbox; /* a pod's pause container, whose `container` is "POD" */
} CgroupOwner;

/*
 * The innermost container in the path, else the innermost systemd unit, else the cgroup itself.
 * `node_cgroup` is the cgroup of the container in which the node itself runs, or NULL: units in
 * that one go by their own names.
 */
CgroupOwner *cgroup_owner_new(const char *path, const char *node_cgroup);
void cgroup_owner_free(CgroupOwner *owner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CgroupOwner, cgroup_owner_free)

/* Makes a container's `name` anew from its other fields. */
void cgroup_owner_update_name(CgroupOwner *owner);

static inline bool cgroup_owner_is_container(const CgroupOwner *owner)
{
    return owner->container_id || owner->container;
}

static inline bool cgroup_owner_lacks_pod_name(const CgroupOwner *owner)
{
    return owner->pod_uid && !owner->pod;
}
