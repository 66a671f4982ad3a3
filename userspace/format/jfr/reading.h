/* What the reader keeps from chunk to chunk. Only for the files of this folder. */
#pragma once

#include "base/rounding.h"
#include "format/jfr/settings.h"
#include "profile/wait_reasons.h"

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
    double cpu_ns;       /* that the CPU samples stand for */
    bool lacks_cpu_rate; /* for some of them, that is not known */
    bool has_other_event;
} Reading;

/* Adds the samples of a chunk, once `settings` are its own. */
bool events_read(Reading *reading, Chunk *chunk, GError **error);
