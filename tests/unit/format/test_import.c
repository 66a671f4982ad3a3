#include "base/clock.h"
#include "format/pprof/writer.h"
#include "profile/editing.h"
#include "tests/unit/imported.h"

#include <sys/stat.h>

#define NOON 1750000000

TestSuite(import, .init = enter_scratch_folder, .fini = scratch_tear_down);

/* One profile in a file, with one stack, taken 2 s into its recording. It lost 3 samples. */
typedef struct {
    const char *name;
    int64_t start;
    double seconds;
    unsigned hz;
    uint64_t count;
    uint64_t id; /* 0 as in release 0.2.0 */
    const char *container_id;
    Measure measure;
    uint64_t weight;
} File;

static Recording *make_recording(const File *file)
{
    Recording *recording = recording_new();
    recording->facts = (RecordingFacts){
        .id = file->id,
        .frequency_hz = file->hz,
        .start_unix_seconds = file->start,
        .duration_seconds = file->seconds,
    };
    recording->facts.losses[file->measure.event].by_cause[LOSS_COLLECTOR_BEHIND] = 3;
    ProfileIdentity identity = {.name = file->name, .container_id = file->container_id};
    Profile *profile = recording_add_profile(recording, &identity, file->measure);
    Sample sample = {.time_ns = 2 * SECOND_NS, .weight = file->weight, .tid = 8, .state = "lock"};
    add_samples(recording, profile, sample, "J:Shop.main", file->count);
    profile->throttling = (Throttling){.limit_cores = 2, .throttled_seconds = 1.5};
    profile_add_jvm(profile, &(JvmSummary){.pid = 7, .version = "17"});
    return recording;
}

static void save(const char *path, Recording *recording)
{
    scratch_write(path, "");
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    FILE *out = fopen(path, "we");
    pprof_write(recording, (const Profile *const *)profiles->pdata, profiles->len, out);
    cr_assert_eq(fclose(out), 0);
}

static void save_file(const char *path, const File *file)
{
    g_autoptr(Recording) recording = make_recording(file);
    save(path, recording);
}

/* Most files need only their first fields. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* Returns their paths, dir/file0.pb.gz and so on. */
static const char *save_files(const File *files, size_t count)
{
    g_autoptr(GString) paths = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = g_strdup_printf("dir/file%zu.pb.gz", i);
        save_file(path, &files[i]);
        g_string_append_printf(paths, "%s%s", i ? " " : "", path);
    }
    return g_intern_string(paths->str);
}
#define FILES(...) save_files((File[]){__VA_ARGS__}, G_N_ELEMENTS(((File[]){__VA_ARGS__})))
#define MERGE(...) import_files(FILES(__VA_ARGS__))

static void assert_warns(const Import *import, const char *expected)
{
    g_ptr_array_add(import->warnings, NULL);
    g_autofree char *all = g_strjoinv("\n", (char **)import->warnings->pdata);
    cr_assert(*expected ? strstr(all, expected) != NULL : !*all, "%s", all);
}

Test(import, files_of_one_recording_share_its_facts)
{
    g_auto(Import) all = MERGE({"a", NOON, 60, 99, 10}, {"b", NOON, 60, 99, 5});
    cr_assert_eq(all.recording->facts.duration_seconds, 60);
    cr_assert_eq(recording_lost_count(all.recording, EVENT_CPU), 3);
    cr_assert_str_eq(ranked_profile(all.recording, 1)->identity.name, "b");
    assert_warns(&all, "");
}

Test(import, recordings_at_different_times_follow_each_other_without_a_gap)
{
    g_auto(Import) all =
        MERGE({"a", NOON + 3600, 30, 99, 10}, {"a", NOON, 60, 99, 20}, {"b", NOON, 60, 99, 5});
    const RecordingFacts *facts = &all.recording->facts;
    cr_assert(facts->start_unix_seconds == NOON && facts->duration_seconds == 90);
    cr_assert_eq(recording_lost_count(all.recording, EVENT_CPU), 6);

    const Profile *both = ranked_profile(all.recording, 0);
    cr_assert_eq(both->totals.count, 30);
    cr_assert_eq(profile_duration_seconds(both), 90);
    cr_assert_eq(profile_sample(both, 0)->time_ns, 62 * SECOND_NS);
    cr_assert_eq(profile_sample(both, 1)->time_ns, 2 * SECOND_NS);
    cr_assert_eq(both->throttling.throttled_seconds, 3);
    cr_assert_eq(both->throttling.limit_cores, 2);
    cr_assert_eq(both->jvms->len, 1);
    cr_assert_eq(profile_duration_seconds(ranked_profile(all.recording, 1)), 60);
}

