/* Each container, unit or other cgroup that has had a process, and whether its name is selected. */
#pragma once

#include "system/container/cgroup_tree.h"
#include "system/container/name_selectors.h"

typedef struct Tenants Tenants;

/* `cgroups` and `selectors` must outlive it. It owns the owners that it returns. */
Tenants *tenants_new(const CgroupTree *cgroups, const NameSelectors *selectors,
                     const char *host_root, GError **error);
void tenants_free(Tenants *tenants);

/* Is told whether a cgroup's name is selected: when that is first known, and when it changes. */
typedef void (*VerdictHandler)(uint64_t cgroup_id, bool is_selected, void *context);
void tenants_set_verdict_handler(Tenants *tenants, VerdictHandler handler, void *context);

/* Around the scan for what runs at the start. Verdicts are final only after its end. */
void tenants_begin_scan(Tenants *tenants);
void tenants_end_scan(Tenants *tenants);

/* NULL if the process is gone. */
const CgroupOwner *tenants_owner_at(Tenants *tenants, const Placement *placement);

/* Always gives the handler a verdict. */
void tenants_add_cgroup(Tenants *tenants, uint64_t id, const char *path);

/* NULL unless the cgroup has been added, and not forgotten. */
const CgroupOwner *tenants_owner_of_cgroup(const Tenants *tenants, uint64_t id);

/* For a cgroup that was added: the id of the outermost container's cgroup around it, or 0. */
uint64_t tenants_container_cgroup(const Tenants *tenants, uint64_t id);

/* Looks again for the names that are missing. */
void tenants_review_names(Tenants *tenants);

/* Whether tenants_review_names() is due: often for a new container, seldom for an old one. */
bool tenants_expect_names(const Tenants *tenants);

typedef struct {
    void (*forget_cgroup)(uint64_t cgroup_id, void *context);
    bool (*release_owner)(const CgroupOwner *owner, void *context); /* false if still in use */
    void *context;
} Forgetting;

/* Forgets the cgroups and owners that are gone, and were last seen before `quiet_since_ns`. */
void tenants_forget_ended(Tenants *tenants, uint64_t quiet_since_ns, const Forgetting *forgetting);

bool tenants_include(const Tenants *tenants, const CgroupOwner *owner);

/* A new array of all their CgroupOwner. */
GPtrArray *tenants_owners(const Tenants *tenants);

/* With the ids that the scan has completed. */
const NameSelectors *tenants_selectors(const Tenants *tenants);
