#include "profile/stats.h"
#include "tests/unit/stack_notation.h"

#include <criterion/criterion.h>

static Recording *recording;
static Profile *profile;

static void set_up(void)
{
    recording = recording_new();
    profile = add_named_profile(recording, "app");
}

static void tear_down(void)
{
    recording_free(recording);
}

TestSuite(profile_stats, .init = set_up, .fini = tear_down);

static void add(const char *frames, uint64_t count)
{
    add_samples(recording, profile, (Sample){0}, frames, count);
}

static void expect_tallies(const GArray *tallies, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < tallies->len; i++) {
        const Tally *tally = &g_array_index(tallies, Tally, i);
        g_string_append_printf(text, "%s%s %.0f", i ? ", " : "", tally->name, tally->weight);
    }
    cr_assert_str_eq(text->str, expected);
}

static void expect_hottest(const char *expected)
{
    g_auto(ProfileStats) stats = profile_stats_compute(profile);
    expect_tallies(stats.hottest, expected);
}

Test(profile_stats, counts_java_frames_over_samples)
{
    add("N:start|S:call_stub|T:A.main|C:" UNKNOWN_JAVA_NAME "|I:B.get|K:irq", 10);
    add("N:start|S:call_stub|T:A.main", 3);

    g_auto(ProfileStats) stats = profile_stats_compute(profile);
    cr_assert_eq(stats.java_frames, 33);
    cr_assert_eq(stats.unnamed_java_frames, 10);
}

Test(profile_stats, ranks_causes_of_truncation)
{
    add("N:f", 10);
    add_samples(recording, profile, (Sample){.truncation = "bad frame"}, "N:f", 1);
    add_samples(recording, profile, (Sample){.truncation = "too deep"}, "N:f", 2);

    g_auto(ProfileStats) stats = profile_stats_compute(profile);
    cr_assert_eq(stats.weight, 13);
    cr_assert_eq(stats.truncated_weight, 3);
    expect_tallies(stats.truncation_causes, "too deep 2, bad frame 1");
}

Test(profile_stats, hottest_sums_self_time_over_callers_kinds_and_lines)
{
    add("C:A.main|C:A.other", 5);
    add("C:A.main|C:B.get:1", 3);
    add("C:A.main|C:A.other|I:B.get:2", 3);
    expect_hottest("B.get 6, A.other 5");
}

Test(profile_stats, hottest_of_mainly_java_is_the_topmost_java_frame)
{
    add("C:A.main|C:File.write|N:write|K:vfs_write", 4);
    add("C:A.main|C:File.write|N:memcpy", 2);
    add("C:A.main", 3);
    add("N:gc", 8);
    expect_hottest("File.write 6, A.main 3");
}

Test(profile_stats, hottest_of_mainly_native_is_the_topmost_frame)
{
    add("C:A.main|N:memcpy", 4);
    add("N:main|N:memcpy", 2);
    add("N:main|K:vfs_read", 3);
    expect_hottest("memcpy 6, vfs_read_[k] 3");
}

Test(profile_stats, hottest_in_the_kernel_is_marked)
{
    add("N:main|N:read|K:vfs_read", 3);
    add("N:main|N:vfs_read", 2);
    expect_hottest("vfs_read_[k] 3, vfs_read 2");
}

Test(profile_stats, hottest_are_few_and_ties_go_by_name)
{
    const char *frames[] = {"N:g", "N:f", "N:e", "N:d", "N:c", "N:b", "N:g"};
    for (size_t i = 0; i < G_N_ELEMENTS(frames); i++)
        add(frames[i], 1);
    expect_hottest("g 2, b 1, c 1, d 1, e 1");
}

Test(profile_stats, a_frame_without_a_name_counts_for_its_caller)
{
    add("N:main|N:read|K:[unknown]|K:[unknown]", 5);
    add("N:[unknown]", 9);
    add("N:main|N:[libz.so.1]", 2);
    expect_hottest("read 5, [libz.so.1] 2");

    add("C:A.main|C:" UNKNOWN_JAVA_NAME "|N:[native frames]|N:f", 20);
    expect_hottest("A.main 20");
}

Test(profile_stats, the_code_behind_a_method_handle_counts_for_its_caller)
{
    add("C:A.measure|C:java.lang.invoke.Invokers$Holder.invokeExact_MT|"
        "C:jdk.internal.foreign.abi.DowncallStub.invoke|C:java.lang.invoke.LambdaForm$MH.invoke|"
        "N:strlen",
        3);
    add("C:A.link|C:java.lang.invoke.MethodType.makeImpl", 1);
    expect_hottest("A.measure 3, java.lang.invoke.MethodType.makeImpl 1");
}

Test(profile_stats, no_hottest_without_names)
{
    add("", 2);
    add("N:[unknown]", 1);
    expect_hottest("");
}

Test(profile_stats, ranks_causes_of_unnamed_frames)
{
    Frame gone = {.name = UNKNOWN_JAVA_NAME, .language = LANGUAGE_JAVA, .unnamed_cause = "gone"};
    FrameId id = recording_intern_frame(recording, &gone);
    profile_add_samples(profile, &(Sample){.frames = (FrameId[]){id, id}, .frame_count = 2}, 3);
    add("C:" UNKNOWN_JAVA_NAME, 4);

    g_auto(ProfileStats) stats = profile_stats_compute(profile);
    expect_tallies(stats.unnamed_causes, "gone 6, cause not recorded 4");
}

Test(profile_stats, frames_of_the_largest_count_do_not_overflow)
{
    g_autoptr(GString) frames = g_string_new("C:A.f");
    for (int i = 1; i < 4096; i++)
        g_string_append(frames, "|C:A.f");
    add(frames->str, MAX_SAMPLE_COUNT);

    g_auto(ProfileStats) stats = profile_stats_compute(profile);
    cr_assert_eq(stats.java_frames, 0x1p65);
    expect_tallies(stats.hottest, "A.f 9007199254740992");
}

Test(profile_stats, a_script_s_topmost_function_is_the_hottest)
{
    add("N:main|P:<module>|P:work:10|N:_PyEval_EvalFrameDefault", 20);
    add("N:main|P:<module>|P:work:11|N:write|K:vfs_write", 20);
    add("N:main|V:handle|N:memcpy", 25);
    add("N:main|N:memcpy", 30);
    expect_hottest("work 40, handle 25");
}

Test(profile_stats, goes_by_weight_and_takes_no_ending_for_a_method)
{
    profile = recording_add_profile(recording, &(ProfileIdentity){0}, measure_of(EVENT_ALLOC));
    add_samples(recording, profile, (Sample){.weight = 100}, "N:often|O:byte[]", 50);
    add_samples(recording, profile, (Sample){.weight = 7000}, "N:large|O:byte[]", 1);
    add_samples(recording, profile, (Sample){.weight = 900, .truncation = "cut"}, "N:f|O:Cart", 1);

    g_auto(ProfileStats) stats = profile_stats_compute(profile);
    cr_assert_eq(stats.weight, 8000);
    cr_assert_eq(stats.truncated_weight, 900);
    expect_tallies(stats.hottest, "large 7000, f 900, often 100");
    expect_tallies(stats.endings, "byte[] 7100, Cart 900");
}
