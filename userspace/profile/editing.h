/* Moves samples from one recording into another. */
#pragma once

#include "profile/model.h"

/* Adds the samples of a profile of another recording, in time that is linear in its size. */
void profile_copy_samples(Profile *profile, const Profile *from);

/* For copying from many profiles of one recording, whose frames are then looked up only once. */
typedef struct Transfer Transfer;

Transfer *transfer_new(Recording *to, const Recording *from);
void transfer_free(Transfer *transfer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transfer, transfer_free)

/* Adds samples whose stacks and names are those of `from`. It copies no other stack. */
void transfer_samples(Transfer *transfer, Profile *to, const Profile *from,
                      const StoredSample *samples, size_t count);

/* Their stacks are the profile's own. It forgets all others, and every StackId changes. */
void profile_replace_samples(Profile *profile, const StoredSample *samples, size_t count);

/* Changes the stored samples from `first` to before `end`. `factor` is 1 or more. */
void profile_adjust_samples(Profile *profile, size_t first, size_t end, uint64_t delay_ns,
                            double factor);
