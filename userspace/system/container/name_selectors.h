/* --container, --pod, --namespace and --exclude. */
#pragma once

#include "system/container/container.h"

/* Each list is as it was typed, or NULL. */
typedef struct {
    char **containers;
    char **pods;
    char **namespaces;
    char **excludes;
} NameSelectors;

/*
 * A copy of `containers`, with whole ids in place of each value that starts the id of some of
 * `owners` (CgroupOwner) and is the name of none. Without this, fewer than 12 digits match no id.
 */
GStrv name_selectors_complete_ids(char *const *containers, GPtrArray *owners);

/* Whether it matches one value of each of the first three lists that is given. */
bool name_selectors_include(const NameSelectors *selectors, const CgroupOwner *owner);

bool name_selectors_exclude(const NameSelectors *selectors, const CgroupOwner *owner);

/*
 * Adds a line to `messages` for each value, --exclude's aside, that matches none of `owners`
 * (CgroupOwner), with the nearest names. If each matches some but no owner is left, says why.
 * The lines hold names from the node as they are, and say nothing of what happens next.
 */
void name_selectors_explain_misses(const NameSelectors *selectors, const GPtrArray *owners,
                                   GPtrArray *messages);
