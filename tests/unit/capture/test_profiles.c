#include "capture/profiles.h"

#include "profile/recording.h"

#include <criterion/criterion.h>

static Profiles profiles;

static void set_up(void)
{
    profiles =
        (Profiles){recording_new(), EVENT_BIT(EVENT_CPU) | EVENT_BIT(EVENT_ALLOC),
                   .containers = g_ptr_array_new_with_free_func((GDestroyNotify)container_free)};
}

static void tear_down(void)
{
    g_ptr_array_unref(profiles.containers);
    recording_free(profiles.recording);
}

TestSuite(profiles, .init = set_up, .fini = tear_down);

static Container *allocate(const char *cgroup, unsigned times, uint64_t weight)
{
    Container *container = container_new(cgroup, NULL);
    container->share = share_new(NULL);
    container->stalls = stalls_new();
    profiles_add(&profiles, container);
    FrameId frame = recording_intern_frame(profiles.recording, &(Frame){.name = "main"});
    Sample sample = {.weight = weight, .frames = &frame, .frame_count = 1};
    for (unsigned i = 0; i < times; i++)
        profiles_add_sample(&profiles, container, EVENT_ALLOC, &sample);
    return container;
}

Test(profiles, made_up_weights_keep_the_total_in_bounds_and_leave_room_for_others)
{
    allocate("/first", 10000, UINT64_C(1) << 40);
    allocate("/second", 10000, UINT64_C(1) << 40);
    const Container *honest = allocate("/honest", 100, UINT64_C(1) << 40);

    cr_expect_leq(profiles.recording->totals[EVENT_ALLOC].weight, MAX_SAMPLE_COUNT);
    cr_expect_eq(honest->profiles[1]->totals.count, 100);
    cr_expect_eq(profiles.recording->totals[EVENT_ALLOC].count +
                     profiles.overweight_samples[EVENT_ALLOC],
                 20100);

    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    profiles_finish(&profiles, warnings);
    profiles_finish(&profiles, warnings);
    cr_assert_eq(warnings->len, 2);
    cr_expect(g_str_has_prefix(warnings->pdata[0], "the weights of /first are too large"));
}

Test(profiles, a_sample_of_a_counted_event_counts_as_much_as_it_weighs)
{
    Container *container = allocate("/app", 1, 64);
    profiles_add_sample(&profiles, container, EVENT_CPU, &(Sample){.weight = 16});
    cr_expect_eq(profiles.recording->totals[EVENT_CPU].weight, 16);
    cr_expect_eq(profiles.recording->totals[EVENT_ALLOC].count, 1);
}