static Import merge_two(Recording *one, Recording *other)
{
    save("one/a.pb.gz", one);
    save("other/a.pb.gz", other);
    return import_files("one/a.pb.gz other/a.pb.gz");
}

Test(import, the_losses_of_two_nodes_in_one_range_add_up)
{
    g_autoptr(Recording) one = make_recording(&(File){"a", NOON, 60, 19, 10});
    g_autoptr(Recording) other = make_recording(&(File){"b", NOON, 60, 19, 5});
    other->facts.losses[EVENT_CPU].by_cause[LOSS_COLLECTOR_BEHIND] = 7;
    g_auto(Import) all = merge_two(one, other);
    cr_assert_eq(all.recording->facts.duration_seconds, 60);
    cr_assert_eq(recording_lost_count(all.recording, EVENT_CPU), 10);
}

Test(import, nodes_with_equally_many_losses_both_count)
{
    g_auto(Import) all = MERGE({"a", NOON, 60, 19, 10, .id = 1}, {"b", NOON, 60, 19, 5, .id = 2},
                               {"c", NOON, 60, 19, 5, .id = 2});
    cr_assert_eq(all.recording->facts.duration_seconds, 60);
    cr_assert_eq(recording_lost_count(all.recording, EVENT_CPU), 6);

    g_autoptr(Recording) one = make_recording(&(File){"a", NOON, 60, 19, 10});
    g_autoptr(Recording) other = make_recording(&(File){"b", NOON, 60, 19, 5});
    g_auto(Import) without_ids = merge_two(one, other);
    cr_assert_eq(recording_lost_count(without_ids.recording, EVENT_CPU), 6);
}

Test(import, files_of_an_old_recording_count_its_losses_once_from_any_folders)
{
    g_autoptr(Recording) one = make_recording(&(File){"a", NOON, 60, 19, 10});
    g_autoptr(Recording) other = make_recording(&(File){"b", NOON, 60, 19, 5});
    one->facts.collector_cpu_seconds = other->facts.collector_cpu_seconds = 1;
    other->facts.peak_memory_bytes = 9; /* only this file was finished */
    g_auto(Import) all = merge_two(one, other);
    cr_assert_eq(recording_lost_count(all.recording, EVENT_CPU), 3);
    cr_assert_eq(all.recording->facts.collector_cpu_seconds, 1);
    cr_assert_eq(all.recording->facts.peak_memory_bytes, 9);
}

Test(import, a_unit_with_equally_many_samples_on_two_nodes_is_no_copy)
{
    g_autoptr(Recording) one = make_recording(&(File){"cron", NOON, 60, 19, 3});
    g_autoptr(Recording) other = make_recording(&(File){"cron", NOON, 60, 19, 3});
    profile_edit_samples(recording_profile(other, 0))->time_ns++;
    g_auto(Import) all = merge_two(one, other);
    cr_assert_eq(all.recording->totals[EVENT_CPU].count, 6);
    cr_assert_eq(profile_duration_seconds(ranked_profile(all.recording, 0)), 60);
    cr_assert_eq(ranked_profile(all.recording, 0)->throttling.limit_cores, 4);
    cr_assert_eq(all.warnings->len, 0);
}

Test(import, parts_of_a_container_count_its_throttling_once)
{
    g_auto(Import) pids = MERGE({"a", NOON, 60, 19, 3, .id = 1}, {"a", NOON, 60, 19, 4, .id = 1});
    const Profile *both = ranked_profile(pids.recording, 0);
    cr_assert(both->totals.count == 7 && profile_duration_seconds(both) == 60);
    cr_assert_eq(both->throttling.throttled_seconds, 1.5);
}

