/*
 * When the clocks tick, so that samples keep step with no periodic work.
 *
 * The kernel's clock has a fixed period, and work of a related period meets it at the same few
 * phases for ever. So each CPU has two clocks, which split the rate between them at random. The sum
 * is constant, so the count of samples stays as steady as with one clock. Two periods may still
 * happen to fit some work, so they last only for a round of random length, and are then drawn anew.
 *
 * A new period restarts a clock, which loses the part of the old period that had passed: on
 * average half a tick, or one for each CPU. So the clocks run faster by one spare tick in a mean
 * round. Once a round is overdue, as when the collector is stalled, BPF skips that share of the
 * ticks. The mean rate is thus the one that was asked for, however late the next round begins.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#define CLOCKS_PER_CPU 2

typedef struct {
    uint64_t mean_round_ns;
    double ticks_per_second; /* of a CPU's clocks together, with the spare ones */
    uint32_t spare_share;    /* as in struct spare_ticks */
} ClockPlan;

ClockPlan clock_plan_for(unsigned frequency_hz, unsigned cpus);

uint64_t clock_plan_draw_round_ns(const ClockPlan *plan, GRand *random);

/* For one CPU. Each has its own, or work that runs on many would be met at one phase on all. */
void clock_plan_draw_periods(const ClockPlan *plan, GRand *random,
                             uint64_t periods_ns[CLOCKS_PER_CPU]);
