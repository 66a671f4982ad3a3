#include "runtime/hotspot/attach/gate.h"

#include <criterion/criterion.h>

static const JvmTraits victim = {.cgroup = 1, .command = 1, .release = 17};
static const JvmTraits neighbour = {.cgroup = 1, .command = 2, .release = 21};
static const JvmTraits replica = {.cgroup = 2, .command = 1, .release = 21};
static const JvmTraits same_release = {.cgroup = 3, .command = 3, .release = 17};
static const JvmTraits stranger = {.cgroup = 4, .command = 4, .release = 21};

static bool admits(const JvmTraits *traits)
{
    CircuitBreaker breaker = circuit_breaker_state();
    return circuit_breaker_admits(&breaker, traits, NULL);
}

Test(breaker, an_end_in_mid_attach_spares_the_cgroup_and_the_replicas)
{
    cr_expect(admits(&victim));
    circuit_breaker_trip(100, &victim, false);
    cr_expect_not(admits(&neighbour));
    cr_expect_not(admits(&replica));
    cr_expect(admits(&same_release));
}

Test(breaker, a_crash_also_spares_the_release_whatever_came_before_or_after)
{
    circuit_breaker_trip(100, &neighbour, false);
    circuit_breaker_trip(101, &victim, true);
    circuit_breaker_trip(102, &neighbour, false);
    cr_expect_not(admits(&same_release));
    cr_expect(admits(&stranger));
}

Test(breaker, more_crashes_in_one_cgroup_spare_no_more)
{
    circuit_breaker_trip(100, &victim, true);
    circuit_breaker_trip(101, &neighbour, true);
    cr_expect(admits(&stranger));
}

Test(breaker, two_cgroups_spare_all)
{
    circuit_breaker_trip(100, &victim, false);
    circuit_breaker_trip(101, &same_release, false);
    circuit_breaker_trip(102, &victim, true);
    cr_expect_not(admits(&stranger));
}
