/* How often the collector wakes. A wake costs as much as naming several samples. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SLOWEST_TICK_MS 500

typedef struct {
    unsigned frequency_hz;
    unsigned cpus;
    bool runs_command;
    unsigned tick_ms;        /* of the tick that is under way */
    unsigned samples;        /* in that tick */
    uint64_t restless_at_ns; /* when code was last seen to come or go */
} Pace;

/* Begins the next tick, and returns its length. */
unsigned pace_next_tick(Pace *pace, uint64_t now_ns);
