/* The clocks run a little fast, to make up for restarts. clock_plan.h tells why. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

/* The collector writes this, and the sampler reads it. */
struct spare_ticks {
    __u64 needed_until_ns; /* by then they have made up for the last restart */
    __u32 share;           /* of all ticks, in units of 2^-32 */
};

/* Ticks are skipped at random, since every nth would keep step with some work. */
static inline bool tick_is_skipped(const volatile struct spare_ticks *spare, __u64 now_ns,
                                   __u32 random)
{
    return now_ns > spare->needed_until_ns && random < spare->share;
}
