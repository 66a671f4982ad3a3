#include "base/terminal_text.h"
#include "report/columns.h"
#include "report/digest.h"
#include "report/table.h"
#include "tests/unit/stack_notation.h"

#include <criterion/criterion.h>

static Recording *recording;

static void set_up(void)
{
    recording = recording_new();
    recording->facts = (RecordingFacts){.frequency_hz = 100, .duration_seconds = 20};
}

static void tear_down(void)
{
    recording_free(recording);
}

TestSuite(report_table, .init = set_up, .fini = tear_down);

static Profile *add_profile(const char *name, const char *frames, uint64_t samples)
{
    Profile *profile = add_named_profile(recording, name);
    add_samples(recording, profile, (Sample){0}, frames, samples);
    return profile;
}

static char *format_table(void)
{
    g_autoptr(GPtrArray) entries = report_entries_new(recording);
    return table_format(entries, "out", false);
}

Test(report_table, aligns_columns_and_never_rounds_to_all_or_nothing)
{
    add_profile("商店 cafe\u0301", "N:lzma_code", 1);
    Profile *shop = add_profile("shop/checkout", "C:java.util.HashMap.get", 2999);
    add_samples(recording, shop, (Sample){.truncation = "too deep"}, "N:f", 1);

    g_autofree char *table = format_table();
    cr_assert_str_eq(table, "CONTAINER      CORES   WHOLE  JAVA  NATIVE\n"
                            "shop/checkout   1.50   99.9%   99%     <1%\n"
                            "   99.9%  java.util.HashMap.get\n"
                            "商店 cafe\u0301      <0.01  100.0%     -    100%\n"
                            "  100.0%  lzma_code\n"
                            "\n"
                            "Open out/index.html\n");
}

Test(report_table, shows_limits_and_throttling)
{
    const char *frames = "C:java.util.concurrent.ConcurrentHashMap.get";
    add_profile("shop/checkout-7d9f8b6c5-x2k4p/server", frames, 1000)->throttling =
        (Throttling){0.5, 12.34};
    add_profile("ledger", "N:f", 200)->throttling = (Throttling){2, 0.01};
    add_profile("batch", "N:f", 100)->throttling = (Throttling){2, 0};
    add_profile("cron.service", "N:f", 20);

    g_autofree char *table = format_table();
    cr_assert_str_eq(
        table,
        "CONTAINER                             CORES  LIMIT  THROTTLED   WHOLE  JAVA  NATIVE\n"
        "shop/checkout-7d9f8b6c5-x2k4p/server   0.50   0.50     12.3 s  100.0%  100%       -\n"
        "  100.0%  java.util.concurrent.ConcurrentHashMap.get\n"
        "ledger                                 0.10   2.00     <0.1 s  100.0%     -    100%\n"
        "  100.0%  f\n"
        "batch                                  0.05   2.00      0.0 s  100.0%     -    100%\n"
        "  100.0%  f\n"
        "cron.service                           0.01      -          -  100.0%     -    100%\n"
        "  100.0%  f\n\n"
        "Open out/index.html\n");
}

Test(report_table, shows_samples_where_cores_are_unknown_however_many)
{
    recording->facts = (RecordingFacts){.truncation_is_unknown = true};
    Profile *big = add_profile("big", "N:f", MAX_SAMPLE_COUNT - 2);
    add_samples(recording, big, (Sample){.truncation = "too deep"}, "N:f", 1);
    add_profile("small", "N:[unknown]", 1);

    g_autofree char *table = format_table();
    cr_assert_str_eq(table, "CONTAINER           SAMPLES  SHARE  WHOLE  NATIVE\n"
                            "big        9007199254740991  99.9%  99.9%    100%\n"
                            "  100.0%  f\n"
                            "small                     1  <0.1%      -    100%\n"
                            "\n"
                            "Open out/index.html\n");
}

Test(report_table, points_straight_at_a_single_profile)
{
    add_profile("xz", "N:f", 1);
    g_autofree char *table = format_table();
    cr_assert(g_str_has_suffix(table, "\nOpen out/xz.html\n"), "%s", table);
}

Test(report_table, fits_long_names_by_keeping_their_useful_ends)
{
    g_autofree char *filler = g_strnfill(300, 'x');
    g_autofree char *name = g_strconcat("shop/", filler, "/server", NULL);
    g_autofree char *frame = g_strconcat("C:com.", filler, ".Attr.attribTree", NULL);
    add_profile(name, frame, 1);

    g_autofree char *table = format_table();
    g_auto(GStrv) lines = g_strsplit(table, "\n", 0);
    cr_assert_eq(terminal_text_width(lines[1]), 120);
    cr_assert_eq(terminal_text_width(lines[2]), 120);
    cr_assert(g_regex_match_simple("\nshop/x+…x+/server .*\n.* …x+.Attr.attribTree\n", table, 0, 0),
              "%s", table);
}

