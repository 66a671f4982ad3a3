/*
 * What a wait weighs. Each thread has its own grid of points in time, and a wait counts one period
 * for each point that it spans. So most short waits are never looked at, a long one always is, and
 * the expected weight of each is its length.
 *
 * Each period has exactly one point, so a thread's total is off by at most a period or so. The
 * point is at a random place in its period, so the grid keeps step with no periodic work.
 *
 * A container with too many samples gets a longer period. Its grid is then made in the same way
 * from the points of the finest one, so a wait that spans none of those needs no further thought.
 */
#pragma once

#include "bpf/records.h"

/* Of a grid with one point in each 2^bits. */
static inline __attribute__((always_inline)) __u64 points_before(__u64 place, __u32 bits,
                                                                 __u64 seed)
{
    __u64 period = place >> (bits & 63);
    __u64 mask = (1ULL << (bits & 63)) - 1;
    __u64 hash = (period ^ seed << 32) * GOLDEN_RATIO;
    hash = (hash ^ hash >> 32) * GOLDEN_RATIO;
    /* A shift, not a comparison: the verifier would follow both branches of each. */
    return period + ((((hash ^ hash >> 32) & mask) - (place & mask)) >> 63);
}

static inline __attribute__((always_inline)) __u64 grid_time_ns(const struct time_grid *grid,
                                                                __u64 time_ns)
{
    __u64 finest = points_before(time_ns, grid->finest_bits, grid->seed);
    return points_before(finest, grid->doublings, ~grid->seed)
           << ((grid->finest_bits + grid->doublings) & 63);
}

/* A grid of all zeros gives the exact length. */
static inline __attribute__((always_inline)) __u64 grid_weight_ns(const struct time_grid *grid,
                                                                  __u64 from_ns, __u64 until_ns)
{
    return from_ns < until_ns ? grid_time_ns(grid, until_ns) - grid_time_ns(grid, from_ns) : 0;
}