Test(import, time_that_is_sampled_twice_counts_twice_only_on_one_node)
{
    g_auto(Import) unit = MERGE({"cron", NOON, 60, 19, 3}, {"cron", NOON + 30, 60, 19, 3});
    cr_assert_float_eq(profile_duration_seconds(ranked_profile(unit.recording, 0)), 90, 1e-9);
    g_auto(Import) container = MERGE({"a", NOON, 60, 19, 3, .container_id = "12ab"},
                                     {"a", NOON + 30, 60, 19, 3, .container_id = "12ab"});
    cr_assert_eq(profile_duration_seconds(ranked_profile(container.recording, 0)), 120);
    g_auto(Import) brief =
        MERGE({"cron", NOON, 0.5, 19, 3, .id = 1}, {"cron", NOON, 0.5, 19, 3, .id = 2});
    cr_assert_eq(brief.recording->facts.duration_seconds, 0.5);
}

static uint64_t id_of(const char *paths)
{
    g_auto(Import) import = import_files(paths);
    cr_assert_neq(import.recording->facts.id, 0);
    return import.recording->facts.id;
}

Test(import, the_id_of_the_result_goes_by_its_inputs)
{
    for (uint64_t id = 1; id <= 4; id++)
        save_file((char[]){(char)('0' + id), '\0'}, &(File){"a", NOON, 60, 19, 3, .id = id});
    cr_assert_eq(id_of("2"), 2);
    cr_assert_eq(id_of("1 4"), id_of("4 1"));
    cr_assert(id_of("1 4") != id_of("2 3") && id_of("1 4") != id_of("1 4 2"));

    scratch_write("x/cpu", "a;b 1\nb;a 1\n");
    scratch_write("y/cpu", "a;b 1\nb;a 1\n");
    scratch_write("z/cpu", "a;b 1\nb;b 1\n");
    scratch_write("w/cpu", "a;c 1\nc;a 1\n");
    cr_assert_eq(id_of("x/cpu"), id_of("y/cpu"));
    cr_assert(id_of("x/cpu") != id_of("z/cpu") && id_of("x/cpu") != id_of("w/cpu"));
}

Test(import, a_window_without_samples_adds_its_time_and_its_losses)
{
    g_auto(Import) all = MERGE({"a", NOON, 15, 19, 10}, {"a", NOON + 15, 15, 19, 0});
    cr_assert_eq(all.recording->facts.duration_seconds, 30);
    cr_assert_eq(recording_lost_count(all.recording, EVENT_CPU), 6);
}

Test(import, recordings_that_overlap_keep_their_distance)
{
    g_auto(Import) all = MERGE({"a", NOON, 60, 99, 10}, {"b", NOON + 10, 60, 99, 5});
    cr_assert_eq(all.recording->facts.duration_seconds, 70);
    cr_assert_eq(profile_sample(ranked_profile(all.recording, 1), 0)->time_ns, 12 * SECOND_NS);

    g_auto(Import) in_turn = MERGE({"a", NOON, 10.5, 99, 10}, {"a", NOON + 10, 10, 99, 5});
    cr_assert_eq(in_turn.recording->facts.duration_seconds, 20.5);
}

Test(import, a_slower_rate_is_scaled_up)
{
    g_auto(Import) all = MERGE({"a", NOON, 60, 99, 990}, {"b", NOON, 60, 19, 380});
    cr_assert_eq(all.recording->facts.frequency_hz, 99);
    cr_assert_eq(ranked_profile(all.recording, 0)->totals.count, 1980);
    cr_assert_eq(all.recording->totals[EVENT_CPU].count, 2970);
    assert_warns(&all, "dir/file1.pb.gz, at 19 Hz, are scaled to 99 Hz");
}

