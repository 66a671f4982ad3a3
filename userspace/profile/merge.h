/*
 * Adds up recordings, for render, diff and query. The result has one profile for each container and
 * event. Weights add up as they are. Only CPU samples depend on a rate, and are scaled up to the
 * highest, so that no stack is rounded away. Inputs with the same id are parts of one recording,
 * whose time, losses and cost count once.
 */
#pragma once

#include "base/error.h"
#include "profile/recording.h"

typedef struct {
    Recording *recording; /* has an id. The merge may change its samples */
    GPtrArray *profiles;  /* those of it that are to be added */
    const char *label;    /* for messages */
    uint64_t agent;       /* the same for all windows of one agent; 0 if it is no window */
} MergeInput;

typedef struct Merge Merge;
typedef struct Sum Sum;

/* Or a unit, or a bare cgroup. A restart that gives it a new id makes another. */
typedef struct {
    ProfileIdentity identity; /* the first whole one, or else the fullest */
    unsigned index;           /* they count from 0 */
    Sum *sums[EVENT_COUNT];   /* private */
} MergedContainer;

/* A container's names may be found only after its first samples. */
static inline bool identity_lacks_name(const ProfileIdentity *identity)
{
    return (identity->container_id && !identity->container) ||
           (identity->pod_uid && !identity->pod);
}

/*
 * It takes only `events` and those that are filed with them, or all if that is 0. No profile may
 * grow past `max_stack_nodes`.
 */
Merge *merge_new(EventSet events, uint32_t max_stack_nodes);
void merge_free(Merge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merge, merge_free)

/* Those of `events` that it takes. */
EventSet merge_takes(const Merge *merge, EventSet events);

/* Fails, naming both, for an input whose samples are not worth the same as an earlier one's. */
bool merge_add(Merge *merge, const MergeInput *input, GError **error);

/* The profile's container, which learns its names. NULL if it is new, unless `may_add`. */
MergedContainer *merge_find_container(Merge *merge, const Profile *profile, bool may_add);

/* Forgets the samples that the merge has of it. */
void merged_container_drop(const MergedContainer *container);

/* The result so far, whose samples may be changed. Their times count from 1970. */
Recording *merge_recording(Merge *merge);

/* Fails if the inputs have samples, but not of each event that was asked for. */
bool merge_check_events(const Merge *merge, GError **error);

/* The caller owns the result, which may have no samples. */
Recording *merge_finish(Merge *merge, GPtrArray *warnings);
