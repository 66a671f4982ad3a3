/* Reads a recording. Pointers last until it is changed, and strings until it is freed. */
#pragma once

#include "profile/recording.h"

const char *recording_name(const Recording *recording, NameId id);
/* Of all the names that it has interned. */
uint64_t recording_name_bytes(const Recording *recording);
/* Their ids count up from 0, so they can index an array. */
size_t recording_frame_count(const Recording *recording);
/* Its strings are interned: equal ones are equal pointers. */
const Frame *recording_frame(const Recording *recording, FrameId id);

/* All of them, also those without samples. */
size_t recording_profile_count(const Recording *recording);
Profile *recording_profile(const Recording *recording, size_t index);

/* A new array of the profiles that have samples: by event, then heaviest first, then by name. */
GPtrArray *recording_ranked_profiles(const Recording *recording);

const Recording *profile_recording(const Profile *profile);
const ProfileIdentity *profile_identity(const Profile *profile);
Measure profile_measure(const Profile *profile);
Throttling profile_throttling(const Profile *profile);
/* How long it was sampled, which cores used are counted by. 0 if that is not known. */
double profile_duration_seconds(const Profile *profile);
const StackTree *profile_stacks(const Profile *profile);
const Labels *profile_labels(const Profile *profile, const StoredSample *sample);
uint32_t profile_labels_count(const Profile *profile);

/* The sums of the stored samples' counts and weights. */
uint64_t profile_sample_count(const Profile *profile);
uint64_t profile_weight(const Profile *profile);

/* Both in the order in which they were added. */
size_t profile_stored_count(const Profile *profile);
const StoredSample *profile_sample(const Profile *profile, size_t index);
size_t profile_jvm_count(const Profile *profile);
const JvmSummary *profile_jvm(const Profile *profile, size_t index);

/* Folded files, and the pprof files of other profilers, do not say whose samples they hold. */
static inline bool profile_has_identity(const Profile *profile)
{
    return !g_str_equal(profile_identity(profile)->name, UNKNOWN_NAME);
}

/* Not defined for EMPTY_STACK. */
static inline const Frame *profile_top_frame(const Profile *profile, StackId stack)
{
    FrameId frame = stack_tree_top(profile_stacks(profile), stack);
    return recording_frame(profile_recording(profile), frame);
}