Test(import, scaling_keeps_the_sum_of_single_samples)
{
    g_autoptr(Recording) slow = make_recording(&(File){"a", NOON, 60, 99, 0});
    for (int i = 0; i < 990; i++)
        add_samples(slow, recording_profile(slow, 0), (Sample){.time_ns = NO_TIME}, "N:a", 1);
    g_autoptr(Recording) fast = make_recording(&(File){"b", NOON - 60, 60, 100, 1});
    for (int order = 0; order < 2; order++) {
        g_auto(Import) all = order ? merge_two(slow, fast) : merge_two(fast, slow);
        cr_assert_eq(ranked_profile(all.recording, 0)->totals.count, 1000);
        cr_assert_eq(profile_sample(ranked_profile(all.recording, 0), 0)->time_ns, NO_TIME);
    }
}

Test(import, files_with_and_without_a_rate_are_refused)
{
    const char *message = "cannot add dir/file1.pb.gz to dir/file0.pb.gz: it gives no rate, so its "
                          "counts may be worth far more or less than the other's samples at 99 Hz";
    assert_import_fails(FILES({"a", NOON, 60, 99, 9000}, {NULL, 0, 0, 0, 5000000}), message);
    assert_import_fails("dir/file1.pb.gz dir/file0.pb.gz", message);
}

Test(import, an_idle_window_lends_no_rate_to_a_file_without_one)
{
    g_auto(Import) all =
        MERGE({"a", NOON, 15, 19, 0}, {NULL, 0, 0, 0, 5}, {"a", NOON + 15, 15, 99, 0});
    cr_assert_eq(all.recording->facts.frequency_hz, 0);
    cr_assert_eq(all.recording->totals[EVENT_CPU].count, 5);
}

#define WALL                                                                                       \
    {                                                                                              \
        EVENT_WALL, UNIT_MICROSECONDS                                                              \
    }
#define ALLOC                                                                                      \
    {                                                                                              \
        EVENT_ALLOC, UNIT_BYTES                                                                    \
    }

Test(import, weights_add_up_unscaled_beside_other_events)
{
    g_auto(Import) all =
        MERGE({"a", NOON, 60, 19, 19, .id = 1},
              {"a", NOON, 60, 19, 2, .id = 1, .measure = ALLOC, .weight = 4096},
              {"a", NOON + 60, 60, 38, 1, .id = 2, .measure = ALLOC, .weight = 100},
              {"a", NOON + 60, 60, 38, 2, .id = 2});
    cr_assert_eq(all.recording->totals[EVENT_CPU].weight, 40);
    cr_assert_eq(recording_lost_count(all.recording, EVENT_CPU), 9);
    cr_assert_eq(recording_lost_count(all.recording, EVENT_ALLOC), 6);
    const Profile *alloc = ranked_profile(all.recording, 1);
    cr_assert(alloc->totals.weight == 4196 && alloc->totals.count == 3);
    cr_assert_eq(alloc->throttling.throttled_seconds, 3);
    const Labels *labels = profile_labels(alloc, profile_sample(alloc, 1));
    cr_assert_eq(labels->tid, 8);
    cr_assert_str_eq(recording_name(all.recording, labels->state), "lock");
}

Test(import, another_event_without_a_rate_leaves_the_cores_known)
{
    g_auto(Import) all =
        MERGE({"a", NOON, 60, 99, 10}, {NULL, .count = 1, .measure = ALLOC, .weight = 8});
    cr_assert_eq(all.recording->facts.frequency_hz, 99);
    cr_assert_eq(profile_duration_seconds(ranked_profile(all.recording, 0)), 60);
    cr_assert_eq(profile_duration_seconds(ranked_profile(all.recording, 1)), 0);
}

Test(import, unlike_units_of_one_event_are_refused)
{
    assert_import_fails(
        FILES({"a", .count = 1, .measure = WALL, .weight = 5000},
              {"b", .count = 5, .measure = {EVENT_WALL, UNIT_SAMPLES}}),
        "cannot add dir/file1.pb.gz to dir/file0.pb.gz: it has wall in samples, and "
        "the other in microseconds");
}

