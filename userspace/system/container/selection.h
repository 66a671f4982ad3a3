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

typedef struct Selection Selection;

/* Fails if a cgroup, a process or the host root does not exist. `targets` must outlive it. */
Selection *selection_new(const Targets *targets, GError **error);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

CgroupTree *selection_cgroups(const Selection *selection);
Tenants *selection_tenants(const Selection *selection);

typedef struct {
    pid_t pid;
    const CgroupOwner *owner; /* the selection's: one for all processes of a container or unit */
} SelectedProcess;

/* A new array of the SelectedProcess that run now. Of the others, it reads only the cgroup. */
GArray *selection_scan(Selection *selection);

bool selection_scan_found_some(const Selection *selection);

/* After a scan: a new array of lines on selectors that match nothing, and on missing names. */
GPtrArray *selection_explain_misses(const Selection *selection);

/* NULL if the process is gone. Sets `*is_selected` by where it is now, whatever its pid. */
const CgroupOwner *selection_owner_of_process(Selection *selection, pid_t pid, bool *is_selected);

/* False if --pid rules it out. */
bool selection_may_include_pid(const Selection *selection, pid_t pid);

/* Whether a selected process can cease to be, by a move or a new name. */
bool selection_can_be_left(const Selection *selection);
