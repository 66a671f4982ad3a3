/* The node's cgroups, by which processes are grouped and selected. Paths start with "/". */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct {
    GPtrArray *mounts;
    /* Which hierarchies count: see bpf/records.h. Both are zero for cgroup v2. */
    bool has_cpuacct;
    int manager_hierarchy_id;
    GPtrArray *selected_paths;
    GArray *selected_ids; /* of the cgroups (uint64_t) that were last seen at those */
} CgroupTree;

/*
 * Moves the caller into the cgroup namespace of pid 1, from where the node's paths are whole.
 * `selected` are cgroups as users give them, or NULL; each must exist.
 */
CgroupTree *cgroup_tree_new(char *const *selected, GError **error);
void cgroup_tree_free(CgroupTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CgroupTree, cgroup_tree_free)

typedef struct {
    char *path;       /* of the cgroup that its samples count for; NULL if the process is gone */
    uint64_t id;      /* 0 if no mount shows it */
    bool is_selected; /* true if no cgroup was selected */
} Placement;

Placement cgroup_tree_place(const CgroupTree *tree, pid_t pid);

static inline void placement_clear(Placement *placement)
{
    g_free(placement->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Placement, placement_clear)

/* In either hierarchy. */
bool cgroup_tree_has(const CgroupTree *tree, const char *path);

/* Of the cgroup that has this path now, in the same hierarchy as `other_id`. 0 if there is none. */
uint64_t cgroup_tree_id_at(const CgroupTree *tree, uint64_t other_id, const char *path);

/* The folder with the CPU controller's files for that cgroup, or NULL. */
char *cgroup_tree_cpu_folder(const CgroupTree *tree, const char *path);
