/* Which processes are to be profiled, and whose they are. */
#pragma once

#include "system/container/containers.h"

#include <sys/types.h>

/* A process must match each kind that is given. With none, all are selected. */
typedef struct {
    GArray *pids;      /* of pid_t; may be empty */
    pid_t command_pid; /* that process and those that it starts from now on; or 0 */
    char **cgroups;    /* or NULL */
    NameSelectors names;
    char *host_root; /* NULL means "/" */
} Targets;

bool targets_go_by_name(const Targets *targets);

typedef struct {
    const Targets *targets;
    CgroupTree *cgroups;
    Containers *containers;
    bool scan_found_some;
} Selection;

/* Fails if a cgroup, a process or the host root does not exist. `targets` must outlive it. */
Selection *selection_new(const Targets *targets, GError **error);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

typedef struct {
    pid_t pid;
    Container *container;
} SelectedProcess;

/* Once: a new array of the SelectedProcess that run now. Of others, it reads only the cgroup. */
GArray *selection_scan(Selection *selection);

/* After a scan: a new array of lines on selectors that match nothing, and on missing names. */
GPtrArray *selection_explain_misses(const Selection *selection);

/* NULL if the process is gone. Sets `*is_selected` by where it is now, whatever its pid. */
Container *selection_container_of(Selection *selection, pid_t pid, bool *is_selected);

/* False if --pid rules it out. */
bool selection_may_include_pid(const Selection *selection, pid_t pid);
