/* Whether the node's cgroups can be seen whole. */
#pragma once

#include "system/container/cgroup_tree.h"
#include "system/host/finding.h"

Finding *cgroups_check(const CgroupTree *tree);
