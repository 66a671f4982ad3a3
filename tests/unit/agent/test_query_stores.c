/* Several stores in one query, and the same windows given to render. */

#include "agent/store/marker.h"
#include "format/import/import.h"
#include "profile/ids.h"
#include "tests/unit/query_store.h"

#include <glob.h>

TestSuite(query_stores, .init = store_set_up, .fini = scratch_tear_down);

#define HZ 10

static void add_busy_core(const char *name, double seconds)
{
    add_samples(window, add_named_profile(window, name), (Sample){.time_ns = SECOND_NS}, "N:main",
                (uint64_t)(seconds * HZ));
}

/* 10 s, in which "cron" and `name`, unless that is NULL, each keep a core busy. It loses 3. */
static void write_window(const char *store, double start, const char *name)
{
    store_name = store;
    RecordingFacts *facts = begin_window(start, 10, HZ);
    facts->id = id_combine_text((uint64_t)start, store);
    facts->losses[EVENT_CPU].by_cause[LOSS_COLLECTOR_BEHIND] = 3;
    add_busy_core("cron", 10);
    if (name)
        add_busy_core(name, 10);
    last_sequence = (uint64_t)start; /* so the windows of two nodes have equal names */
    end_window();
}

static void expect_cores(const char *expected)
{
    cr_assert(result, "%s", messages);
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(result);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < profiles->len; i++)
        g_string_append_printf(text, "%s=%g ", ((Profile *)profiles->pdata[i])->identity.name,
                               (double)((Profile *)profiles->pdata[i])->totals.weight / HZ /
                                   profile_duration_seconds(profiles->pdata[i]));
    g_string_append_printf(text, "lost=%" PRIu64 " seconds=%g",
                           recording_lost_count(result, EVENT_CPU), result->facts.duration_seconds);
    cr_expect_str_eq(text->str, expected, "%s", text->str);
}

static void expect_render_to_agree(const char *pattern)
{
    glob_t paths;
    cr_assert_eq(glob(pattern, 0, NULL, &paths), 0);
    g_auto(Import) import = {0};
    cr_assert(import_paths(&import, (const char *const *)paths.gl_pathv, (StatedMeasure){0}, NULL));
    globfree(&paths);
    g_autofree char *rendered = describe_recording(import.recording);
    g_autofree char *queried = describe_recording(result);
    cr_expect_str_eq(rendered, queried, "%s\nnot\n%s", rendered, queried);
}

Test(query_stores, a_burst_counts_over_all_windows_in_render_too)
{
    for (int i = 0; i < 10; i++) /* with a gap of 60 s */
        write_window("a", 0.0005 + 10 * i + (i < 5 ? 0 : 60), i == 3 ? "burst" : NULL);
    queried_stores = "a";
    query(0, 3600);
    expect_cores("cron=1 burst=0.1 lost=30 seconds=160");
    expect_render_to_agree("a/*.pb.gz");
}

Test(query_stores, two_nodes_add_up_and_each_container_counts_over_its_own)
{
    for (int i = 0; i < 4; i++) {
        write_window("a", 10 * i, i == 0 ? "burst" : NULL);
        if (i == 0 || i == 3)
            write_window("b", 10 * i, "shop");
    }
    queried_stores = "a b";
    query(0, 3600);
    cr_expect_str_eq(messages,
                     "b: there are no samples for 20.0 s, from 2026-01-01T00:00:10+00:00 to "
                     "2026-01-01T00:00:30+00:00; cores used are counted over the rest");
    expect_cores("cron=1.5 shop=1 burst=0.25 lost=18 seconds=40");
    expect_render_to_agree("?/*.pb.gz");

    uint64_t id = result->facts.id;
    queried_stores = "b a";
    query(0, 3600);
    cr_expect_eq(result->facts.id, id);
    query(0, 35);
    cr_expect_neq(result->facts.id, id);
    queried_stores = "a";
    query(0, 3600);
    cr_expect_neq(result->facts.id, id);
}

Test(query_stores, the_time_between_two_stores_is_a_gap)
{
    write_window("a", 0, "old");
    write_window("b", 70, "new");
    queried_stores = "b a";
    query(0, 3600);
    cr_expect(g_str_has_prefix(messages, "there are no samples for 60.0 s"), "%s", messages);
    expect_cores("cron=1 new=1 old=1 lost=6 seconds=80");
    expect_render_to_agree("?/*.pb.gz");

    query(0, 20);
    cr_expect_str_eq(messages, "b: the store adds no window to this range");
    queried_stores = "a missing";
    query(0, 20);
    expect_message("error: cannot open the store missing");
}

Test(query_stores, a_store_and_its_copies_count_once)
{
    write_window("a", 0, "burst");
    write_window("a", 10, NULL);
    write_window("later", 20, NULL);
    const char *marker = "{\"format\": 1, \"id\": \"01234567-89ab-4def-8123-456789abcdef\"}";
    scratch_write("a/" MARKER_FILE, marker);
    scratch_write("later/" MARKER_FILE, marker);
    cr_assert(g_spawn_command_line_sync("sh -c 'mkdir bare; cp a/*.gz bare; cp a/*11-* later'",
                                        NULL, NULL, NULL, NULL));

    const char *forms[] = {"a ./a", "a bare", "bare bare/"};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        queried_stores = forms[i];
        query(0, 3600);
        cr_expect_str_eq(messages, "");
        expect_cores("cron=1 burst=0.5 lost=6 seconds=20");
    }
    queried_stores = "later a";
    query(0, 3600);
    cr_expect_str_eq(messages, "");
    expect_cores("cron=1 burst=0.333333 lost=9 seconds=30");
}
