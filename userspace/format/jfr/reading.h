/* What a lane keeps from chunk to chunk. Only for the files of this folder. */
#pragma once

#include "base/rounding.h"
#include "format/jfr/settings.h"
#include "profile/wait_reasons.h"

#include <inttypes.h>

typedef struct {
    Recording *recording; /* its samples' times count from 1970, until the file has been read */
    EventSet wanted;
    Settings settings;
    Reasons *reasons;
    GHashTable *profiles; /* by event and identity */
    SampleTotals totals[EVENT_COUNT];
    uint64_t stored_count;
    Rounding roundings[EVENT_COUNT]; /* from nanoseconds */
    uint64_t stack_nodes;
    double cpu_ns;                                     /* that the CPU samples stand for */
    bool lacks_cpu_rate;                               /* for some of them, that is not known */
    char other_event[sizeof(Settings){0}.other_event]; /* of samples that were left out, or "" */
} Reading;

/* Finds or adds it. NULL if there are too many. */
Profile *reading_profile(Reading *reading, const ProfileIdentity *identity, Event event,
                         GError **error);

/* Adds to the event's totals, unless they would get too large. */
static inline bool reading_count(Reading *reading, Event event, SampleTotals more, GError **error)
{
    SampleTotals *totals = &reading->totals[event];
    if (more.count > MAX_SAMPLE_COUNT - totals->count ||
        more.weight > MAX_SAMPLE_COUNT - totals->weight)
        return fail(error, "the samples add up to more than %" PRIu64, MAX_SAMPLE_COUNT);
    totals->count += more.count;
    totals->weight += more.weight;
    return true;
}

void reading_count_losses(Reading *reading, Event event, uint64_t more);
bool reading_check_limits(const Reading *reading, GError **error);

/* Adds the samples of a chunk, once `settings` are its own. */
bool events_read(Reading *reading, Chunk *chunk, GError **error);
