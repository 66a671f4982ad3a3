#include "report/report.h"
#include "tests/unit/stack_notation.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <jansson.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char *scratch;
static Recording *recording;

/* Each test is a process of its own, which works in a new folder. */
static void set_up(void)
{
    scratch = g_dir_make_tmp("jprof-report-XXXXXX", NULL);
    cr_assert_eq(chdir(scratch), 0);
    g_unsetenv("SUDO_UID");
    g_unsetenv("SUDO_GID");

    recording = recording_new();
    ProfileIdentity identity = {.name = "shop/cart",
                                .cgroup = "/a/b",
                                .container_id = "41ab",
                                .container = "app",
                                .image = "cart:1",
                                .pod = "cart",
                                .namespace = "shop"};
    Profile *profile = recording_add_profile(recording, &identity, measure_of(EVENT_CPU));
    profile->throttling = (Throttling){1.5, 0.75};
    Sample sample = {.process = "java", .thread = "main"};
    add_samples(recording, profile, sample, "C:A.main:3|I:B.get:7", 9);
    sample.truncation = "too deep";
    add_samples(recording, profile, sample, "C:" UNKNOWN_JAVA_NAME, 1);
    profile_add_jvm(profile, &(JvmSummary){7, "17.0.15", HELPER_LOADED, NULL, true});
    profile_add_jvm(profile, &(JvmSummary){8, NULL, HELPER_SKIPPED, "not HotSpot", false});
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

static void tear_down(void)
{
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    g_free(scratch);
    recording_free(recording);
}

TestSuite(report, .init = set_up, .fini = tear_down);

static Report *open_report(const char *folder)
{
    Report *report = report_new(folder, &(ReportOptions){0}, NULL);
    cr_assert_not_null(report);
    return report;
}

static void write_report(const char *folder)
{
    g_autoptr(Report) report = open_report(folder);
    cr_assert(report_write(report, recording, NULL));
}

static void expect_refusal(const char *folder, const char *cause)
{
    g_autoptr(GError) error = NULL;
    cr_assert_null(report_new(folder, &(ReportOptions){0}, &error));
    cr_assert(g_str_has_prefix(error->message, cause), "%s", error->message);
    cr_assert_not_null(strstr(error->message, "--output"));
}

static char *read_file(const char *path)
{
    char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL), "%s", path);
    return text;
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static struct stat status_of(const char *path)
{
    struct stat status;
    cr_assert_eq(stat(path, &status), 0, "%s", path);
    return status;
}

/* Stands in for a full disk. */
static void limit_file_size(rlim_t bytes)
{
    signal(SIGXFSZ, SIG_IGN);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, RLIM_INFINITY}), 0);
}