Test(report_table, defuses_escape_codes)
{
    Profile *profile = add_profile("a\x1b[2J\n",
                                   "N:b\xc2\x9b"
                                   "31m\u202e\u202c\x9b",
                                   1);
    profile_add_jvm(profile, &(JvmSummary){.helper = HELPER_FAILED, .reason = "c\x1b]0;x\a\x7f"});

    g_autofree char *table = format_table();
    cr_assert_not_null(strstr(table, "\na?[2J?  "), "%s", table);
    cr_assert_not_null(strstr(table, "  b?31m??\uFFFD\n"), "%s", table);
    cr_assert_not_null(strstr(table, "\nHelper failed in a?[2J?: c?]0;x??\n"), "%s", table);
}

Test(report_table, tells_the_share_of_coarse_samples_among_those_of_jvms)
{
    add_profile("native", "N:f", 100);
    Profile *jvm = add_profile("jvm", "C:A.exact", 3);
    FrameId frames[] = {
        recording_intern_frame(recording,
                               &(Frame){"A.f", LANGUAGE_JAVA, TIER_C2, .is_coarse = true}),
        recording_intern_frame(recording,
                               &(Frame){.name = "page_fault", .language = LANGUAGE_KERNEL}),
    };
    profile_add_samples(jvm, &(Sample){.frames = frames, .frame_count = 2}, 1);

    g_autofree char *table = format_table();
    cr_assert_not_null(strstr(table, "\n25.0% of JVM samples"), "%s", table);
    cr_assert_not_null(strstr(table, "--fine-inlining\n"), "%s", table);
}

Test(report_table, gives_each_reason_for_a_missing_helper_once)
{
    Profile *a = add_profile("a", "N:f", 2);
    Profile *b = add_profile("b", "N:f", 1);
    add_samples(recording, a, (Sample){.truncation = "too deep"}, "N:f", 1);
    add_samples(recording, b, (Sample){.truncation = "too deep"}, "N:f", 1);
    profile_add_jvm(a, &(JvmSummary){.helper = HELPER_SKIPPED, .reason = HELPER_NOT_WANTED});
    profile_add_jvm(a, &(JvmSummary){.helper = HELPER_LOADED, .reason = "a note"});
    profile_add_jvm(a, &(JvmSummary){.helper = HELPER_SKIPPED, .reason = "it runs with -Xrs"});
    profile_add_jvm(b, &(JvmSummary){.helper = HELPER_SKIPPED, .reason = "it runs with -Xrs"});
    profile_add_jvm(b, &(JvmSummary){.helper = HELPER_SKIPPED, .reason = "/tmp is read-only"});
    profile_add_jvm(b, &(JvmSummary){.helper = HELPER_FAILED, .reason = "no answer"});

    g_autofree char *table = format_table();
    cr_assert_str_eq(strstr(table, "\n\n"),
                     "\n\n"
                     "Helper skipped in a and 1 more JVM: it runs with -Xrs\n"
                     "Helper skipped in b: /tmp is read-only\n"
                     "Helper failed in b: no answer\n"
                     "Open out/index.html\n");
}

Test(report_table, a_skipped_helper_is_no_news_where_stacks_lack_nothing)
{
    Profile *a = add_profile("a", "C:A.f", 2);
    profile_add_jvm(a, &(JvmSummary){.helper = HELPER_SKIPPED, .reason = "it runs with -Xrs"});
    profile_add_jvm(a, &(JvmSummary){.helper = HELPER_SKIPPED, .reason = "in JAVA_TOOL_OPTIONS"});

    g_autofree char *table = format_table();
    cr_assert_str_eq(strstr(table, "\n\n"),
                     "\n\nHelper skipped in a: in JAVA_TOOL_OPTIONS\nOpen out/a.html\n");
}

static void add_event(const char *name, Measure measure, const char *frames, uint64_t weight)
{
    Profile *profile = recording_add_profile(recording, &(ProfileIdentity){.name = name}, measure);
    profile->throttling = (Throttling){2, 1};
    add_samples(recording, profile, (Sample){.weight = weight}, frames, 7);
}

Test(report_table, each_event_has_a_table_in_its_unit)
{
    add_profile("a", "N:f", 2000);
    add_event("a", measure_of(EVENT_ALLOC), "C:A.add|O:byte[]", 1 << 20);
    add_event("b", measure_of(EVENT_ALLOC), "C:B.add|O:shop.Cart", 3 << 20);
    add_event("b", measure_of(EVENT_LOCK), "N:lock", 812000);
    add_event("b", (Measure){EVENT_WALL, UNIT_SAMPLES}, "N:poll", 0);

    g_autofree char *table = format_table();
    cr_assert_str_eq(table, "CONTAINER  CORES   WHOLE  NATIVE\n"
                            "a           1.00  100.0%    100%\n"
                            "  100.0%  f\n\n"
                            "CONTAINER  WALL SAMPLES   SHARE   WHOLE\n"
                            "b                     7  100.0%  100.0%\n"
                            "  100.0%  poll\n\n"
                            "CONTAINER    LOCK   SHARE   WHOLE\n"
                            "b          812 ms  100.0%  100.0%\n"
                            "  100.0%  lock\n\n"
                            "CONTAINER     ALLOC  SHARE   WHOLE  LARGEST PART\n"
                            "b          3.00 MiB  75.0%  100.0%  shop.Cart (100.0%)\n"
                            "  100.0%  B.add  mostly in  shop.Cart\n"
                            "a          1.00 MiB  25.0%  100.0%  byte[] (100.0%)\n"
                            "  100.0%  A.add  mostly in  byte[]\n\n"
                            "Open out/index.html\n");
}

