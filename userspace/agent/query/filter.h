/* Which of the containers and processes in a range of windows the targets select. */
#pragma once

#include "profile/merge.h"
#include "system/container/selection.h"

typedef struct {
    const Targets *targets;
    Merge *merge;
    GPtrArray *cgroups;      /* those of the targets, as /proc/PID/cgroup spells them */
    GPtrArray *candidates;   /* by a container's index */
    GHashTable *unseen_pids; /* a set, of those among the targets */
    unsigned selected_count; /* of the selected containers that have samples */
} Filter;

/* Both must outlive it, and all that the merge gets must pass it. It reads nothing of this host. */
void filter_init(Filter *filter, const Targets *targets, Merge *merge);
void filter_clear(Filter *filter);

/*
 * A new array of the window's profiles that are selected, or may be once they have a name. It drops
 * the samples and JVMs of other pids from them.
 */
GPtrArray *filter_apply(Filter *filter, Recording *window);

bool filter_lacks_names(const Filter *filter);

/*
 * After the last window. It drops from the merge what is still not selected, and adds a warning for
 * each selector that matches nothing. Fails for a --cgroup that is only a part of what the store
 * keeps together.
 */
bool filter_settle(Filter *filter, GPtrArray *warnings, GError **error);

/* The names of some of the containers, as a list in a sentence; NULL if there are none. */
char *filter_describe(const Filter *filter);
