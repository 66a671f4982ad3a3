/* The two sides of a comparison as lines, and whether they can keep their processes and threads. */
#pragma once

#include "profile/recording.h"

/* Each different stack of a recording is one, as in a folded file. */
typedef struct {
    const Recording *recording;
    const StackTree *stacks;
    StackId stack;
    StackId base; /* the start of `stack` that has turned out to be a process or a thread */
    const char *process, *thread, *truncation;
    uint64_t weight;
    GSList *stored; /* of StoredSample, which have the times */
} Line;

/* A new array of Line. The recording must outlive it. */
GArray *lines_collect(const Recording *recording);

static inline const Frame *line_frame(const Line *line, StackId at)
{
    return recording_frame(line->recording, stack_tree_top(line->stacks, at));
}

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