Test(report, summary_describes_the_recording)
{
    recording->facts = (RecordingFacts){
        .frequency_hz = 20,
        .start_unix_seconds = 1750000000,
        .duration_seconds = 2,
        .losses[EVENT_CPU].by_cause = {2},
        .losses[EVENT_CPU].unexplained = 1,
        .collector_cpu_seconds = 0.31,
        .peak_memory_bytes = 41000000,
    };
    add_named_profile(recording, "idle");
    write_report("out");

    g_autofree char *expected_text = g_strdelimit(
        g_strdup(
            "{'format': 1, 'start_unix_seconds': 1750000000, 'frequency_hz': 20,"
            " 'timeline_start_unix_ms': 1750000000000,"
            " 'duration_seconds': 2.0, 'samples': 10, 'lost_samples': 3,"
            " 'lost_by_cause': {'collector fell behind': 2, 'cause not recorded': 1},"
            " 'events': {'cpu': {'unit': 'samples', 'total': 10, 'lost_samples': 3,"
            "  'lost_by_cause': {'collector fell behind': 2, 'cause not recorded': 1},"
            "  'lost_share': 0.2307692}},"
            " 'truncation_is_known': true, 'merged': [],"
            " 'cost': {'collector_cpu_seconds': 0.31, 'peak_memory_bytes': 41000000},"
            " 'profiles': [{'name': 'shop/cart', 'cgroup': '/a/b', 'container_id': '41ab',"
            "  'container': 'app', 'image': 'cart:1', 'pod': 'cart', 'namespace': 'shop',"
            "  'pod_uid': null, 'samples': 10, 'cores_used': 0.25, 'truncated_samples': 1,"
            "  'sampled_seconds': 2.0, 'cpu_limit_cores': 1.5, 'throttled_seconds': 0.75,"
            "  'truncated_by_cause': {'too deep': 1}, 'java_frames': 19,"
            "  'unnamed_java_frames': 1, 'hottest_method': {'name': 'B.get', 'samples': 9},"
            "  'unnamed_by_cause': {'cause not recorded': 1}, 'coarse_samples': 0,"
            "  'hottest_methods': [{'name': 'B.get', 'samples': 9}],"
            "  'samples_by_activity': {'java': 10, 'gc': 0, 'jit': 0, 'native': 0, 'kernel': 0},"
            "  'files': {'html': 'shop_cart.html', 'folded': 'shop_cart.folded',"
            "            'pprof': 'shop_cart.pb.gz'},"
            "  'events': {'cpu': {'unit': 'samples', 'total': 10, 'sampled_seconds': 2.0,"
            "   'truncated': 1, 'truncated_by_cause': {'too deep': 1}, 'java_frames': 19,"
            "   'unnamed_java_frames': 1, 'unnamed_by_cause': {'cause not recorded': 1},"
            "   'coarse': 0, 'hottest_methods': [{'name': 'B.get', 'total': 9}], 'endings': [],"
            "   'peak': null, 'causes_total': 10, 'causes': [{'name': 'B.get',"
            "    'kind': 'application', 'weight': 9, 'total': 9, 'mostly': null}],"
            "   'by_activity': {'java': 10, 'gc': 0, 'jit': 0, 'javascript': 0, 'python': 0,"
            "                   'native': 0, 'kernel': 0},"
            "   'files': {'folded': 'shop_cart.folded', 'pprof': 'shop_cart.pb.gz'}}},"
            "  'jvms': [{'pid': 7, 'version': '17.0.15', 'helper': 'loaded', 'reason': null,"
            "    'virtual_threads': true},"
            "   {'pid': 8, 'version': null, 'helper': 'skipped', 'reason': 'not HotSpot',"
            "    'virtual_threads': false}]}]}"),
        "'", '"');
    g_autofree char *text = read_file("out/summary.json");
    json_auto_t *expected = json_loads(expected_text, 0, NULL);
    json_auto_t *summary = json_loads(text, 0, NULL);
    cr_assert(json_equal(summary, expected), "%s", text);
    cr_assert_not(exists("out/idle.html"));
}

Test(report, what_a_file_does_not_tell_is_null)
{
    write_report("out");
    g_autofree char *text = read_file("out/summary.json");
    const char *fields[] = {"cores_used",         "frequency_hz",          "duration_seconds",
                            "start_unix_seconds", "collector_cpu_seconds", "peak_memory_bytes"};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        g_autofree char *expected = g_strdup_printf("\"%s\": null", fields[i]);
        cr_assert_not_null(strstr(text, expected), "%s", fields[i]);
    }
}

static void add_pod(const char *name, const char *pod, uint64_t samples)
{
    ProfileIdentity identity = {.name = name, .namespace = "db", .pod = pod, .container = "main"};
    add_samples(recording, recording_add_profile(recording, &identity, measure_of(EVENT_CPU)),
                (Sample){0}, "N:f", samples);
}

Test(report, merged_pages_take_no_name_from_a_profile)
{
    add_pod("_all", "pg-0", 3);
    add_pod("_replicas_db_pg_main", "pg-1", 2);
    add_pod("alone", "redis-0", 1);
    write_report("out");

    g_autofree char *expected_text = g_strdelimit(
        g_strdup("[{'kind': 'all', 'name': 'All profiles', 'samples': 16,"
                 "  'files': {'html': '_all.html'}, 'members': ['shop_cart.html', 'all.html',"
                 "  'replicas_db_pg_main.html', 'alone.html']},"
                 " {'kind': 'replicas', 'name': 'db/pg-*/main', 'samples': 5,"
                 "  'files': {'html': '_replicas_db_pg_main.html'},"
                 "  'members': ['all.html', 'replicas_db_pg_main.html']}]"),
        "'", '"');
    g_autofree char *text = read_file("out/summary.json");
    json_auto_t *expected = json_loads(expected_text, 0, NULL);
    json_auto_t *summary = json_loads(text, 0, NULL);
    cr_assert(json_equal(json_object_get(summary, "merged"), expected), "%s", text);
    cr_assert(exists("out/_all.html") && exists("out/_replicas_db_pg_main.html"));
}

