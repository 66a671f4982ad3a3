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
 * A copy of `typed`, with whole ids in place of each value that starts the id of some of
 * `containers` (Container) and is the name of none. Without this, fewer than 12 digits match no id.
 */
GStrv name_selectors_complete_ids(char *const *typed, GPtrArray *containers);

/* Whether it matches one value of each of the first three lists that is given. */
bool name_selectors_include(const NameSelectors *selectors, const Container *container);

bool name_selectors_exclude(const NameSelectors *selectors, const Container *container);

/*
 * Adds a line to `messages` for each value, --exclude's aside, that matches none of `containers`
 * (Container), with the nearest names. If each matches some but no container is left, says why.
 * The lines hold names from the node as they are, and say nothing of what happens next.
 */
void name_selectors_explain_misses(const NameSelectors *selectors, const GPtrArray *containers,
                                   GPtrArray *messages);
