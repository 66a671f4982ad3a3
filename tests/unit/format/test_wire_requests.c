#include "tests/unit/wire_requests.h"

#include <criterion/criterion.h>

#define START_NS UINT64_C(1800000000250000000)
#define MILLISECOND_NS 1000000
#define MEBIBYTE ((size_t)1024 * 1024)

static const char *const FORMATS[] = {"pyroscope", "otlp", NULL};
#define FOR_EACH_FORMAT(format) for (const char *const *(format) = FORMATS; *(format); (format)++)

static const WindowOrigin ORIGIN = {.store_id = "store", .sequence = 7, .node = "n1"};
static const Sample JAVA = {.process = "java", .thread = "main"};

static Recording *window_new(void)
{
    Recording *window = recording_new();
    window->facts = (RecordingFacts){
        .frequency_hz = 19,
        .start_unix_seconds = 1800000000,
        .start_nanoseconds = 250000000,
        .duration_seconds = 15,
    };
    return window;
}

/* "N:f1|N:f2" with `kind` "N:" and `separator` "|". Each name is padded to `width`. */
static char *chain(const char *kind, const char *separator, int first, int last, int width)
{
    GString *text = g_string_new(NULL);
    for (int i = first; i <= last; i++)
        g_string_append_printf(text, "%s%sf%0*d", i > first ? separator : "", kind, width, i);
    return g_string_free(text, false);
}

/* Within Pyroscope's limits, and with nothing that it would take for a repetition. */
static void expect_acceptable(const Pushed *pushed, const Recording *window)
{
    cr_expect_eq(pushed->samples, window->totals[EVENT_CPU].count);
    cr_expect_leq(pushed->largest_request, MEBIBYTE);
    cr_expect_eq(pushed->request_count, pushed->parts->len);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < pushed->parts->len; i++) {
        const PushedPart *part = pushed_part(pushed, i);
        cr_expect(part->sample_count > 0 && part->sample_count <= 16000);
        cr_expect_eq(part->start_unix_ns + part->duration_ns, START_NS + UINT64_C(15000000000));
        cr_expect(g_hash_table_add(seen, g_strdup(part->id)));
        uint64_t millisecond = part->start_unix_ns / MILLISECOND_NS;
        cr_expect(
            g_hash_table_add(seen, g_strdup_printf("%" PRIu64 "%s", millisecond, part->labels)));
    }
}

Test(wire_requests, formats_are_found_by_name)
{
    cr_expect_str_eq(wire_format_find("pyroscope")->path, "/push.v1.PusherService/Push");
    cr_expect_str_eq(wire_format_find("otlp")->path, "/v1development/profiles");
    cr_expect_null(wire_format_find("pprof"));
}

Test(wire_requests, a_window_without_samples_needs_none)
{
    g_autoptr(Recording) window = window_new();
    add_named_profile(window, "idle.service");
    FOR_EACH_FORMAT(format)
    {
        g_auto(Pushed) pushed = push_window(*format, window, &ORIGIN);
        cr_expect_eq(pushed.request_count, 0);
    }
}

Test(wire_requests, stacks_are_as_in_reports)
{
    g_autoptr(Recording) window = window_new();
    Profile *profile = add_named_profile(window, "shop.service");
    add_samples(window, profile, JAVA, "N:start|2:Shop.main:12|I:Cart.add:3|K:vfs_read", 2);
    add_samples(window, profile, (Sample){.process = "java", .thread = "other", .time_ns = 5},
                "N:start|T:Shop.main:12|1:Cart.add:3|K:vfs_read", 3);
    add_samples(window, profile, (Sample){.process = "sh"}, "N:start|N:vfs_read|N:bad\xff", 1);
    add_samples(window, profile, (Sample){.process = "java", .truncation = "no table"}, "N:start",
                4);
    add_samples(window, profile, (Sample){.process = "java", .truncation = "no table"}, "", 6);
    add_samples(window, profile, (Sample){0}, "", 7);
    FOR_EACH_FORMAT(format)
    {
        g_auto(Pushed) pushed = push_window(*format, window, &ORIGIN);
        expect_acceptable(&pushed, window);
        cr_expect_eq(pushed_count(&pushed, "java;start;Shop.main:12;Cart.add:3;vfs_read_[k]"), 5);
        cr_expect_eq(pushed_count(&pushed, "sh;start;vfs_read;bad\uFFFD"), 1);
        cr_expect_eq(pushed_count(&pushed, "java;[truncated];start"), 4);
        cr_expect_eq(pushed_count(&pushed, "java;[truncated]"), 6);
        cr_expect_eq(pushed_count(&pushed, "[unknown]"), 7);
        cr_expect_eq(pushed_part(&pushed, 0)->sample_count, 5);
        cr_expect_eq(pushed_part(&pushed, 0)->start_unix_ns, START_NS);
        cr_expect_eq(pushed_part(&pushed, 0)->period_ns, 52631579);
    }
}

