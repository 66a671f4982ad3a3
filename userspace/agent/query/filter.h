/* Which of the containers and processes in a range of windows the targets select. */
#pragma once

#include "profile/merge.h"
#include "system/container/selection.h"

typedef struct Filter Filter;

/* Both must outlive it, and all that the merge gets must pass it. It reads nothing of this host. */
Filter *filter_new(const Targets *targets, Merge *merge);
void filter_free(Filter *filter);

/*
 * A new array of the window's profiles that are selected, or may be once they have a name. It drops
 * the samples and JVMs of other pids from them.
 */
GPtrArray *filter_apply(Filter *filter, Recording *window);

/* Of the selected containers that have samples. */
unsigned filter_selected_count(const Filter *filter);
bool filter_lacks_names(const Filter *filter);

/*
 * After the last window. It drops from the merge what is still not selected, and adds a warning for
 * each selector that matches nothing. Fails for a --cgroup that is only a part of what the store
 * keeps together.
 */
bool filter_settle(Filter *filter, GPtrArray *warnings, GError **error);

/* The names of some of the containers, as a list in a sentence; NULL if there are none. */
char *filter_describe(const Filter *filter);
