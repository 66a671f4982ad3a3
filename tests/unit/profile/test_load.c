/* Peaks are found, and times that are coarser than a step do not inflate them. */
#include "base/clock.h"
#include "profile/load.h"
#include "tests/unit/stack_notation.h"

#include <criterion/criterion.h>

#define WEEK_SECONDS 604800

static Recording *recording;
static Profile *profile;

static void set_up(void)
{
    recording = recording_new();
    recording->facts = (RecordingFacts){.frequency_hz = 99, .duration_seconds = 60};
    profile = add_named_profile(recording, "app");
}

static void tear_down(void)
{
    recording_free(recording);
}

TestSuite(load, .init = set_up, .fini = tear_down);

static void add_at(Profile *to, double second, uint64_t count)
{
    add_samples(recording, to, (Sample){.time_ns = (uint64_t)(second * 1e9)}, "C:A.b", count);
}

/* Each has a time of its own, as in a recording. */
static void add_evenly(unsigned count, double first_second, double seconds)
{
    for (unsigned i = 0; i < count; i++)
        add_at(profile, first_second + seconds * (i + 0.5) / count + 1e-9 * (i % 7), 1);
}

static Load load_of(const Profile *of, bool with_idle)
{
    return load_compute(of, recording_time_grain_ns(recording), with_idle);
}

static void expect_peak(double peak, uint64_t start_second, uint64_t seconds)
{
    Load load = load_of(profile, true);
    cr_expect_float_eq(load.peak, peak, peak * 1e-6, "%g, not %g", load.peak, peak);
    cr_expect_eq(load.peak_start_ns, start_second * SECOND_NS);
    cr_expect_eq(load.step_ns, seconds * SECOND_NS);
}

Test(load, the_peak_is_the_busiest_second_and_bars_are_relative_to_it)
{
    add_evenly(1, 3, 1);
    add_evenly(70, 20, 1);
    add_evenly(40, 59, 1);
    expect_peak(70, 20, 1);
    const uint8_t bars[LOAD_BARS] = {[3] = 1, [20] = FULL_BAR, [59] = 20};
    cr_expect_arr_eq(load_of(profile, true).bars, bars, sizeof bars);
}

Test(load, a_burst_fills_its_bar_of_a_week)
{
    recording->facts = (RecordingFacts){.frequency_hz = 19, .duration_seconds = WEEK_SECONDS};
    add_evenly(95, 302400, 5);
    add_evenly(1000, 0, 5000);
    expect_peak(19, 302400, 5);
    const uint8_t bars[LOAD_BARS] = {[0] = 1, [30] = FULL_BAR};
    cr_expect_arr_eq(load_of(profile, true).bars, bars, sizeof bars);
}

Test(load, a_single_rounded_time_is_as_coarse_as_those_of_other_profiles)
{
    recording->facts.duration_seconds = WEEK_SECONDS;
    add_at(add_named_profile(recording, "other"), 500, 1);
    add_at(profile, 4000, 5000);
    expect_peak(10, 4000, 500);
}

Test(load, rounded_times_are_found_among_exact_ones)
{
    recording->facts.duration_seconds = 10000;
    add_evenly(5000, 0, 1000);
    for (unsigned tick = 0; tick < 20; tick++)
        add_at(profile, 2050.25 + 200 * tick, 2000);
    expect_peak(10, 2200, 200);
}

Test(load, has_no_peak_where_it_cannot_be_told)
{
    add_evenly(100, 0, 60);
    Profile *lump = add_named_profile(recording, "lump");
    add_at(lump, 20, 5000);
    cr_expect_eq(load_of(lump, true).step_ns, 0);

    profile->duration_seconds = 120; /* two recordings at once */
    cr_expect_eq(load_of(profile, true).step_ns, 0);
    profile->duration_seconds = 0;
    recording->facts.duration_seconds = 0;
    cr_expect_eq(load_of(profile, true).step_ns, 0);
    recording->facts.duration_seconds = 60;
    cr_expect_neq(load_of(profile, true).step_ns, 0);
    add_samples(recording, profile, (Sample){.time_ns = NO_TIME}, "C:A.b", 1);
    cr_expect_eq(load_of(profile, true).step_ns, 0);
}

Test(load, the_peak_is_never_below_the_mean)
{
    recording->facts.duration_seconds = 1.5;
    profile->duration_seconds = 0.5;
    add_evenly(50, 1, 0.5);
    expect_peak(100, 1, 1);
}

static void add_waits(const char *frames, unsigned count, double first_second, double seconds)
{
    for (unsigned i = 0; i < count; i++) {
        Sample sample = {.time_ns = (uint64_t)((first_second + seconds * (i + 0.5)) * 1e9),
                         .weight = (uint64_t)(seconds * 1e6)};
        add_samples(recording, profile, sample, frames, 1);
    }
}

Test(load, a_long_wait_is_one_thread_and_idle_ones_can_be_left_out)
{
    profile = recording_add_profile(recording, &profile->identity, measure_of(EVENT_WALL));
    add_waits("C:A.b|O:[sleep]", 599, 0, 0.1);
    add_waits("C:A.b|O:[disk]", 1, 30, 3);
    expect_peak(2e6, 30, 1);
    add_waits("C:A.b|O:[idle]", 12, 0, 5);
    expect_peak(2.15e6, 20, 20);
    cr_expect_float_eq(load_of(profile, false).peak, 2e6, 1);
}

Test(load, the_sum_of_one_threads_samples_is_at_most_one_core)
{
    for (uint64_t i = 0; i < 15; i++) {
        Sample sample = {.time_ns = (4 * i + 2) * SECOND_NS + i % 2, .tid = 7};
        add_samples(recording, profile, sample, "C:A.b", UINT64_C(4) * 99);
    }
    expect_peak(99, 0, 20);
}
