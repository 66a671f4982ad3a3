/* Whether the two sides of a comparison can keep their processes and threads. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    bool keeps_threads;
    bool keeps_processes;
    bool both_have_processes;
} CommonTasks;

/*
 * Both are arrays of Line, and not empty. What one side has for a process or a thread becomes one
 * on the other too, where a folded file left it in doubt.
 */
CommonTasks common_tasks_settle(GArray *before, GArray *after);