static void add_event(const char *name, Measure measure, const char *frames, uint64_t weight)
{
    ProfileIdentity identity = {.name = name};
    add_samples(recording, recording_add_profile(recording, &identity, measure),
                (Sample){.weight = weight}, frames, 2);
}

/* `path` has keys and indices, with `/` between. `expected` is JSON with ' for ". */
static void expect_in_summary(const char *path, const char *expected)
{
    json_auto_t *summary = json_load_file("out/summary.json", 0, NULL);
    g_auto(GStrv) steps = g_strsplit(path, "/", -1);
    json_t *at = summary;
    for (char **step = steps; *step; step++)
        at = json_object_get(at, *step) ?: json_array_get(at, strtoul(*step, NULL, 10));
    g_autofree char *text = json_dumps(at, JSON_ENCODE_ANY) ?: g_strdup("nothing");
    cr_expect_str_eq(g_strdelimit(text, "\"", '\''), expected, "%s is %s", path, text);
}

Test(report, a_container_has_one_entry_with_files_for_each_event)
{
    add_event("app", measure_of(EVENT_CPU), "C:A.f", 0);
    add_event("app", measure_of(EVENT_ALLOC), "C:A.f|O:byte[]", 4096);
    add_event("app", (Measure){EVENT_WALL, UNIT_SAMPLES}, "C:A.f", 0);
    add_event("app.alloc", measure_of(EVENT_CPU), "C:A.f", 0);
    add_event("waits", measure_of(EVENT_LOCK), "C:A.f|O:[lock B]", 1500);
    recording->facts.losses[EVENT_ALLOC].unexplained = 6;
    write_report("out");

    expect_in_summary("profiles/1/samples", "2");
    expect_in_summary("profiles/1/events/alloc/total", "4096");
    expect_in_summary("profiles/1/events/alloc/endings", "[{'name': 'byte[]', 'total': 4096}]");
    expect_in_summary("profiles/1/events/alloc/files",
                      "{'folded': 'app.alloc.folded', 'pprof': 'app.alloc.pb.gz'}");
    expect_in_summary("profiles/1/events/wall/files",
                      "{'folded': 'app.wall.samples.folded', 'pprof': 'app.wall.pb.gz'}");
    expect_in_summary("profiles/2/files/folded", "'app_alloc.folded'");
    expect_in_summary("profiles/3/files", "{'folded': null, 'pprof': null, 'html': 'waits.html'}");
    expect_in_summary("profiles/3/samples", "0");
    expect_in_summary("profiles/3/events/lock/unit", "'microseconds'");
    expect_in_summary("profiles/4", "nothing");
    expect_in_summary("samples", "14");
    expect_in_summary("lost_samples", "0");
    expect_in_summary("events/wall/unit", "'samples'");
    expect_in_summary("events/alloc",
                      "{'unit': 'bytes', 'total': 4096, 'lost_samples': 6, "
                      "'lost_by_cause': {'cause not recorded': 6}, 'lost_share': 0.75}");
    g_autofree char *folded = read_file("out/app.alloc.folded");
    cr_assert_str_eq(folded, "A.f;byte[] 4096\n");
    cr_assert(exists("out/waits.lock.pb.gz") && !exists("out/waits.pb.gz"));
}

