#include "base/clock.h"
#include "profile/merge.h"
#include "profile/editing.h"
#include "tests/unit/imported.h"

#include <sys/stat.h>

#define NOON 1750000000

TestSuite(merger, .init = enter_scratch_folder, .fini = scratch_tear_down);

/* One profile in a file, with one stack, taken 2 s into its recording. It lost 3 samples. */
typedef struct {
    const char *name;
    int64_t start;
    double seconds;
    unsigned hz;
    uint64_t count;
} File;

static Recording *read_file(const File *file)
{
    Recording *source = recording_new();
    *recording_facts(source) = (RecordingFacts){
        .frequency_hz = file->hz,
        .start_unix_seconds = file->start,
        .duration_seconds = file->seconds,
        .losses[EVENT_CPU].by_cause[LOSS_COLLECTOR_BEHIND] = 3,
    };
    Profile *profile = add_named_profile(source, file->name);
    add_samples(source, profile, (Sample){.time_ns = 2 * SECOND_NS}, "J:Shop.main", file->count);
    profile_set_throttling(profile, (Throttling){.limit_cores = 2, .throttled_seconds = 1.5});
    profile_add_jvm(profile, &(JvmSummary){.pid = 7, .version = "17"});
    return source;
}

static Import merge(const File *files, size_t count)
{
    Import result = {recording_new(), .warnings = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(Merger) merger = merger_new(result.recording, result.warnings);
    for (const File *file = files; file < files + count; file++) {
        g_autoptr(Recording) source = read_file(file);
        g_autofree char *path = g_strdup_printf("dir/file%td.pb.gz", file - files);
        cr_assert(merger_add(merger, source, path, NULL));
    }
    cr_assert(merger_finish(merger, NULL));
    return result;
}
#define MERGE(...) merge((File[]){__VA_ARGS__}, G_N_ELEMENTS(((File[]){__VA_ARGS__})))

static void assert_warns(const Import *import, const char *expected)
{
    g_ptr_array_add(import->warnings, NULL);
    g_autofree char *all = g_strjoinv("\n", (char **)import->warnings->pdata);
    cr_assert(*expected ? strstr(all, expected) != NULL : !*all, "%s", all);
}

Test(merger, files_of_one_recording_share_its_facts)
{
    g_auto(Import) all = MERGE({"a", NOON, 60, 99, 10}, {"b", NOON, 60, 99, 5});
    cr_assert_eq(recording_facts(all.recording)->duration_seconds, 60);
    cr_assert_eq(recording_lost_count(all.recording, EVENT_CPU), 3);
    cr_assert_str_eq(profile_identity(ranked_profile(all.recording, 1))->name, "b");
    assert_warns(&all, "");
}

Test(merger, recordings_at_different_times_follow_each_other_without_a_gap)
{
    g_auto(Import) all =
        MERGE({"a", NOON + 3600, 30, 99, 10}, {"a", NOON, 60, 99, 20}, {"b", NOON, 60, 99, 5});
    const RecordingFacts *facts = recording_facts(all.recording);
    cr_assert(facts->start_unix_seconds == NOON && facts->duration_seconds == 90);
    cr_assert_eq(recording_lost_count(all.recording, EVENT_CPU), 6);

    const Profile *both = ranked_profile(all.recording, 0);
    cr_assert_eq(profile_sample_count(both), 30);
    cr_assert_eq(profile_duration_seconds(both), 90);
    cr_assert_eq(profile_sample(both, 0)->time_ns, 62 * SECOND_NS);
    cr_assert_eq(profile_sample(both, 1)->time_ns, 2 * SECOND_NS);
    cr_assert_eq(profile_throttling(both).throttled_seconds, 3);
    cr_assert_eq(profile_jvm_count(both), 1);
    cr_assert_eq(profile_duration_seconds(ranked_profile(all.recording, 1)), 60);
}

static Import merge_two(Recording *one, Recording *other)
{
    Import all = {recording_new(), .warnings = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(Merger) merger = merger_new(all.recording, all.warnings);
    cr_assert(merger_add(merger, one, "one", NULL) && merger_add(merger, other, "other", NULL));
    cr_assert(merger_finish(merger, NULL));
    return all;
}

Test(merger, the_losses_of_two_nodes_in_one_range_add_up)
{
    g_autoptr(Recording) one = read_file(&(File){"a", NOON, 60, 19, 10});
    g_autoptr(Recording) other = read_file(&(File){"b", NOON, 60, 19, 5});
    recording_facts(other)->losses[EVENT_CPU].by_cause[LOSS_COLLECTOR_BEHIND] = 7;
    g_auto(Import) all = merge_two(one, other);
    cr_assert_eq(recording_facts(all.recording)->duration_seconds, 60);
    cr_assert_eq(recording_lost_count(all.recording, EVENT_CPU), 10);
}

Test(merger, a_unit_with_equally_many_samples_on_two_nodes_is_no_copy)
{
    g_autoptr(Recording) one = read_file(&(File){"cron", NOON, 60, 19, 3});
    g_autoptr(Recording) other = read_file(&(File){"cron", NOON, 60, 19, 3});
    profile_adjust_samples(recording_profile(other, 0), 0, 1, SECOND_NS, 1);
    g_auto(Import) all = merge_two(one, other);
    cr_assert_eq(recording_sample_count(all.recording, EVENT_CPU), 6);
    cr_assert_eq(all.warnings->len, 0);
}

Test(merger, a_window_without_samples_adds_its_time_and_its_losses)
{
    g_auto(Import) all = MERGE({"a", NOON, 15, 19, 10}, {"a", NOON + 15, 15, 19, 0});
    cr_assert_eq(recording_facts(all.recording)->duration_seconds, 30);
    cr_assert_eq(recording_lost_count(all.recording, EVENT_CPU), 6);
}

Test(merger, recordings_that_overlap_keep_their_distance)
{
    g_auto(Import) all = MERGE({"a", NOON, 60, 99, 10}, {"b", NOON + 10, 60, 99, 5});
    cr_assert_eq(recording_facts(all.recording)->duration_seconds, 70);
    cr_assert_eq(profile_sample(ranked_profile(all.recording, 1), 0)->time_ns, 12 * SECOND_NS);

    g_auto(Import) in_turn = MERGE({"a", NOON, 10.5, 99, 10}, {"a", NOON + 10, 10, 99, 5});
    cr_assert_eq(recording_facts(in_turn.recording)->duration_seconds, 20.5);
}

Test(merger, a_slower_rate_is_scaled_up)
{
    g_auto(Import) all = MERGE({"a", NOON, 60, 99, 990}, {"b", NOON, 60, 19, 380});
    cr_assert_eq(recording_facts(all.recording)->frequency_hz, 99);
    cr_assert_eq(profile_sample_count(ranked_profile(all.recording, 0)), 1980);
    cr_assert_eq(recording_sample_count(all.recording, EVENT_CPU), 2970);
    assert_warns(&all, "dir/file1.pb.gz, at 19 Hz, are scaled to 99 Hz");
}

Test(merger, scaling_keeps_the_sum_of_single_samples)
{
    g_autoptr(Recording) recording = recording_new();
    Profile *profile = add_named_profile(recording, "a");
    for (int i = 0; i < 990; i++)
        add_samples(recording, profile, (Sample){.time_ns = NO_TIME}, "N:a", 1);
    profile_adjust_samples(profile, 0, 990, SECOND_NS, 100.0 / 99);
    cr_assert_eq(profile_sample_count(profile), 1000);
    cr_assert_eq(profile_sample(profile, 0)->time_ns, NO_TIME);
}

Test(merger, a_file_without_a_rate_leaves_the_rate_unknown)
{
    g_auto(Import) all = MERGE({"a", NOON, 60, 99, 10}, {NULL, 0, 0, 0, 5});
    cr_assert_eq(recording_facts(all.recording)->frequency_hz, 0);
    cr_assert_eq(recording_sample_count(all.recording, EVENT_CPU), 15);
    assert_warns(&all, "dir/file1.pb.gz gives no rate");
}

Test(merger, a_file_without_a_duration_leaves_that_of_its_profile_unknown)
{
    g_auto(Import) all = MERGE({NULL, 0, 0, 100, 5}, {NULL, NOON, 60, 100, 10});
    cr_assert_eq(profile_duration_seconds(ranked_profile(all.recording, 0)), 0);
}

Test(merger, periods_beside_samples_are_pointed_out)
{
    g_auto(Import) all = MERGE({NULL, 0, 0, 0, 10101010}, {NULL, 0, 0, 0, 5});
    assert_warns(&all, "dir/file0.pb.gz seems to count cycles");
}

Test(merger, files_without_identity_become_one_profile)
{
    g_auto(Import) all = MERGE({NULL, NOON, 30, 100, 10}, {NULL, NOON, 30, 100, 10});
    const Profile *profile = ranked_profile(all.recording, 0);
    cr_assert_str_eq(profile_identity(profile)->name, "file0+file1");
    cr_assert_eq(profile_sample_count(profile), 20);
}

Test(merger, a_copy_of_our_file_counts_once)
{
    g_auto(Import) all = MERGE({"a", NOON, 60, 99, 10}, {"a", NOON, 60, 99, 10});
    cr_assert_eq(recording_sample_count(all.recording, EVENT_CPU), 10);
    assert_warns(&all, "dir/file1.pb.gz is left out");
}

Test(merger, a_file_under_two_names_counts_once)
{
    scratch_write("a", "x;y 4\n");
    cr_assert_eq(symlink("a", "link"), 0);
    g_auto(Import) all = import_files("a link");
    cr_assert_eq(recording_sample_count(all.recording, EVENT_CPU), 4);
    assert_warns(&all, "link is left out, as it holds the same samples as a");
}

Test(merger, the_sum_of_all_files_is_limited)
{
    scratch_write("a", "x 9007199254740992\n");
    scratch_write("b", "x 1\n");
    assert_import_fails("a b", "b: the counts add up");
}

#define OLD_SUMMARY                                                                                \
    "{\"format\": 1, \"frequency_hz\": 99, \"duration_seconds\": 60.0, \"lost_samples\": 2,"       \
    " \"start_unix_seconds\": 1750000000, \"profiles\": [{\"name\": \"shop/a\", \"pod\": \"a\","   \
    " \"cpu_limit_cores\": 2.0, \"files\": {\"folded\": \"%s\", \"pprof\": null}, \"jvms\":"       \
    " [{\"pid\": 7, \"version\": \"17\", \"helper\": \"skipped\", \"reason\": \"why\"}]}]}"

static void write_old_report(const char *folded_name)
{
    g_autofree char *summary = g_strdup_printf(OLD_SUMMARY, folded_name);
    scratch_write("old/summary.json", summary);
    scratch_write("old/a.folded", "java;[main];Shop.main 4\n");
    scratch_write("old/a.html", "<!doctype html>\n");
}

Test(merger, a_folder_without_pprof_files_keeps_its_facts)
{
    write_old_report("a.folded");
    const char *forms[] = {"old", "old/a.folded old/a.html old/summary.json"};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_auto(Import) all = import_files(forms[i]);
        const Profile *profile = ranked_profile(all.recording, 0);
        const RecordingFacts *facts = recording_facts(all.recording);
        cr_assert(facts->frequency_hz == 99 && facts->duration_seconds == 60);
        cr_assert(!facts->truncation_is_unknown && all.has_folded_threads);
        cr_assert_eq(recording_lost_count(all.recording, EVENT_CPU), 2);
        cr_assert_eq(recording_sample_count(all.recording, EVENT_CPU), 4);
        cr_assert_str_eq(profile_identity(profile)->pod, "a");
        cr_assert_eq(profile_throttling(profile).limit_cores, 2);
        cr_assert_eq(profile_jvm(profile, 0)->helper, HELPER_SKIPPED);
    }
}

Test(merger, a_summary_cannot_lead_out_of_its_folder)
{
    scratch_write("outside", "x 1\n");
    write_old_report("../outside");
    assert_import_fails("old", "old/summary.json: profile 1 does not name files of this folder");
    scratch_write("old/summary.json", "{\"format\": 2, \"profiles\": []}");
    assert_import_fails("old", "old/summary.json: it is no summary of format 1");
    scratch_write("old/summary.json", "{\n");
    assert_import_fails("old", "old/summary.json: line 2 is no valid JSON");
    assert_import_fails(".", ". is no report folder");
}

Test(merger, a_link_or_a_pipe_in_a_folder_is_not_read)
{
    scratch_write("outside", "x 1\n");
    write_old_report("link");
    cr_assert_eq(symlink("../outside", "old/link"), 0);
    assert_import_fails("old", "old/link is no plain file");
    write_old_report("pipe");
    cr_assert_eq(mkfifo("old/pipe", 0600), 0);
    assert_import_fails("old", "old/pipe is no plain file");
    cr_assert_eq(rename("old/pipe", "old/summary.json"), 0);
    assert_import_fails("old", "old/summary.json is no plain file");
}

Test(merger, a_missing_pprof_file_is_pointed_out)
{
    write_old_report("a.folded");
    scratch_write("old/summary.json", "{\"format\": 1, \"profiles\": [{\"files\":"
                                      " {\"folded\": \"a.folded\", \"pprof\": \"a.pb.gz\"}}]}");
    g_auto(Import) all = import_files("old");
    cr_assert_eq(recording_sample_count(all.recording, EVENT_CPU), 4);
    assert_warns(&all, "old/a.pb.gz is missing");
}