Test(import, only_the_events_that_are_asked_for_are_taken)
{
    const char *paths =
        FILES({"a", NOON, 60, 99, 10}, {"a", .count = 1, .measure = WALL, .weight = 9});
    stated_measure.events = EVENT_BIT(EVENT_CPU);
    g_auto(Import) cpu = import_files(paths);
    cr_assert_eq(recording_events(cpu.recording), EVENT_BIT(EVENT_CPU));
    cr_assert_eq(cpu.recording->facts.duration_seconds, 60);
    cr_assert_eq(recording_lost_count(cpu.recording, EVENT_WALL), 0);

    stated_measure.events |= EVENT_BIT(EVENT_ALLOC);
    assert_import_fails(
        paths, "in these files: --event asks for alloc, but there are only samples of cpu, wall");
    assert_import_fails("dir/file0.pb.gz", "dir/file0.pb.gz: --event asks for alloc");
}

Test(import, the_events_of_one_name_are_one_container)
{
    scratch_write("app.folded", "a 1\n");
    scratch_write("app.alloc.folded", "a 64\n");
    g_auto(Import) all = import_files("app.folded app.alloc.folded");
    cr_assert_eq(all.recording->totals[EVENT_ALLOC].weight, 64);
    for (guint rank = 0; rank < 2; rank++)
        cr_assert_str_eq(ranked_profile(all.recording, rank)->identity.name, "app");
}

Test(import, a_file_without_a_duration_leaves_that_of_its_profile_unknown)
{
    g_auto(Import) all = MERGE({NULL, 0, 0, 100, 5}, {NULL, NOON, 60, 100, 10});
    cr_assert_eq(profile_duration_seconds(ranked_profile(all.recording, 0)), 0);
}

Test(import, periods_beside_samples_are_refused)
{
    scratch_write("perf", "a 10101010\nb 20202020\nc 10101010\nfirst 1\n");
    scratch_write("counts", "a 90000\nb 5\n");
    assert_import_fails("perf counts", "cannot add perf to counts: it seems to count cycles");
    assert_import_fails("counts perf", "cannot add perf to counts: it seems to count cycles");
}

Test(import, files_without_identity_become_one_profile)
{
    g_auto(Import) all = MERGE({NULL, NOON, 30, 100, 10}, {NULL, NOON, 30, 100, 10});
    const Profile *profile = ranked_profile(all.recording, 0);
    cr_assert_str_eq(profile->identity.name, "file0+file1");
    cr_assert_eq(profile->totals.count, 20);
}

Test(import, a_copy_of_our_file_counts_once)
{
    g_auto(Import) all = MERGE({"a", NOON, 60, 99, 10}, {"a", NOON, 60, 99, 10});
    cr_assert_eq(all.recording->totals[EVENT_CPU].count, 10);
    assert_warns(&all, "dir/file1.pb.gz is left out");
}

Test(import, a_copy_of_many_profiles_gets_one_warning)
{
    for (size_t i = 0; i < 2; i++) {
        g_autoptr(Recording) recording = make_recording(&(File){"a", NOON, 60, 99, 10});
        add_samples(recording, add_named_profile(recording, "b"), (Sample){0}, "N:x", 1);
        save(i ? "copy" : "first", recording);
    }
    g_auto(Import) all = import_files("first copy");
    cr_assert_eq(all.recording->totals[EVENT_CPU].count, 11);
    cr_assert_eq(all.warnings->len, 1);
}

Test(import, a_file_under_two_names_counts_once)
{
    scratch_write("a", "x;y 4\n");
    cr_assert_eq(symlink("a", "link"), 0);
    g_auto(Import) all = import_files("a link");
    cr_assert_eq(all.recording->totals[EVENT_CPU].count, 4);
    assert_warns(&all, "link is left out, as it holds the same samples as a");
}

Test(import, the_sum_of_all_files_is_limited)
{
    scratch_write("a", "x 9007199254740992\n");
    scratch_write("b", "x 1\n");
    assert_import_fails("a b", "b: the counts add up");
}

#define OLD_SUMMARY                                                                                \
    "{\"format\": 1, \"frequency_hz\": 99, \"duration_seconds\": 60.0, \"lost_samples\": 2,"       \
    " \"start_unix_seconds\": 1750000000, \"profiles\": [{\"name\": \"shop/a\", \"pod\": \"a\","   \
    " \"cpu_limit_cores\": 2.0, \"files\": {\"folded\": \"%s\", \"pprof\": null}, \"jvms\":"       \
    " [{\"pid\": 7, \"version\": \"17\", \"helper\": \"skipped\", \"reason\": \"why\","            \
    " \"virtual_threads\": true}]}]}"

