/*
 * Keeps the recording of a long query within a size. The totals of each profile stay exact, and so
 * do those of each of its states and classes.
 */
#pragma once

#include "profile/state.h"

/* Of all profiles together. */
typedef struct {
    uint64_t stored_samples;
    uint64_t stack_nodes;
} RecordingSize;

typedef struct {
    RecordingSize limit;
    uint64_t origin_ns; /* the time of the first tick */
    uint64_t tick_ns;
    bool is_coarse; /* times are rounded down to a tick, and thread ids are dropped */
    bool had_tids;
    /*
     * After n of them, one in 2^n rare samples stands for the rest. Each state of wall has its own,
     * so that idle threads cost the others no detail. All other samples are under STATE_COUNT.
     */
    unsigned halvings[EVENT_COUNT][STATE_COUNT + 1];
} Thinning;

/* `sampled_ns` is about the time that the recording will cover. */
Thinning thinning_make(RecordingSize limit, int64_t sampled_ns);

/* If the recording is past the limit, this halves it: by coarser times if they suffice. */
void thinning_enforce(Thinning *thinning, Recording *recording);

/* Treats the latest samples like the others, and adds a warning if any were changed. */
void thinning_finish(Thinning *thinning, Recording *recording, GPtrArray *warnings);
