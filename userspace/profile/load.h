/*
 * A profile's load over time: its weight per second, in steps of about 100 samples for each core.
 * Where times are coarser than that, the steps are longer, since all that a long stretch holds
 * would otherwise seem to have happened at its start.
 */
#pragma once

#include "profile/recording.h"

#define LOAD_BARS 60
#define FULL_BAR 35

/* All zero if it is not known, as without a duration or if a sample has no time. */
typedef struct {
    double peak; /* weight per second, in the busiest step */
    uint64_t peak_start_ns;
    uint64_t step_ns;
    /* Equal parts of the recording. Each has its busiest step, from 0 for none to FULL_BAR. */
    uint8_t bars[LOAD_BARS];
} Load;

/* The longest time of which those of all the recording's samples are multiples. */
uint64_t recording_time_grain_ns(const Recording *recording);

Load load_compute(const Profile *profile, uint64_t recording_grain_ns, bool with_idle);
