/* The few numbers that describe a profile: how good its stacks are, and what weighs most in it. */
#pragma once

#include "profile/activity.h"
#include "profile/causes.h"
#include "profile/waits.h"

#define MAX_RANKED 5
#define UNRECORDED_CAUSE "cause not recorded"

/* The weight of frames can exceed any integer type; that of samples is exact in a double. */
typedef struct {
    char *name;
    double weight;
} Tally;

/* All figures are weights, in the profile's unit. The arrays are of Tally, the heaviest first. */
typedef struct {
    uint64_t weight;
    ActivitySplit activity; /* only of EVENT_CPU */
    uint64_t truncated_weight;
    GArray *truncation_causes;
    double java_frames; /* each frame of a stack adds the stack's weight */
    double unnamed_java_frames;
    GArray *unnamed_causes;
    uint64_t coarse_weight; /* of stacks whose topmost Java frame `is_coarse` */

    /*
     * The methods with most weight of their own. A frame without a name counts for its caller. If
     * stacks with managed code make up at least half of the weight, each counts for its topmost
     * managed frame: `FileOutputStream.writeBytes` tells a Java programmer more than the kernel
     * function that it ends in. In the events of waiting, a stack counts for its site.
     */
    GArray *hottest;
    Answer answer;
    GArray *endings; /* the heaviest ones, such as allocated classes; NULL for EVENT_CPU */

    /* Of the stacks that end in a state. */
    uint64_t by_state[STATE_COUNT];
    GArray *waits; /* of Wait, all of them; NULL unless event_has_sites() */
} ProfileStats;

ProfileStats profile_stats_compute(const Profile *profile);
/* As if the stacks that end in `[idle]` were not there. */
ProfileStats profile_stats_compute_without_idle(const Profile *profile);
void profile_stats_clear(ProfileStats *stats);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProfileStats, profile_stats_clear)
