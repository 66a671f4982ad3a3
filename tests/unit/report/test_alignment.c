#include "report/diff/diff.h"
#include "tests/unit/imported.h"

TestSuite(alignment, .init = enter_scratch_folder, .fini = scratch_tear_down);

/* In either order. Returns whether there is a warning. */
static bool assert_each_becomes(const char *first, const char *second, const char *const *expected)
{
    g_auto(Import) one = import_text(first);
    g_auto(Import) other = import_text(second);
    Recording *const sides[] = {one.recording, other.recording, one.recording};
    bool warns = false;
    for (size_t start = 0; start < 2; start++) {
        Recording *aligned[2];
        warns |= alignment_apply(sides + start, aligned) != NULL;
        for (size_t i = 0; i < 2; i++) {
            assert_folded(aligned[i], expected[(start + i) % 2]);
            recording_free(aligned[i]);
        }
    }
    return warns;
}

static bool assert_aligned(const char *first, const char *second, const char *expected)
{
    return assert_each_becomes(first, second, (const char *[]){expected, expected});
}

static void assert_left_alone(const char *first, const char *second)
{
    cr_assert_not(assert_each_becomes(first, second, (const char *[]){first, second}));
}

Test(alignment, what_both_sides_have_is_kept)
{
    const char *both =
        "java;[main];clone3;Shop.main:12;libz.so.1+0x10;libz.so.1+0x20;[libc.so.6];f_[k] 1\n";
    assert_aligned(both, both, both);
}

Test(alignment, threads_and_lines_of_one_side_go)
{
    const char *plain = "java;clone3;Shop.main;a.b.c 3\n";
    assert_aligned("java;[a];clone3;Shop.main:1;a.b.c:5 1\njava;[b];clone3;Shop.main:2;a.b.c:6 2\n",
                   plain, plain);
}

Test(alignment, a_number_that_is_no_line_stays)
{
    assert_left_alone("connect db:5432;a.b:1 1\n", "connect db:6379;a.b:2 1\n");
    assert_aligned("Shop.main:3;kworker/0:1 1\n", "Shop.main;kworker/0:1 1\n",
                   "Shop.main;kworker/0:1 1\n");
}

Test(alignment, a_word_is_a_process_or_a_thread_on_both_sides_or_on_neither)
{
    assert_left_alone("app;Shop.main 5\napp;work 5\n", "app;work 5\n");
    assert_left_alone("app;[a];work 5\n", "app;[a];work 5\napp;work 1\n");

    g_auto(Import) sure = import_text("app;Shop.main 5\n");
    g_auto(Import) doubtful = import_text("app;work 5\n");
    Recording *aligned[2];
    alignment_apply((Recording *[]){sure.recording, doubtful.recording}, aligned);
    const StoredSample *sample = profile_sample(ranked_profile(aligned[1], 0), 0);
    cr_assert_str_eq(
        recording_name(aligned[1], profile_labels(ranked_profile(aligned[1], 0), sample)->process)
            ?: "",
        "app");
    recording_free(aligned[0]);
    recording_free(aligned[1]);
}

Test(alignment, a_process_that_vanished_keeps_its_name)
{
    assert_left_alone("gzip;_start;deflate 5\njava;_start;Shop.main 5\n",
                      "java;_start;Shop.main 5\n");
    assert_left_alone("old;Cart.add 1\n", "new;Shop.main 1\n");
    assert_left_alone("old;Cart.add 1\n", "new;work 1\n");
}

Test(alignment, a_renamed_process_lines_up_with_a_warning)
{
    cr_assert(assert_each_becomes("v1;Shop.main;A.a 1\n", "v2;Shop.main;B.b 1\n",
                                  (const char *[]){"Shop.main;A.a 1\n", "Shop.main;B.b 1\n"}));
    cr_assert_not(assert_aligned("java;Shop.main 1\n", "Shop.main 1\n", "Shop.main 1\n"));
}

Test(alignment, only_the_jvms_frames_go_from_before_java)
{
    assert_left_alone("Cart.add 4\nmain;Shop.run 6\n", "Cart.add 6\nmain;Shop.run 4\n");
}

Test(alignment, ours_meets_async_profilers)
{
    assert_aligned(
        "java;clone3;call_stub;Shop.main;Shop$$Lambda.run;libz.so.1+0x10;libz.so.1+0x20 3\n"
        "java;libc.so.6+0x10;thread_native_entry;Thread::call_run 1\n",
        "[main tid=7];Shop.main_[0];Shop$$Lambda$2.0x7f00.run_[i];/lib/libz.so.1.2.13 3\n"
        "[VM tid=8];clone3;start_thread;thread_native_entry;Thread::call_run 1\n",
        "Shop.main;Shop$$Lambda.run;libz.so 3\nthread_native_entry;Thread::call_run 1\n");
}

Test(alignment, ours_meets_perfs)
{
    assert_aligned("java;start_thread;memset;page_fault_[k];clear_page_[k] 1\n",
                   "VM_Thread;start_thread;memset;page_fault;clear_page 1\n",
                   "start_thread;memset;page_fault_[k];clear_page_[k] 1\n");
}

Test(alignment, samples_keep_their_times)
{
    g_autoptr(Recording) recording = recording_new();
    Profile *profile = add_named_profile(recording, "a");
    add_samples(recording, profile, (Sample){.time_ns = 10}, "N:a", 1);
    add_samples(recording, profile, (Sample){.time_ns = 200}, "N:a", 3);
    Recording *aligned[2];
    alignment_apply((Recording *[]){recording, recording}, aligned);
    const Profile *after = ranked_profile(aligned[1], 0);
    uint64_t sum_of_times = 0;
    for (size_t i = 0; i < after->samples->len; i++)
        sum_of_times += profile_sample(after, i)->time_ns * profile_sample(after, i)->count;
    cr_assert_eq(sum_of_times, 610);
    recording_free(aligned[0]);
    recording_free(aligned[1]);
}
