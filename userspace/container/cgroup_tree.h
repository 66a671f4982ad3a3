/* The cgroup hierarchy by which processes are grouped and selected. Paths start with "/". */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct CgroupTree CgroupTree;

/*
 * Takes cgroup v2, or on a v1 or hybrid host the cpuacct hierarchy, in which every runtime puts
 * its containers. `selected` are cgroups as users give them; each must exist, and a hybrid host's
 * v2 tree is taken if they are only there.
 */
CgroupTree *cgroup_tree_new(char *const *selected, GError **error);
void cgroup_tree_free(CgroupTree *tree);

bool cgroup_tree_is_v1(const CgroupTree *tree);

/* The ids (uint64_t) of the selected cgroups. */
const GArray *cgroup_tree_selected_ids(const CgroupTree *tree);

/* True if no cgroup was selected, or `path` is at or below one that was. */
bool cgroup_tree_selects(const CgroupTree *tree, const char *path);

/* NULL if the process is gone. */
char *cgroup_tree_path_of_process(const CgroupTree *tree, int proc_fd);
