#include "profile/recording.h"
#include "tests/unit/store_rig.h"

#include <zlib.h>

#define VERSION_1 "tests/unit/store_version_1"
#define VERSION_1_ID "e8ed0c3f-ffbe-492d-a763-94fb1b65e012"

TestSuite(store_reader, .init = rig_set_up, .fini = rig_tear_down);

Test(store_reader, only_our_own_spelling_is_a_window)
{
    StoredWindow window;
    cr_assert(stored_window_parse("1000000000042-19700102T000001.002Z-0ms.pb.gz", &window));
    cr_assert(window.sequence == 1000000000042 && window.start_unix_ms == 86401002);
    const char *const others[] = {
        "",
        "42-20270115T080000.000Z-1ms.pb.gz",
        "000000000000-20270115T080000.000Z-1ms.pb.gz",
        "000000000042-20270230T080000.000Z-1ms.pb.gz",
        "000000000042-19691231T080000.000Z-1ms.pb.gz",
        "000000000042-20270115T080000.000Z-01ms.pb.gz",
        "000000000042-20270115T080000.000Z-1ms.pb",
        "000000000042-20270115T080000.000Z-1ms.pb.gz~",
        "000000000042-20270115T080000.000Z-1ms (copy).pb.gz",
        "99999999999999999999999-20270115T080000.000Z-1ms.pb.gz",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        cr_assert_not(stored_window_parse(others[i], &window), "%s", others[i]);
}

Test(store_reader, a_folder_that_is_no_store_is_named)
{
    g_autoptr(GError) missing = NULL, foreign = NULL;
    cr_assert_null(store_reader_open(options.path, &missing));
    assert_error(missing, "store: No such file");
    scratch_write("store/summary.json", "{}");
    cr_assert_null(store_reader_open(options.path, &foreign));
    assert_error(foreign, "store is no store");
}

static StoredWindow only_window;
static char *only_path, *sound_bytes;
static size_t sound_length;

static void write_only_window(void)
{
    open_store();
    write_windows(1, 1000);
    close_store();
    only_path = window_path(0);
    cr_assert(stored_window_parse(strrchr(only_path, '/') + 1, &only_window));
    cr_assert(g_file_get_contents(only_path, &sound_bytes, &sound_length, NULL));
}

static void put_bytes(const char *bytes, size_t length)
{
    FILE *out = fopen(only_path, "w");
    cr_assert(fwrite(bytes, 1, length, out) == length && fclose(out) == 0);
}

static void assert_damaged(const char *text)
{
    g_autoptr(StoreReader) reader = open_reader();
    g_autoptr(GError) error = NULL;
    cr_assert_null(store_reader_load(reader, &only_window, &error));
    assert_error(error, only_path);
    assert_error(error, text);
    cr_assert_neq(error->domain, G_FILE_ERROR);
}

Test(store_reader, a_window_cut_anywhere_is_damaged)
{
    write_only_window();
    for (size_t length = 0; length < sound_length; length++) {
        put_bytes(sound_bytes, length);
        assert_damaged(length < 2 ? "is empty, or" : "cut short");
    }
}

Test(store_reader, a_changed_byte_or_a_file_of_zeros_is_damaged)
{
    write_only_window();
    sound_bytes[sound_length / 2] ^= 1;
    put_bytes(sound_bytes, sound_length);
    assert_damaged("gzip data");
    put_bytes("", 0);
    cr_assert_eq(truncate(only_path, 1 << 30), 0);
    assert_damaged("not that of a window");
    cr_assert_eq(truncate(only_path, INT64_C(1) << 40), 0);
    assert_damaged("more than 2 GiB");
}

Test(store_reader, a_bomb_is_not_unpacked_to_its_end)
{
    write_only_window();
    static const char zeros[1 << 20];
    gzFile file = gzopen(only_path, "ab");
    gzwrite(file, zeros, sizeof zeros);
    gzclose(file);
    g_autofree char *bytes = NULL;
    size_t length;
    cr_assert(g_file_get_contents(only_path, &bytes, &length, NULL));
    FILE *out = fopen(only_path, "a");
    for (int mib = 1; mib < 1024; mib++)
        fwrite(bytes + sound_length, 1, length - sound_length, out);
    fclose(out);
    assert_damaged("unpacks to far more");
}

Test(store_reader, a_pipe_a_link_and_a_deleted_window)
{
    write_only_window();
    g_autofree char *aside = scratch_path("aside");
    cr_assert(rename(only_path, aside) == 0 && symlink(aside, only_path) == 0);
    assert_damaged("a link, a folder or a pipe");
    cr_assert(unlink(only_path) == 0 && mkfifo(only_path, 0600) == 0);
    assert_damaged("a link, a folder or a pipe");

    unlink(only_path);
    g_autoptr(StoreReader) reader = open_reader();
    g_autoptr(GError) error = NULL;
    cr_assert_null(store_reader_load(reader, &only_window, &error));
    cr_assert(g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT));
}