static void expect_chain(int depth, int width, const char *truncation, const char *root, int first)
{
    g_autoptr(Recording) window = window_new();
    g_autofree char *frames = chain("N:", "|", 1, depth, width);
    add_samples(window, add_named_profile(window, "deep"),
                (Sample){.process = "java", .truncation = truncation}, frames, 1);
    g_autofree char *kept = chain("", ";", first, depth, width);
    g_autofree char *expected = g_strconcat(root, kept, NULL);
    FOR_EACH_FORMAT(format)
    {
        g_auto(Pushed) pushed = push_window(*format, window, &ORIGIN);
        cr_expect_eq(pushed_count(&pushed, expected), 1, "%s, depth %d", *format, depth);
    }
}

Test(wire_requests, a_stack_of_over_1000_frames_keeps_its_leaf_and_is_marked)
{
    expect_chain(999, 1, NULL, "java;", 1);
    expect_chain(1000, 1, NULL, "java;[truncated];", 3);
    expect_chain(998, 1, "too deep", "java;[truncated];", 1);
    expect_chain(999, 1, "too deep", "java;[truncated];", 2);
    expect_chain(2175, 1, "too deep", "java;[truncated];", 1178);
}

Test(wire_requests, so_does_a_stack_whose_names_would_fill_a_request)
{
    expect_chain(300, 10000, NULL, "java;[truncated];", 275);
}

Test(wire_requests, a_long_name_is_cut_between_characters)
{
    for (int shift = 0; shift < 4; shift++) {
        g_autoptr(Recording) window = window_new();
        g_autoptr(GString) frame = g_string_new_len("N:aaa", 2 + shift);
        while (frame->len < 70000)
            g_string_append(frame, "𝄞");
        add_samples(window, add_named_profile(window, "long"), JAVA, frame->str, 1);
        FOR_EACH_FORMAT(format)
        {
            g_auto(Pushed) pushed = push_window(*format, window, &ORIGIN);
            g_autofree char **stacks = (char **)g_hash_table_get_keys_as_array(pushed.counts, NULL);
            size_t length = strlen(stacks[0]) - strlen("java;");
            cr_expect(length > 16380 && length <= 16384 && g_str_has_suffix(stacks[0], "𝄞…"));
        }
    }
}

Test(wire_requests, profiles_with_equal_labels_are_sent_as_one)
{
    g_autoptr(Recording) window = window_new();
    add_samples(window, add_named_profile(window, "session-1.scope"), JAVA, "N:a", 1);
    add_samples(window, add_named_profile(window, "cron.service"), JAVA, "N:b", 2);
    add_samples(window, add_named_profile(window, "session-2.scope"), JAVA, "N:a", 4);
    FOR_EACH_FORMAT(format)
    {
        g_auto(Pushed) pushed = push_window(*format, window, &ORIGIN);
        expect_acceptable(&pushed, window);
        cr_expect_eq(pushed.parts->len, 2);
        cr_expect_eq(pushed_count(&pushed, "java;a"), 5);
    }
}

Test(wire_requests, a_profile_of_many_stacks_is_split)
{
    g_autoptr(Recording) window = window_new();
    Profile *profile = add_named_profile(window, "wide");
    for (int i = 0; i < 20000; i++) {
        g_autofree char *frames = g_strdup_printf("N:a%d|N:b%d", i / 200, i % 200);
        add_samples(window, profile, JAVA, frames, 1 + i % 3);
    }
    FOR_EACH_FORMAT(format)
    {
        g_auto(Pushed) pushed = push_window(*format, window, &ORIGIN);
        expect_acceptable(&pushed, window);
        cr_expect_eq(pushed_part(&pushed, 0)->sample_count, 16000);
        cr_expect_eq(g_hash_table_size(pushed.counts), 20000);
        cr_expect_eq(pushed_count(&pushed, "java;a99;b199"), 2);
    }
}

