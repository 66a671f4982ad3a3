/* Each container that has had a process, and whether its name is selected. */
#pragma once

#include "system/container/cgroup_tree.h"
#include "system/container/name_selectors.h"
#include "system/container/node_names.h"

typedef struct {
    /* The sampler sets these three, before the scan. */
    const RingBacklog *backlog;
    /* Is told of a cgroup's container: at first, and whenever its `refusal` comes or goes. */
    void (*on_verdict)(uint64_t cgroup_id, const Container *container, void *context);
    void *context;

    const CgroupTree *cgroups;
    NameSelectors selectors; /* after the scan, with `completed_ids` as its containers */
    GStrv completed_ids;
    NodeNames *names;
    char *node_cgroup;
    GHashTable *by_path; /* of their own cgroups; it owns them */
    GHashTable *by_cgroup_id;
    GHashTable *unnamed; /* a set of those whose names may yet appear */
    uint64_t next_lazy_search_ns;
    bool has_scanned;
} Containers;

/* `cgroups` and the lists of `selectors` must outlive it. */
Containers *containers_new(const CgroupTree *cgroups, const NameSelectors *selectors,
                           const char *host_root, GError **error);
void containers_free(Containers *containers);

/* Call it after the scan for what runs at the start. Verdicts are final only then. */
void containers_end_scan(Containers *containers);

/* Finds or adds the container of a cgroup. `id` is 0 if it is not known. */
Container *containers_at(Containers *containers, uint64_t id, const char *path);

/* NULL unless the cgroup has been added, and not forgotten. */
Container *containers_by_cgroup(const Containers *containers, uint64_t id);

/* For a container and one of its cgroups: the id of the outermost real container's own, or 0. */
uint64_t containers_outermost_cgroup(const Containers *containers, const Container *container,
                                     uint64_t id);

/* Looks again for the names that are missing. */
void containers_review_names(Containers *containers);

/* Whether containers_review_names() is due: often for a new container, seldom for an old one. */
bool containers_expect_names(const Containers *containers);

typedef struct {
    void (*forget_cgroup)(uint64_t cgroup_id, void *context);
    bool (*release)(Container *container, void *context); /* false if it is still in use */
    void *context;
} Forgetting;

/* Forgets the cgroups and containers that are gone, and were last seen before `quiet_since_ns`. */
void containers_forget_ended(Containers *containers, uint64_t quiet_since_ns,
                             const Forgetting *forgetting);

/* A new array of them all. */
GPtrArray *containers_list(const Containers *containers);
