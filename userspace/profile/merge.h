/*
 * Adds up recordings, for render, diff and query. The result has one profile for each container and
 * event. Weights add up as they are. Only CPU samples depend on a rate, and are scaled up to the
 * highest, so that no stack is rounded away. Inputs with the same id are parts of one recording,
 * whose time, losses and cost count once.
 */
#pragma once

#include "base/error.h"
#include "profile/containers.h"
#include "profile/model.h"

typedef struct {
    Recording *recording; /* has an id. The merge may change its samples */
    GPtrArray *profiles;  /* those of it that are to be added */
    const char *label;    /* for messages */
    const char *agent;    /* the same for all windows of one agent; NULL if it is no window */
} MergeInput;

typedef struct Merge Merge;

/* It takes only `events`, or all if that is 0. No profile may grow past `max_stack_nodes`. */
Merge *merge_new(EventSet events, uint32_t max_stack_nodes);
void merge_free(Merge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merge, merge_free)

/* Fails, naming both, for an input whose samples are not worth the same as an earlier one's. */
bool merge_add(Merge *merge, const MergeInput *input, GError **error);

RecordedContainers *merge_containers(Merge *merge);

/* Forgets the samples that it has of the container. */
void merge_drop(Merge *merge, const RecordedContainer *container);

/* The result so far, whose samples may be changed. Their times count from 1970. */
Recording *merge_recording(Merge *merge);

/* Fails if the inputs have samples, but not of each event that was asked for. */
bool merge_check_events(const Merge *merge, GError **error);

/* The caller owns the result, which may have no samples. */
Recording *merge_finish(Merge *merge, GPtrArray *warnings);
