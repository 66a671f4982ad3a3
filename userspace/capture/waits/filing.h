/* Turns a thread's named stack and its stretch of time into samples of wall, lock and holder. */
#pragma once

#include "capture/profiles.h"
#include "capture/threads.h"
#include "profile/state.h"

typedef struct {
    Profiles *profiles;
    uint64_t end_ns;     /* nothing later counts */
    uint64_t *window_ns; /* from which samples count their time */
    GArray *frames;      /* of the sample that is being filed */
} Filing;

/* A thread that was off its CPU, or for EVENT_HOLDER one that held a lock. */
typedef struct {
    Container *container;
    Sample sample;          /* without an ending, a time and a weight */
    State state;            /* while it was blocked */
    const char *lock_class; /* or NULL */
} NamedWait;

/* A copy with its own frames and thread's name, which outlasts the naming of the next sample. */
Sample sample_keep(const Sample *sample);
void kept_sample_clear(Sample *kept);

/* The shortest time that gets a sample of its own in a long wait. It is the timeline's grain. */
uint64_t filing_grain_ns(State state);

/* A tick of a CPU's clock. `sample` has its time. */
void filing_add_running(Filing *filing, Container *container, const Sample *sample);

/* Files the part of the wait that lies within `span`, in samples of at least `piece_ns`. */
void filing_add_wait(Filing *filing, const NamedWait *named, const struct wait *wait, TimeSpan span,
                     uint64_t piece_ns);

/* Files a sample of EVENT_WALL or EVENT_HOLDER, from where the sweep has left off. */
void filing_add_record(Filing *filing, const NamedWait *named, const struct sample_record *record,
                       uint64_t filed_until_ns);

/*
 * As filing_add_wait(), for the blocked part of another thread's wait, and for `extra_ns` of its
 * earlier ones, as far as `span` reaches back.
 */
void filing_add_holder(Filing *filing, const NamedWait *holder, const struct wait *wait,
                       TimeSpan span, uint64_t piece_ns, uint64_t extra_ns);
