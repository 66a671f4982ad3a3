#include "capture/events/cpu/clock_plan.h"

#include "base/clock.h"

#include <math.h>

/* The collector waits for an interrupt on the CPU of each clock that it restarts. */
#define MIN_ROUND_NS_PER_CPU (10 * MILLISECOND_NS)

/* Keeps either clock below the rate that was asked for, which the kernel has allowed. */
#define MIN_PART_OF_RATE 0.06

/*
 * In a short round, a period that fits some periodic work distorts its share less. But a round
 * costs as much as a few samples, so at a higher rate, where such errors even out sooner, it has
 * more.
 */
static double samples_per_round(unsigned frequency_hz)
{
    return MAX(16, 3 * sqrt(frequency_hz));
}

ClockPlan clock_plan_for(unsigned frequency_hz, unsigned cpus)
{
    uint64_t wanted_ns = llround(samples_per_round(frequency_hz) / frequency_hz * SECOND_NS);
    uint64_t round_ns = MAX(wanted_ns, cpus * MIN_ROUND_NS_PER_CPU);
    double spare_per_second = (double)SECOND_NS / (double)round_ns;
    double ticks_per_second = frequency_hz + spare_per_second;
    return (ClockPlan){
        .mean_round_ns = round_ns,
        .ticks_per_second = ticks_per_second,
        .spare_share = (uint32_t)(spare_per_second / ticks_per_second * UINT32_MAX),
    };
}

uint64_t clock_plan_draw_round_ns(const ClockPlan *plan, GRand *random)
{
    return (uint64_t)((double)plan->mean_round_ns * g_rand_double_range(random, 0.5, 1.5));
}

/* The mean of two draws is seldom near its limits. A uniform one would favour periods at those. */
static double draw_part_of_rate(GRand *random)
{
    double first = g_rand_double_range(random, MIN_PART_OF_RATE, 1 - MIN_PART_OF_RATE);
    double second = g_rand_double_range(random, MIN_PART_OF_RATE, 1 - MIN_PART_OF_RATE);
    return (first + second) / 2;
}

void clock_plan_draw_periods(const ClockPlan *plan, GRand *random,
                             uint64_t periods_ns[CLOCKS_PER_CPU])
{
    double part = draw_part_of_rate(random);
    periods_ns[0] = llround(SECOND_NS / (plan->ticks_per_second * part));
    periods_ns[1] = llround(SECOND_NS / (plan->ticks_per_second * (1 - part)));
}
