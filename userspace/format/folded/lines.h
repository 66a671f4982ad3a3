/* Each different stack of a recording once, like the lines of a folded file. */
#pragma once

#include "profile/model.h"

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
