#include "capture/advice.h"

#include <criterion/criterion.h>

static const char FLAG[] = "use the flag";
static Recording *recording;
static Advice advice;
static GPtrArray *warnings;

static void set_up(void)
{
    recording = recording_new();
    warnings = g_ptr_array_new();
}

TestSuite(advice, .init = set_up);

/* A container with `total` samples, some of them in processes that lack the flag. */
static void add_container(const char *name, uint64_t total, int processes, uint64_t samples_of_each)
{
    Profile *profile =
        recording_add_profile(recording, &(ProfileIdentity){.name = name}, measure_of(EVENT_CPU));
    FrameId frame = recording_intern_frame(recording, &(Frame){.name = "main"});
    profile_add_samples(profile, &(Sample){.frames = &frame, .frame_count = 1}, total);
    for (int i = 0; i < processes; i++)
        advice_add(&advice, FLAG, profile, 7 + i, samples_of_each);
}

Test(advice, workers_add_up_and_it_is_given_once_for_the_container_with_most)
{
    add_container("small", 100, 1, 100);
    add_container("shop", 1000, 50, 10);
    advice_give(&advice, warnings);
    add_container("later", 5000, 1, 5000);
    advice_give(&advice, warnings);
    cr_assert_eq(warnings->len, 1);
    cr_assert_str_eq(warnings->pdata[0], "process 7 in shop: use the flag");
}

Test(advice, none_is_given_for_a_small_share)
{
    add_container("few samples", 20, 1, 20);
    add_container("health check", 1000, 1, 90);
    add_container("short lives", 200, 100, 2);
    advice_give(&advice, warnings);
    add_container("sidecar", 100, 1, 100);
    add_container("database", 20000, 0, 0);
    advice_give(&advice, warnings);
    cr_assert_eq(warnings->len, 0);
}
