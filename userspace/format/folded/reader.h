/* Reads folded stacks: ours, and those of async-profiler, perf, bcc, py-spy and the like. */
#pragma once

#include "format/input.h"
#include "profile/recording.h"

/* One profile, without facts or identity. `*line_number` is as of a failure, or 0. */
Recording *folded_read(Input *input, size_t *line_number, GError **error);
