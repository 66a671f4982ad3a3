/*
 * A container: what has a profile and a share of the collector to itself. A systemd unit or a bare
 * cgroup counts as one too. The runtimes' spellings of a cgroup's path are in container.c.
 */
#pragma once

#include "base/container_id.h"
#include "system/container/cpu_quota.h"
#include "system/container/share.h"
#include "system/process/guard.h"

typedef struct Container {
    char *cgroup;  /* its own, of which a process's may be a child */
    char *name;    /* for its profile; the other strings may be NULL */
    char *id;      /* 64 hex digits */
    char *pod_uid; /* as Kubernetes spells it */

    /* These come from the node's files (node_names.h), but for an LXC container's name. */
    char *own_name; /* as its runtime, or its pod, calls it */
    char *image;
    char *pod;
    char *namespace;
    bool is_sandbox; /* a pod's pause container, whose `own_name` is "POD" */

    /* These are set in one that runs, by containers.h. */
    const char *refusal; /* why its name is not selected, or NULL */
    Share *share;
    Stalls *stalls;
    GHashTable *cgroup_ids;  /* a set */
    struct Container *outer; /* the outermost one around it, or NULL */
    unsigned nested;         /* how many have it as that */
    uint64_t found_ns, seen_ns;
    bool is_new; /* it was not there at the scan */
    bool has_final_name;

    /* These are the collector's: see capture/profiles.h. */
    struct Profile **profiles; /* one for each event that is sampled, and then NULL; or NULL */
    unsigned processes;        /* that the collector keeps, and which refer to it */
    TokenBucket sweep_time;    /* for walking its threads that wait for long */
    CpuQuota quota;
    unsigned quota_updates;
    uint64_t samples_at_update;
    bool was_overweight;
    bool has_warned_of_share, has_warned_of_stall, has_warned_of_weight;
} Container;

/*
 * The innermost container in the path, else the innermost systemd unit, else the cgroup itself.
 * `node_cgroup` is the cgroup of the container in which the node itself runs, or NULL: units in
 * that one go by their own names.
 */
Container *container_new(const char *path, const char *node_cgroup);
void container_free(Container *container);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Container, container_free)

/* Makes `name` anew from the other fields, if it container_is_real(). */
void container_update_name(Container *container);

/* False for a unit or a bare cgroup. */
static inline bool container_is_real(const Container *container)
{
    return container->id || container->own_name;
}

static inline bool container_lacks_pod_name(const Container *container)
{
    return container->pod_uid && !container->pod;
}