Test(report, totals_and_files_keep_idle_time_and_rankings_do_not)
{
    Profile *wall =
        recording_add_profile(recording, &(ProfileIdentity){.name = "app"}, measure_of(EVENT_WALL));
    add_samples(recording, wall, (Sample){.weight = 900}, "C:Pool.take|O:[idle]", 1);
    add_samples(recording, wall, (Sample){.weight = 100}, "C:A.f|O:[lock B]", 1);
    write_report("out");

    expect_in_summary("events/wall/total", "1000");
    expect_in_summary("profiles/1/events/wall/total", "1000");
    expect_in_summary("profiles/1/events/wall/idle", "900");
    expect_in_summary("profiles/1/events/wall/by_state",
                      "{'running': 0, 'runnable': 0, 'throttled': 0, 'safepoint': 0, 'lock': 100, "
                      "'wait': 0, 'sleep': 0, 'network': 0, 'disk': 0, 'other': 0, 'idle': 900}");
    expect_in_summary("profiles/1/events/wall/hottest_methods", "[{'name': 'A.f', 'total': 100}]");
    expect_in_summary("profiles/1/events/wall/waits",
                      "[{'state': 'lock', 'ending': '[lock B]', 'method': 'A.f', 'total': 100}]");
    g_autofree char *folded = read_file("out/app.wall.folded");
    cr_assert_str_eq(folded, "A.f;[lock B] 100\nPool.take;[idle] 900\n");
}

Test(report, the_five_activities_still_add_up_beside_scripts)
{
    add_event("script", measure_of(EVENT_CPU), "N:main|P:work:7", 0);
    g_autoptr(Report) report = report_new("out", &(ReportOptions){.lines = true}, NULL);
    cr_assert(report_write(report, recording, NULL));
    expect_in_summary("profiles/1/samples_by_activity",
                      "{'java': 0, 'gc': 0, 'jit': 0, 'native': 2, 'kernel': 0}");
    expect_in_summary("profiles/1/events/cpu/by_activity/python", "2");
    expect_in_summary("profiles/1/events/cpu/by_activity/native", "0");
    g_autofree char *folded = read_file("out/script.folded");
    cr_assert_str_eq(folded, "main;work:7 2\n");
}

Test(report, options_shape_the_folded_file)
{
    g_autoptr(Report) report =
        report_new("out", &(ReportOptions){.threads = true, .lines = true}, NULL);
    cr_assert(report_write(report, recording, NULL));
    g_autofree char *folded = read_file("out/shop_cart.folded");
    cr_assert_str_eq(folded, "java;[main];A.main:3;B.get:7 9\n"
                             "java;[main];[truncated];[unknown java] 1\n");
}

Test(report, table_outlives_the_recording)
{
    g_autoptr(Report) report = open_report("out/");
    cr_assert(report_write(report, recording, NULL));
    g_clear_pointer(&recording, recording_free);

    char text[1000] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    report_print_table(report, out);
    fclose(out);
    cr_assert(g_str_has_suffix(text, "not HotSpot\nOpen out/shop_cart.html\n"), "%s", text);
}

Test(report, makes_an_existing_empty_folder_private)
{
    cr_assert_eq(mkdir("out", 0755), 0);
    write_report("out");
    cr_assert_eq(status_of("out").st_mode & ALLPERMS, 0700);
    cr_assert_eq(status_of("out/index.html").st_mode & ALLPERMS, 0600);
}

Test(report, belongs_to_the_caller_of_sudo)
{
    if (geteuid() != 0)
        cr_skip_test("only root can give files away");
    g_setenv("SUDO_UID", "1234", true);
    g_setenv("SUDO_GID", "5678", true);
    write_report("out");

    const char *paths[] = {"out",
                           "out/index.html",
                           "out/summary.json",
                           "out/shop_cart.html",
                           "out/shop_cart.folded",
                           "out/shop_cart.pb.gz"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        cr_assert_eq(status_of(paths[i]).st_uid, 1234, "%s", paths[i]);
        cr_assert_eq(status_of(paths[i]).st_gid, 5678, "%s", paths[i]);
    }
}

Test(report, refuses_a_folder_that_holds_anything_and_leaves_it_alone)
{
    cr_assert_eq(mkdir("out", 0700), 0);
    cr_assert_eq(chmod("out", 0755), 0);
    cr_assert(g_file_set_contents("out/.hidden", "", 0, NULL));
    expect_refusal("out", "out is not empty");
    cr_assert_eq(status_of("out").st_mode & ALLPERMS, 0755);
}

