/*
 * Writes files side by side, as each takes far more CPU time than disk time, and one at a time if
 * memory is short.
 */
#pragma once

#include "report/folder.h"
#include "system/container/memory_budget.h"

typedef struct {
    const char *name;
    FileWriter writer; /* must change nothing that another job reads */
    const void *content;
    uint64_t most_memory;
    bool is_optional; /* it is left out if it does not fit in memory */

    /* Results. */
    bool is_left_out;
    MemoryLimit limit; /* which it did not fit */
    GError *error;
} FileJob;

/*
 * Begins them in order, and tries every one, since the next may be smaller. The error is that of
 * the first that failed. It keeps one that `*error` holds already. `max_memory` is as for
 * memory_budget_new().
 */
void file_jobs_run(Folder *folder, GArray *jobs, uint64_t max_memory, GError **error);
