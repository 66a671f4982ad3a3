/* The few numbers that describe a profile: how good its stacks are, and where its time went. */
#pragma once

#include "profile/model.h"

typedef struct {
    const char *name;
    uint64_t samples;
} Tally;

/* The causes' names belong to the recording. */
typedef struct {
    uint64_t samples;
    uint64_t truncated_samples;
    GArray *truncation_causes; /* of Tally, most samples first */
    uint64_t java_frames;      /* a frame counts once for each sample that holds it */
    uint64_t unnamed_java_frames;

    /*
     * The method with most self time; no name if no sample has a frame. Where at least half of the
     * samples hold Java code, each counts for its topmost Java frame: `FileOutputStream.writeBytes`
     * tells a Java programmer more than the kernel function that it ends in.
     */
    Tally hottest;
} ProfileStats;

ProfileStats profile_stats_compute(const Profile *profile);
void profile_stats_clear(ProfileStats *stats);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProfileStats, profile_stats_clear)
