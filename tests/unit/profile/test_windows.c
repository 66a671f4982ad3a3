#include "profile/windows.h"

#include "profile/recording.h"
#include "tests/unit/stack_notation.h"

#include <criterion/criterion.h>

static const Profile *only_profile(const Recording *window)
{
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(window);
    cr_assert_eq(profiles->len, 1);
    return profiles->pdata[0];
}

static const char *first_leaf(const Profile *profile)
{
    FrameId leaf = stack_tree_top(profile->stacks, profile_sample(profile, 0)->stack);
    return recording_frame(profile->recording, leaf)->name;
}

Test(windows, a_window_holds_what_came_since_the_last_one_and_outlives_the_recording)
{
    Recording *recording = recording_new();
    Profile *shop = add_named_profile(recording, "shop");
    add_named_profile(recording, "idle");
    add_samples(recording, shop, (Sample){0}, "N:main|C:Cart.add", 3);
    profile_add_jvm(shop, &(JvmSummary){.pid = 7, .version = "17"});
    shop->throttling = (Throttling){2, 0.5};
    recording->facts.frequency_hz = 19;
    g_autoptr(Recording) first = recording_take_window(recording);
    g_autoptr(Recording) empty = recording_take_window(recording);
    add_samples(recording, shop, (Sample){0}, "N:main|C:Cart.pay", 2);
    g_autoptr(Recording) last = recording_take_window(recording);
    recording_free(recording);

    cr_expect_eq(first->totals[EVENT_CPU].count, 3);
    cr_expect_str_eq(first_leaf(only_profile(first)), "Cart.add");
    cr_expect_str_eq(profile_jvm(only_profile(first), 0)->version, "17");
    cr_expect_eq(only_profile(first)->throttling.throttled_seconds, 0.5);
    cr_expect(empty->totals[EVENT_CPU].count == 0 && empty->facts.frequency_hz == 19);
    cr_expect_eq(last->totals[EVENT_CPU].count, 2);
    cr_expect_str_eq(first_leaf(only_profile(last)), "Cart.pay");
    cr_expect_eq(only_profile(last)->jvms->len, 0);
    cr_expect_eq(only_profile(last)->throttling.throttled_seconds, 0);
}

Test(windows, names_that_never_come_again_do_not_pile_up)
{
    g_autoptr(Recording) recording = recording_new();
    Profile *shop = add_named_profile(recording, "shop");
    size_t most_frames = 0;
    for (unsigned round = 0; round < 300; round++) {
        for (unsigned i = 0; i < 100; i++) {
            g_autofree char *stack = g_strdup_printf("N:main|C:Class%u.run%u", round, i);
            add_samples(recording, shop, (Sample){0}, stack, 1);
        }
        most_frames = MAX(most_frames, recording->frames->len);
        g_autoptr(Recording) window = recording_take_window(recording);
        if (recording_is_cluttered(recording, window))
            recording_forget_frames(recording);

        g_autofree char *leaf = g_strdup_printf("Class%u.run0", round);
        cr_assert_str_eq(first_leaf(only_profile(window)), leaf);
        cr_assert_str_eq(only_profile(window)->identity.name, "shop");
    }
    cr_expect_lt(most_frames, 3000);
}

Test(windows, the_names_of_many_threads_are_no_clutter_while_they_are_in_use)
{
    g_autoptr(Recording) recording = recording_new();
    Profile *shop = add_named_profile(recording, "shop");
    for (unsigned i = 0; i < 10000; i++) {
        g_autofree char *name = g_strdup_printf("worker-%u", i);
        add_samples(recording, shop, (Sample){.thread = name}, "N:main", 1);
    }
    g_autoptr(Recording) full = recording_take_window(recording);
    cr_expect_not(recording_is_cluttered(recording, full));
    g_autoptr(Recording) empty = recording_take_window(recording);
    cr_expect(recording_is_cluttered(recording, empty));
}
