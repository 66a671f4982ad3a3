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

static void add(const char *frames, unsigned count)
{
    add_samples(recording, profile, (Sample){0}, frames, count);
}

static void expect_tally(Tally tally, const char *name, uint64_t samples)
{
    cr_assert_str_eq(tally.name, name);
    cr_assert_eq(tally.samples, samples);
}

static void expect_hottest(const char *name, uint64_t samples)
{
    g_auto(ProfileStats) stats = profile_stats_compute(profile);
    expect_tally(stats.hottest, name, samples);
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
    cr_assert_eq(stats.samples, 13);
    cr_assert_eq(stats.truncated_samples, 3);
    cr_assert_eq(stats.truncation_causes->len, 2);
    expect_tally(g_array_index(stats.truncation_causes, Tally, 0), "too deep", 2);
    expect_tally(g_array_index(stats.truncation_causes, Tally, 1), "bad frame", 1);
}

Test(profile_stats, hottest_sums_self_time_over_callers_kinds_and_lines)
{
    add("C:A.main|C:A.other", 5);
    add("C:A.main|C:B.get:1", 3);
    add("C:A.main|C:A.other|I:B.get:2", 3);
    expect_hottest("B.get", 6);
}

Test(profile_stats, hottest_of_mainly_java_is_the_topmost_java_frame)
{
    add("C:A.main|C:File.write|N:write|K:vfs_write", 4);
    add("C:A.main|C:File.write|N:memcpy", 2);
    add("C:A.main", 3);
    add("N:gc", 8);
    expect_hottest("File.write", 6);
}

Test(profile_stats, hottest_of_mainly_native_is_the_topmost_frame)
{
    add("C:A.main|N:memcpy", 4);
    add("N:main|N:memcpy", 2);
    add("N:main|K:vfs_read", 3);
    expect_hottest("memcpy", 6);
}

Test(profile_stats, hottest_in_the_kernel_is_marked)
{
    add("N:main|N:read|K:vfs_read", 3);
    expect_hottest("vfs_read_[k]", 3);
}

Test(profile_stats, no_hottest_without_frames)
{
    add("", 2);
    g_auto(ProfileStats) stats = profile_stats_compute(profile);
    cr_assert_null(stats.hottest.name);
}