static void describe_sample(GString *text, const Profile *profile, const StoredSample *sample)
{
    const Recording *recording = profile->recording;
    g_string_append_printf(text, "  %" PRIu64 " at %" PRIu64 " ms in %u %s/%s (%s):", sample->count,
                           sample->time_ns / 1000000, profile_labels(profile, sample)->pid,
                           recording_name(recording, profile_labels(profile, sample)->process),
                           recording_name(recording, profile_labels(profile, sample)->thread),
                           recording_name(recording, profile_labels(profile, sample)->truncation)
                               ?: "whole");
    const StackTree *stacks = profile->stacks;
    for (StackId at = sample->stack; at != EMPTY_STACK; at = stack_tree_parent(stacks, at)) {
        const Frame *frame = recording_frame(recording, stack_tree_top(stacks, at));
        g_string_append_printf(text, " %c:%s:%u", frame_letter(frame), frame->name, frame->line);
    }
    g_string_append_c(text, '\n');
}

static void describe_window(GString *text, Recording *window)
{
    const RecordingFacts *facts = &window->facts;
    g_string_append_printf(text, "%" PRId64 ".%09u for %g s at %u Hz, %" PRIu64 " lost\n",
                           facts->start_unix_seconds, facts->start_nanoseconds,
                           facts->duration_seconds, facts->frequency_hz,
                           recording_lost_count(window, EVENT_CPU));
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(window);
    for (guint i = 0; i < profiles->len; i++) {
        const Profile *profile = profiles->pdata[i];
        const ProfileIdentity *who = &profile->identity;
        g_autofree char *names =
            g_strjoin(" ", who->name, who->cgroup, who->container_id, who->container, who->image,
                      who->pod, who->namespace, who->pod_uid, NULL);
        g_string_append_printf(text, " %s\n", names);
        for (size_t jvm = 0; jvm < profile->jvms->len; jvm++)
            g_string_append_printf(text, "  JVM %s\n", profile_jvm(profile, jvm)->version);
        for (size_t sample = 0; sample < profile->samples->len; sample++)
            describe_sample(text, profile, profile_sample(profile, sample));
    }
}

/* Never write that folder anew: it stands for the stores that users have. */
Test(store_reader, a_store_of_version_1_opens_whole)
{
    g_autoptr(StoreReader) reader = store_reader_open(VERSION_1, NULL);
    cr_assert_str_eq(reader->id, VERSION_1_ID);
    g_autoptr(GArray) windows = store_reader_list(reader, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < windows->len; i++) {
        g_autoptr(Recording) window =
            store_reader_load(reader, &g_array_index(windows, StoredWindow, i), NULL);
        describe_window(text, window);
    }
    cr_assert_str_eq(
        text->str,
        "1800000000.250000000 for 15 s at 19 Hz, 2 lost\n"
        " shop/checkout-7d9f/server /kubepods/pod3f1c/4102 4102 server shop/app:1.2.3 "
        "checkout-7d9f shop 3f1c\n"
        "  JVM 17.0.15\n"
        "  5 at 1500 ms in 4242 java/main (whole): I:Cart.add:7 2:Shop.main:12 N:start:0\n"
        "  1 at 9000 ms in 4242 java/worker (too deep): K:vfs_read:0 T:Cart.load:3\n"
        " cron.service /system.slice/cron.service\n"
        "  2 at 14000 ms in 77 cron/cron (whole): N:main:0\n"
        "1800000015.250000000 for 15 s at 19 Hz, 0 lost\n",
        "%s", text->str);
}

Test(store_reader, the_agent_goes_on_in_a_store_of_version_1)
{
    const char *copy[] = {"cp", "-r", VERSION_1, options.path, NULL};
    cr_assert(g_spawn_sync(NULL, (char **)copy, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
                           NULL, NULL));
    move_clocks(MINUTE_MS, MINUTE_MS);
    open_store();
    write_windows(1, 1000);
    assert_sequences(1, 3);
    g_autofree char *id = read_id();
    cr_assert_str_eq(id, VERSION_1_ID);
    cr_assert_str_empty(messages->str);
}