Test(report, leaves_a_shared_folder_as_it_is)
{
    cr_assert_eq(mkdir("out", 0), 0);
    cr_assert_eq(chmod("out", 01777), 0);
    expect_refusal("out", "out is shared by all users");
    cr_assert_eq(status_of("out").st_mode & ALLPERMS, 01777);
}

Test(report, refuses_what_is_no_folder)
{
    cr_assert_eq(mkdir("real", 0700), 0);
    cr_assert_eq(symlink("real", "link"), 0);
    cr_assert(g_file_set_contents("file", "", 0, NULL));
    expect_refusal("link", "link is a file or a symbolic link");
    expect_refusal("link/", "link is a file or a symbolic link");
    expect_refusal("file", "file is a file or a symbolic link");
    expect_refusal("missing/out", "cannot create out in missing: No such file");
    expect_refusal("", "the name of the output folder is empty");
}

Test(report, refuses_a_full_disk_before_sampling)
{
    limit_file_size(0);
    expect_refusal("out", "cannot write out/");
    cr_assert_not(exists("out"));
}

Test(report, leaves_no_partial_file_when_the_disk_fills)
{
    g_autoptr(Report) report = open_report("out");
    limit_file_size(1000);
    g_autoptr(GError) error = NULL;
    cr_assert_not(report_write(report, recording, &error));
    cr_assert_str_eq(error->message, "cannot write out/shop_cart.html: File too large");
    cr_assert_not(exists("out/shop_cart.html"));
}

Test(report, a_file_that_fails_does_not_lose_the_other_profiles)
{
    add_samples(recording, add_named_profile(recording, "small"), (Sample){0}, "N:main", 1);
    g_autoptr(Report) report = open_report("out");
    cr_assert_eq(mkdir("out/shop_cart.pb.gz", 0700), 0);
    limit_file_size(1000);
    g_autoptr(GError) error = NULL;
    cr_assert_not(report_write(report, recording, &error));
    cr_assert_str_eq(error->message, "cannot create out/shop_cart.pb.gz: File exists");
    cr_assert(exists("out/shop_cart.folded") && exists("out/small.pb.gz"));
    cr_assert_not(exists("out/summary.json"));
}

Test(report, discarding_removes_its_own_files_only)
{
    g_autoptr(Report) report = open_report("out");
    cr_assert(g_file_set_contents("out/index.html", "", 0, NULL));
    cr_assert_not(report_write(report, recording, NULL));
    cr_assert(exists("out/shop_cart.html"));

    report_discard(report);
    cr_assert_eq(unlink("out/index.html"), 0);
    cr_assert_eq(rmdir("out"), 0, "it is not empty");
}

Test(report, removes_only_an_unused_folder_that_it_created)
{
    cr_assert_eq(mkdir("theirs", 0700), 0);
    report_free(open_report("theirs"));
    report_free(open_report("ours"));
    cr_assert(exists("theirs"));
    cr_assert_not(exists("ours"));
}

Test(report, a_link_swapped_for_the_folder_redirects_nothing)
{
    g_autoptr(Report) report = open_report("out");
    cr_assert_eq(mkdir("elsewhere", 0700), 0);
    cr_assert_eq(rename("out", "moved"), 0);
    cr_assert_eq(symlink("elsewhere", "out"), 0);

    cr_assert(report_write(report, recording, NULL));
    cr_assert(exists("moved/index.html"));
    cr_assert_eq(rmdir("elsewhere"), 0, "it is no longer empty");
}

Test(report, a_link_in_the_folder_is_not_followed)
{
    g_autoptr(Report) report = open_report("out");
    cr_assert(g_file_set_contents("other", "intact", -1, NULL));
    cr_assert_eq(symlink("../other", "out/index.html"), 0);

    cr_assert_not(report_write(report, recording, NULL));
    g_autofree char *other = read_file("other");
    cr_assert_str_eq(other, "intact");
}
