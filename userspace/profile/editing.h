/* Changes what a profile holds already, and copies samples from one recording into another. */
#pragma once

#include "profile/recording.h"

/* For a reader that builds each stack in `profile->stacks` once, and then adds many samples. */
LabelsId profile_intern_labels_of(Profile *profile, const Sample *sample);
void profile_store_sample(Profile *profile, const StoredSample *sample);

/* As a profile of the recording would keep it. */
ProfileIdentity recording_intern_identity(Recording *recording, const ProfileIdentity *identity);

/* The frame `id` at another line. It takes no look at the strings. */
FrameId recording_frame_at_line(Recording *recording, FrameId id, uint32_t line);

/* Its own StoredSamples. If their amounts or their number change, call profile_recount(). */
StoredSample *profile_edit_samples(Profile *profile);
/* Keeps the first `stored_count` of them, and adds up their totals anew. */
void profile_recount(Profile *profile, size_t stored_count);

/* Depth first. Every output walks each sample's stack, and then finds most of it in the cache. */
void profile_sort_by_stack(Profile *profile);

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
