/* Whether the node's cgroups can be seen whole. */
#pragma once

#include "container/cgroup_tree.h"
#include "host/finding.h"

Finding *cgroups_check(const CgroupTree *tree);
