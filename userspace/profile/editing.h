/* Changes what a profile holds already, and copies samples from one recording into another. */
#pragma once

#include "profile/recording.h"

/* Its own StoredSamples. If their amounts or their number change, call profile_recount(). */
StoredSample *profile_edit_samples(Profile *profile);
/* Keeps the first `stored_count` of them, and adds up their totals anew. */
void profile_recount(Profile *profile, size_t stored_count);

/* Returns whether any sample had one. */
bool profile_forget_tids(Profile *profile);

/* Frees the stacks and labels that no sample has any more. The ids of the others change. */
void profile_compact(Profile *profile);

/*
 * Adds the samples of `from`, with only the stacks and labels that they have. `frames` has an entry
 * for each frame of that recording, zero at first. Pass it for all profiles of the recording, and
 * each frame is looked up only once. It is NULL within one recording.
 */
void profile_copy_samples(Profile *to, const Profile *from, FrameId *frames);
