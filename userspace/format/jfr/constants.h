/* The constants of a file that is being written. Each gets its key when an event first needs it. */
#pragma once

#include "format/jfr/encoding.h"
#include "profile/recording.h"

typedef struct Constants Constants;

Constants *constants_new(const Recording *recording);
void constants_free(Constants *constants);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Constants, constants_free)

/* The samples that follow are this profile's. */
void constants_begin_profile(Constants *constants, const Profile *profile);

typedef struct {
    uint64_t thread, stack;
    uint64_t ending; /* a thread's state or a class, as the event's type has it; 0 for null */
} SampleKeys;

SampleKeys constants_of_sample(Constants *constants, const StoredSample *sample);

/* Of those that no checkpoint holds yet. */
size_t constants_pending_bytes(const Constants *constants);

/* Appends those as a checkpoint. `distance` is that from the checkpoint before, or 0. */
void constants_put_checkpoint(Constants *constants, GString *out, uint64_t distance);

/* Nanoseconds, which are our files' ticks. */
uint64_t ticks_of_seconds(double seconds);