/* The most that one stack and one set of labels can add comes just as a request is nearly full. */
Test(wire_requests, no_request_passes_its_limit)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new_null_terminated(0, g_free, true);
    for (int i = 0; i < 16; i++)
        g_ptr_array_add(labels, g_strdup_printf("k%01023d=%02048d", i, i));
    WindowOrigin origin = ORIGIN;
    origin.labels = (const char *const *)labels->pdata;
    cr_assert(wire_check_labels(origin.labels, NULL));

    g_autoptr(Recording) window = window_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0, next = 0; i < 30; i++) {
        g_autofree char *name = g_strdup_printf("unit%d.service", i);
        Profile *profile = add_named_profile(window, name);
        for (int stacks = g_rand_int_range(random, 1, 10); stacks > 0; stacks--, next += 20) {
            g_autofree char *frames =
                chain("N:", "|", next, next + g_rand_int_range(random, 0, 20), 16000);
            add_samples(window, profile, JAVA, frames, 1);
        }
    }
    FOR_EACH_FORMAT(format)
    {
        g_auto(Pushed) pushed = push_window(*format, window, &origin);
        expect_acceptable(&pushed, window);
        cr_expect_gt(pushed.largest_request, MEBIBYTE * 3 / 4);
    }
}

Test(wire_requests, each_series_has_a_key_that_no_format_or_label_changes)
{
    g_autoptr(Recording) window = window_new();
    add_samples(window, add_named_profile(window, "a.service"), JAVA, "N:a", 2);
    add_samples(window, add_named_profile(window, "b.service"), JAVA, "N:a", 1);
    WindowOrigin other = {"other", 8, "n2", (const char *[]){"zone=a", NULL}};
    g_autoptr(GPtrArray) these = wire_format_find("pyroscope")->encode(window, &ORIGIN);
    g_autoptr(GPtrArray) those = wire_format_find("otlp")->encode(window, &other);
    WireRequest **one = (WireRequest **)these->pdata, **another = (WireRequest **)those->pdata;
    cr_assert(these->len == 2 && those->len == 2);
    cr_expect(one[0]->series == another[0]->series && one[1]->series == another[1]->series);
    cr_expect_neq(one[0]->series, one[1]->series);
}

static GBytes *only_body(const char *format, Recording *window)
{
    g_autoptr(GPtrArray) requests = wire_format_find(format)->encode(window, &ORIGIN);
    return g_bytes_ref(((WireRequest *)requests->pdata[0])->body);
}

Test(wire_requests, are_the_same_each_time_with_ids_of_their_store_and_window)
{
    g_autoptr(Recording) window = window_new();
    add_samples(window, add_named_profile(window, "a"), JAVA, "N:a|K:b", 1);
    WindowOrigin others[] = {ORIGIN, ORIGIN};
    others[0].sequence++;
    others[1].store_id = "other";
    FOR_EACH_FORMAT(format)
    {
        g_autoptr(GBytes) first = only_body(*format, window);
        g_autoptr(GBytes) second = only_body(*format, window);
        cr_expect(g_bytes_equal(first, second));
        g_auto(Pushed) pushed = push_window(*format, window, &ORIGIN);
        for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
            g_auto(Pushed) other = push_window(*format, window, &others[i]);
            cr_expect_str_neq(pushed_part(&pushed, 0)->id, pushed_part(&other, 0)->id);
        }
    }
}

static Recording *window_of_all_events(void)
{
    Recording *window = window_new();
    for (Event event = 0; event < EVENT_COUNT; event++) {
        Profile *profile = recording_add_profile(window, &(ProfileIdentity){.name = "a.service"},
                                                 measure_of(event));
        Sample sample = {.process = "java", .weight = 100, .state = "idle", .class_name = "A"};
        for (sample.tid = 1; sample.tid <= 2; sample.tid++)
            add_samples(window, profile, sample, "N:a|O:end", 3);
        sample.state = "lock";
        sample.class_name = "B";
        add_samples(window, profile, sample, "N:a|O:end", 1);
    }
    return window;
}

