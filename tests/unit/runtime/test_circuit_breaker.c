#include "runtime/hotspot/attach/circuit_breaker.h"

#include <criterion/criterion.h>

static const JvmTraits victim = {.cgroup = 1, .command = 1, .release = 17};
static const JvmTraits neighbour = {.cgroup = 1, .command = 2, .release = 21};
static const JvmTraits replica = {.cgroup = 2, .command = 1, .release = 21};
static const JvmTraits same_release = {.cgroup = 3, .command = 3, .release = 17};
static const JvmTraits stranger = {.cgroup = 4, .command = 4, .release = 21};

static bool admits(const JvmTraits *traits)
{
    Casualties casualties = casualties_so_far();
    return casualties_admit(&casualties, traits, NULL);
}

Test(casualties, an_end_in_mid_attach_spares_the_cgroup_and_the_replicas)
{
    cr_expect(admits(&victim));
    casualties_add(100, &victim, false);
    cr_expect_not(admits(&neighbour));
    cr_expect_not(admits(&replica));
    cr_expect(admits(&same_release));
}

Test(casualties, a_crash_also_spares_the_release_whatever_came_before_or_after)
{
    casualties_add(100, &neighbour, false);
    casualties_add(101, &victim, true);
    casualties_add(102, &neighbour, false);
    cr_expect_not(admits(&same_release));
    cr_expect(admits(&stranger));
}

Test(casualties, more_crashes_in_one_cgroup_spare_no_more)
{
    casualties_add(100, &victim, true);
    casualties_add(101, &neighbour, true);
    cr_expect(admits(&stranger));
}

Test(casualties, two_cgroups_spare_all)
{
    casualties_add(100, &victim, false);
    casualties_add(101, &same_release, false);
    casualties_add(102, &victim, true);
    cr_expect_not(admits(&stranger));
}
