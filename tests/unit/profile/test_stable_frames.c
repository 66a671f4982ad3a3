/* Windows that were stored with a run's own names add up with newer ones. */

#include "tests/unit/query_store.h"

TestSuite(stable_frames, .init = store_set_up, .fini = scratch_tear_down);

static void write_window(double start, const char *proxy, const char *library)
{
    g_autofree char *method = g_strconcat(proxy, ".pay", NULL);
    g_autofree char *source = g_strconcat(proxy, ".java", NULL);
    g_autofree char *function = g_strconcat(library, "+0x6c0a60", NULL);
    g_autofree char *binary = g_strconcat("/tmp/", library, NULL);
    begin_window(start, 10, 10);
    FrameId frames[] = {
        recording_intern_frame(window, &(Frame){.name = method,
                                                .language = LANGUAGE_JAVA,
                                                .tier = TIER_C2,
                                                .source_file = source}),
        recording_intern_frame(
            window, &(Frame){.name = "get", .language = LANGUAGE_NATIVE, .binary = binary}),
        recording_intern_frame(
            window, &(Frame){.name = function, .language = LANGUAGE_NATIVE, .binary = binary}),
    };
    profile_add_samples(add_named_profile(window, "app"),
                        &(Sample){.frames = frames, .frame_count = G_N_ELEMENTS(frames)}, 1);
    end_window();
}

Test(stable_frames, old_and_new_windows_give_one_stack)
{
    write_window(0, "Shop_$$_jvstc4f_0", "librocksdbjni8143605581226071935.so");
    write_window(10, "Shop_$$_jvst1b_2", "librocksdbjni15682556240096348186.so");
    write_window(20, "Shop_$$_jvst", "librocksdbjni.so");
    query(0, 30);
    const Profile *profile = busiest_profile();
    cr_assert_eq(profile->samples->len, 3);
    for (size_t i = 0; i < 2; i++)
        cr_expect_eq(profile_sample(profile, i)->stack, profile_sample(profile, 2)->stack);
}