static void expect_parts(const char *format, const char *expected)
{
    g_autoptr(Recording) window = window_of_all_events();
    g_auto(Pushed) pushed = push_window(format, window, &(WindowOrigin){.store_id = "store"});
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < pushed.parts->len; i++) {
        const PushedPart *part = pushed_part(&pushed, i);
        g_string_append_printf(found, "%s: %" PRId64 "%s\n", part->types, part->last_sum,
                               part->labels);
        cr_expect(part->sample_count == 1 && part->period_ns > 0);
        for (guint j = 0; j < i; j++)
            cr_expect_str_neq(part->id, pushed_part(&pushed, j)->id);
    }
    cr_expect_str_eq(found->str, expected, "%s", found->str);
}

Test(wire_requests, each_event_has_its_known_types_and_each_state_of_wall_time_a_series)
{
    expect_parts("pyroscope", "samples/count cpu/nanoseconds by cpu/nanoseconds: 368421053 "
                              "__name__=process_cpu service_name=a.service\n"
                              "wall/nanoseconds by wall/nanoseconds: 200000 "
                              "__name__=wall service_name=a.service thread_state=idle\n"
                              "wall/nanoseconds by wall/nanoseconds: 100000 "
                              "__name__=wall service_name=a.service thread_state=lock\n"
                              "delay/nanoseconds by block/count: 300000 "
                              "__name__=block service_name=a.service\n"
                              "alloc_objects/count alloc_space/bytes by space/bytes: 300 "
                              "__name__=memory __delta__=false service_name=a.service\n"
                              "inuse_objects/count inuse_space/bytes by space/bytes: 300 "
                              "__name__=memory service_name=a.service\n"
                              "delay/nanoseconds by mutex/count: 300000 "
                              "__name__=mutex service_name=a.service\n");
    expect_parts(
        "otlp",
        "samples/count by cpu/nanoseconds: 7 service.name=a.service\n"
        "wall/nanoseconds by wall/nanoseconds: 200000 service.name=a.service thread.state=idle\n"
        "wall/nanoseconds by wall/nanoseconds: 100000 service.name=a.service thread.state=lock\n"
        "delay/nanoseconds by block/count: 300000 service.name=a.service\n"
        "alloc_space/bytes by space/bytes: 300 service.name=a.service\n"
        "inuse_space/bytes by space/bytes: 300 service.name=a.service\n"
        "delay/nanoseconds by mutex/count: 300000 service.name=a.service\n");
}

Test(wire_requests, no_two_series_share_a_key_and_the_cpus_is_that_of_earlier_releases)
{
    g_autoptr(Recording) window = window_of_all_events();
    g_autoptr(GPtrArray) requests = wire_format_find("otlp")->encode(window, &ORIGIN);
    WireRequest **each = (WireRequest **)requests->pdata;
    cr_assert_eq(requests->len, 7);
    cr_expect_eq(each[0]->series, 0x56f10a75307b);
    cr_expect(each[5]->event == EVENT_RSS && each[5]->samples == 7);
    for (guint i = 0; i < requests->len; i++) {
        for (guint j = 0; j < i; j++)
            cr_expect_neq(each[i]->series, each[j]->series);
    }
}

Test(wire_requests, each_frame_has_its_language)
{
    static const char *const expected[][3] = {
        {"java", "[no code]", ""},       {"n", "[native]", "native"},
        {"A.b", "[java]", "jvm"},        {"stub", "[java]", "jvm"},
        {"v", "[javascript]", "v8js"},   {"p", "[python]", "cpython"},
        {"k_[k]", "[kernel]", "kernel"}, {"byte[]", "[no code]", ""},
    };
    g_autoptr(Recording) window = window_new();
    add_samples(window, add_named_profile(window, "a"), JAVA,
                "N:n|2:A.b|S:stub|V:v|P:p|K:k|O:byte[]", 1);
    FOR_EACH_FORMAT(format)
    {
        g_auto(Pushed) pushed = push_window(*format, window, &ORIGIN);
        for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
            cr_expect_str_eq(g_hash_table_lookup(pushed.languages, expected[i][0]),
                             expected[i][1 + (format - FORMATS)]);
    }
}
