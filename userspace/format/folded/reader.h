/* Reads folded stacks: ours, and those of async-profiler, perf, bcc, py-spy and the like. */
#pragma once

#include "format/input.h"
#include "profile/recording.h"

/* What the user says that a folded file holds. It counts where the file itself does not tell. */
typedef struct {
    EventSet events;  /* --event, or 0 */
    const char *unit; /* --unit, or NULL */
} StatedMeasure;

/* One profile, without identity. `path` may tell its event. `*line_number` is a failure's, or 0. */
Recording *folded_read(Input *input, const char *path, StatedMeasure stated, size_t *line_number,
                       GError **error);
