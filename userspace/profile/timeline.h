/*
 * When the inputs of a merge were sampled, and their places on one timeline. Inputs that overlap,
 * and the windows of agents, keep their distance. Other gaps are closed.
 */
#pragma once

#include "profile/recording.h"

typedef struct Timeline Timeline;

/*
 * What watched the same containers throughout: one recording, or an agent with all its windows. If
 * a container is missing from one of those windows, it used no CPU then. If it is missing from a
 * recording, that may have had other targets, and says nothing.
 */
typedef struct Source Source;

Timeline *timeline_new(void);
void timeline_free(Timeline *timeline);

/* `agent` is the id of the agent whose window this is, and 0 for a recording. */
Source *timeline_add(Timeline *timeline, const RecordingFacts *facts, uint64_t agent);

/* Until they are placed, the times of an input's samples count from this. */
uint64_t timeline_clock_ns(const RecordingFacts *facts);
uint64_t timeline_length_ns(double seconds);

/* Once all are added. Sets the start, whether gaps were closed, and the duration if it is known. */
void timeline_settle(Timeline *timeline, RecordingFacts *facts);

/* From a time of timeline_clock_ns() to one since the start. */
uint64_t timeline_place(const Timeline *timeline, uint64_t clock_ns);

/*
 * The time that a container's cores are counted over, or 0 if it is not known. `sources` has those
 * that it is in, each with its profile's duration there, in nanoseconds. Sources that sampled at
 * once either saw the same work twice, if it `is_on_one_node`, or each the work of its own node.
 */
double timeline_sampled_seconds(GHashTable *sources, bool is_on_one_node);