static void write_old_report(const char *folded_name)
{
    g_autofree char *summary = g_strdup_printf(OLD_SUMMARY, folded_name);
    scratch_write("old/summary.json", summary);
    scratch_write("old/a.folded", "java;[main];Shop.main 4\n");
    scratch_write("old/a.html", "<!doctype html>\n");
}

Test(import, a_folder_without_pprof_files_keeps_its_facts)
{
    write_old_report("a.folded");
    const char *forms[] = {"old", "old/a.folded old/a.html old/summary.json"};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_auto(Import) all = import_files(forms[i]);
        const Profile *profile = ranked_profile(all.recording, 0);
        const RecordingFacts *facts = &all.recording->facts;
        cr_assert(facts->frequency_hz == 99 && facts->duration_seconds == 60);
        cr_assert(!facts->truncation_is_unknown && all.has_folded_threads);
        cr_assert_eq(recording_lost_count(all.recording, EVENT_CPU), 2);
        cr_assert_eq(all.recording->totals[EVENT_CPU].count, 4);
        cr_assert_str_eq(profile->identity.pod, "a");
        cr_assert_eq(profile->throttling.limit_cores, 2);
        cr_assert_eq(profile_jvm(profile, 0)->helper, HELPER_SKIPPED);
        cr_assert(profile_jvm(profile, 0)->has_virtual_threads);
    }
}

Test(import, a_folder_is_read_with_all_its_events)
{
    save_file("new/a.pb.gz", &(File){"a", NOON, 60, 99, 10, .id = 1});
    save_file("new/a.wall.pb.gz",
              &(File){"a", NOON, 60, 99, 1, .id = 1, .measure = WALL, .weight = 70});
    save_file("new/b.wall.pb.gz",
              &(File){"b", NOON, 60, 99, 1, .id = 1, .measure = WALL, .weight = 30});
    scratch_write("new/b.wall.folded", "Shop.main 30\n");
    scratch_write(
        "new/summary.json",
        "{\"format\": 1, \"profiles\": [{\"files\": {\"pprof\": \"a.pb.gz\"}, \"events\":"
        " {\"wall\": {\"files\": {\"pprof\": \"a.wall.pb.gz\"}}}},"
        " {\"files\": {\"folded\": null, \"pprof\": null}, \"events\": {\"wall\": {\"files\":"
        " {\"pprof\": \"b.wall.pb.gz\", \"folded\": \"b.wall.folded\"}}}}]}");
    const char *forms[] = {"new", "new/b.wall.folded new/b.wall.pb.gz new/summary.json",
                           "new/b.wall.folded new/a.pb.gz new/a.wall.pb.gz new/b.wall.pb.gz"};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_auto(Import) all = import_files(forms[i]);
        cr_assert_eq(all.recording->totals[EVENT_CPU].weight, 10);
        cr_assert_eq(all.recording->totals[EVENT_WALL].weight, 100);
        cr_assert_eq(recording_lost_count(all.recording, EVENT_WALL), 3);
    }
    cr_assert_eq(unlink("new/b.wall.pb.gz"), 0);
    assert_import_fails("new", "cannot open new/b.wall.pb.gz");
}

Test(import, a_summary_cannot_lead_out_of_its_folder)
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

Test(import, a_link_or_a_pipe_in_a_folder_is_not_read)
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

Test(import, a_missing_pprof_file_is_pointed_out)
{
    write_old_report("a.folded");
    scratch_write("old/summary.json", "{\"format\": 1, \"profiles\": [{\"files\":"
                                      " {\"folded\": \"a.folded\", \"pprof\": \"a.pb.gz\"}}]}");
    g_auto(Import) all = import_files("old");
    cr_assert_eq(all.recording->totals[EVENT_CPU].count, 4);
    assert_warns(&all, "old/a.pb.gz is missing");
}