static void add_crowd(Event event, const char *ending)
{
    for (int i = 0; i < 500; i++) {
        g_autofree char *name = g_strdup_printf("shop/checkout-7d9f8b6c5-%05d/server", i);
        Profile *profile =
            recording_add_profile(recording, &(ProfileIdentity){.name = name}, measure_of(event));
        for (int j = 0; j < 8; j++) {
            g_autofree char *frames = g_strdup_printf(
                "C:com.example.shop.Api.serve|C:com.example.shop.orders.Step%d.run%s", j, ending);
            add_samples(recording, profile, (Sample){.weight = 1000 - i}, frames, 1000 - i);
        }
    }
}

static size_t count_lines(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    return g_strv_length(lines) - 1;
}

Test(report_table, five_hundred_containers_fit_a_screen_or_two_and_a_few_kilobytes)
{
    add_crowd(EVENT_CPU, "");
    g_autofree char *of_cpu = format_table();
    cr_expect_leq(count_lines(of_cpu), 40, "%s", of_cpu);
    cr_expect(strstr(of_cpu, "\nand 490 more, with 97.3% of all\n"), "%s", of_cpu);

    for (const Event *event = (Event[]){EVENT_WALL, EVENT_LOCK, EVENT_HOLDER, 0}; *event; event++)
        add_crowd(*event, "|O:[lock shop.Ledger]");
    g_autofree char *of_all = format_table();
    cr_expect_leq(count_lines(of_all), 75, "%s", of_all);
    g_autoptr(GPtrArray) entries = report_entries_new(recording);
    g_autofree char *digest = digest_format_text(recording, entries, false);
    cr_expect_leq(strlen(digest), 8192, "%s", digest);
}

Test(report_table, a_summary_has_the_application_s_calls_and_the_ends_of_libraries_chains)
{
    Profile *shop = add_profile("shop",
                                "C:org.apache.A.a|C:Api.get|C:org.apache.B.b|C:Cart.add|C:java."
                                "util.HashMap.put|C:java.util.HashMap.hash",
                                600);
    add_samples(recording, shop, (Sample){0}, "C:org.apache.A.a|C:Api.get|C:Cart.tiny", 5);
    add_samples(recording, shop, (Sample){0},
                "C:org.apache.A.a|C:org.apache.B.b|C:org.apache.C.write|K:send", 395);
    g_autoptr(GPtrArray) entries = report_entries_new(recording);
    g_autofree char *digest = digest_format_text(recording, entries, false);
    cr_assert_str_eq(strstr(digest, "Largest"), "Largest calls in shop, by cpu:\n"
                                                " 60.5%  Api.get\n"
                                                " 60.0%    Cart.add\n"
                                                " 60.0%      java.util.HashMap.put\n"
                                                " 39.5%  ... org.apache.C.write\n"
                                                " 39.5%    send_[k]\n");
}

Test(report_table, amounts_have_three_digits)
{
    const struct {
        uint64_t weight;
        Unit unit;
        const char *text;
    } cases[] = {
        {999, UNIT_BYTES, "999 B"},
        {1000, UNIT_BYTES, "0.98 KiB"},
        {10238, UNIT_BYTES, "10.0 KiB"},
        {MAX_SAMPLE_COUNT, UNIT_BYTES, "8192 TiB"},
        {1, UNIT_MICROSECONDS, "1 µs"},
        {999600, UNIT_MICROSECONDS, "1.00 s"},
        {1000000000, UNIT_MICROSECONDS, "16.7 min"},
        {86400000000, UNIT_MICROSECONDS, "24.0 h"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = amount_format(cases[i].weight, cases[i].unit);
        cr_expect_str_eq(text, cases[i].text);
    }
}

Test(report_table, a_script_s_function_loses_its_folders_and_not_its_name)
{
    g_autofree char *folders = g_strnfill(200, 'f');
    g_autofree char *frames = g_strdup_printf("P:Cart.add /%s/shop.py", folders);
    add_profile("a", frames, 1);
    g_autofree char *table = format_table();
    cr_assert(strstr(table, "  Cart.add …f") && strstr(table, "f/shop.py"), "%s", table);
}

Test(report_table, a_lock_loses_its_package_and_not_its_bracket)
{
    g_autofree char *package = g_strnfill(200, 'p');
    g_autofree char *frames = g_strdup_printf("N:[lock %s.Cart]", package);
    add_profile("a", frames, 1);
    g_autofree char *table = format_table();
    cr_assert(strstr(table, "  [lock …p") && strstr(table, "p.Cart]"), "%s", table);
}
