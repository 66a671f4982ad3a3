#include "capture/hotplug.h"

#include "base/clock.h"

#include <criterion/criterion.h>
#include <errno.h>

/* The next three functions stand in for the kernel's side. */
static uint32_t steps;
static int clocks_errno, events_errno;

uint32_t sampler_hotplug_steps(const Sampler *sampler)
{
    return steps;
}

bool sampler_follow_cpus(Sampler *sampler, GError **error)
{
    errno = clocks_errno;
    return !errno || fail_errno(error, "clocks");
}

bool process_events_reopen(ProcessEvents *events, GError **error)
{
    errno = events_errno;
    return !errno || fail_errno(error, "events");
}

static Hotplug hotplug;

static void set_up(void)
{
    hotplug.warnings = g_ptr_array_new_with_free_func(g_free);
}

static void tear_down(void)
{
    g_ptr_array_unref(hotplug.warnings);
}

TestSuite(hotplug, .init = set_up, .fini = tear_down);

static void take_step(void)
{
    steps++;
    cr_assert(hotplug_follow(&hotplug));
}

static bool hides_later_events(void)
{
    return hotplug_hides_events(&hotplug, clock_now_ns() + 1);
}

Test(hotplug, only_the_time_before_the_reopening_is_in_doubt)
{
    uint64_t before_ns = clock_now_ns();
    cr_assert_not(hotplug_follow(&hotplug));
    cr_assert_not(hotplug_hides_events(&hotplug, before_ns));
    take_step();
    cr_assert(hotplug_hides_events(&hotplug, before_ns));
    cr_assert_not(hides_later_events());
    cr_assert_not(hotplug_follow(&hotplug));
}

Test(hotplug, without_events_all_is_in_doubt_until_a_later_try_succeeds)
{
    events_errno = EPERM;
    take_step();
    take_step();
    cr_assert(hides_later_events());
    cr_assert_eq(hotplug.warnings->len, 1);

    events_errno = 0;
    hotplug.reopened_ns = clock_now_ns() + 100 * SECOND_NS;
    cr_assert_not(hotplug_follow(&hotplug));
    hotplug.reopened_ns = clock_now_ns() - SECOND_NS;
    cr_assert(hotplug_follow(&hotplug));
    cr_assert_not(hides_later_events());
}

Test(hotplug, a_cpu_that_is_just_leaving_is_no_cause_for_a_warning)
{
    events_errno = ENODEV;
    take_step();
    cr_assert(hides_later_events());
    cr_assert_eq(hotplug.warnings->len, 0);
}

Test(hotplug, clocks_that_fail_give_one_warning_and_cost_the_other_cpus_nothing)
{
    clocks_errno = EMFILE;
    take_step();
    take_step();
    cr_assert_not(hides_later_events());
    cr_assert_eq(hotplug.warnings->len, 1);
}

Test(hotplug, clocks_that_fail_are_tried_again)
{
    clocks_errno = EMFILE;
    take_step();
    cr_assert(hotplug.lacks_clocks);
    clocks_errno = 0;
    hotplug.renewed_ns = clock_now_ns() - SECOND_NS;
    cr_assert_not(hotplug_follow(&hotplug));
    cr_assert_not(hotplug.lacks_clocks);
}
