/* Opening a store, and what writing does when the folder or the disk is not as it should be. */
#include "agent/store/folder.h"
#include "tests/unit/store_rig.h"

#include <sys/resource.h>
#include <sys/syscall.h>

#define IN_STORE(name) "store/" name

TestSuite(store, .init = rig_set_up, .fini = rig_tear_down);

static void assert_refused(const char *text)
{
    g_autoptr(GError) error = NULL;
    cr_assert_null(store_open_tuned(&options, &tuning, &counters, &error));
    assert_error(error, text);
}

static void delete_windows(unsigned count)
{
    while (count-- > 0) {
        g_autofree char *path = window_path(0);
        unlink(path);
    }
}

Test(store, a_window_is_named_by_its_number_and_time_and_may_be_empty)
{
    move_clocks(42, 0);
    open_store();
    store_add(store, sample_window(15000));
    store_add(store, begin_window(250));
    close_store();
    cr_assert(scratch_has(IN_STORE("000000000001-20270115T080000.042Z-15000ms.pb.gz")));
    cr_assert(scratch_has(IN_STORE("000000000002-20270115T080015.042Z-250ms.pb.gz")));

    g_autoptr(StoreReader) reader = open_reader();
    g_autoptr(GArray) windows = store_reader_list(reader, NULL);
    for (guint i = 0; i < 2; i++) {
        g_autoptr(Recording) window =
            store_reader_load(reader, &g_array_index(windows, StoredWindow, i), NULL);
        cr_assert_eq(window->totals[EVENT_CPU].count, i == 0 ? SAMPLES_IN_WINDOW : 0);
    }
}

Test(store, numbers_go_on_after_a_user_has_deleted_every_window)
{
    open_store();
    write_windows(3, 1000);
    close_store();
    g_autofree char *id = read_id();
    delete_windows(3);
    open_store();
    write_windows(1, 1000);
    assert_sequences(4, 4);
    g_autofree char *later_id = read_id();
    cr_assert_str_eq(later_id, id);
}

Test(store, numbers_start_over_only_under_a_new_id)
{
    open_store();
    write_windows(1, 1000);
    close_store();
    g_autofree char *id = read_id();
    delete_windows(1);
    scratch_remove(IN_STORE(PROGRESS_FILE));
    open_store();
    g_autofree char *later_id = read_id();
    cr_assert_str_neq(later_id, id);
}

Test(store, a_folder_of_other_files_is_refused_and_left_alone)
{
    scratch_write(IN_STORE("thesis.tex"), "mine");
    chmod(options.path, 0755);
    assert_refused("is no store, and holds thesis.tex");
    struct stat status;
    cr_assert(stat(options.path, &status) == 0 && (status.st_mode & 0777) == 0755);
    cr_assert_not(scratch_has(IN_STORE(MARKER_FILE)));

    scratch_remove(IN_STORE("thesis.tex"));
    chmod(options.path, 01777);
    assert_refused("shared by all users");
}

Test(store, a_path_that_cannot_be_a_folder_is_named)
{
    scratch_write("store", "a file");
    assert_refused("store: Not a directory");
    g_free(options.path);
    options.path = scratch_path("missing/store");
    assert_refused("missing/store: No such file");
}

Test(store, a_path_leads_where_the_kernel_takes_it)
{
    scratch_write("disk/deep/file", "");
    scratch_link("link", "disk/deep");
    g_free(options.path);
    options.path = g_strconcat(scratch_folder, "/link/../store/", NULL);
    open_store();
    cr_assert(scratch_has("disk/store/" MARKER_FILE));
}

Test(store, what_a_crash_during_creation_leaves_opens_and_is_cleared_away)
{
    scratch_write(IN_STORE("lost+found/1"), "");
    scratch_write(IN_STORE(MARKER_DRAFT), "{\"form");
    scratch_write(IN_STORE(WINDOW_DRAFT), "");
    open_store();
    cr_assert(!scratch_has(IN_STORE(MARKER_DRAFT)) && !scratch_has(IN_STORE(WINDOW_DRAFT)));
    cr_assert(scratch_has(IN_STORE("lost+found/1")));
    cr_assert_str_empty(messages->str);
}

Test(store, a_later_format_is_refused_and_untouched)
{
    const char *marker = "{\"format\": 2}\r\n";
    scratch_write(IN_STORE(MARKER_FILE), marker);
    scratch_write(IN_STORE(WINDOW_DRAFT), "theirs");
    assert_refused("has format 2, and needs a later release");
    assert_scratch_text(IN_STORE(MARKER_FILE), marker);
    assert_scratch_text(IN_STORE(WINDOW_DRAFT), "theirs");

    g_autoptr(GError) error = NULL;
    cr_assert_null(store_reader_open(options.path, &error));
    assert_error(error, "has format 2");
}

Test(store, damaged_markers_lose_nothing)
{
    open_store();
    write_windows(1, 1000);
    g_autofree char *id = read_id();
    const char *const damages[][2] = {{"", NULL}, {NULL, "{\"format\": 1, \"id\": 7"}, {"x", "x"}};
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        close_store();
        if (damages[i][0])
            scratch_write(IN_STORE(MARKER_FILE), damages[i][0]);
        if (damages[i][1])
            scratch_write(IN_STORE(PROGRESS_FILE), damages[i][1]);
        assert_sequences(1, i + 1);
        open_store();
        write_windows(1, 1000);
        assert_sequences(1, i + 2);
        g_autofree char *later_id = read_id();
        cr_assert_eq(g_str_equal(later_id, id), !damages[i][0] || !damages[i][1]);
    }
    assert_said(2, MARKER_FILE " is damaged");
}

Test(store, no_link_in_it_is_written_or_deleted_through)
{
    const char *old_window = IN_STORE("000000000001-20000101T000000.000Z-1ms.pb.gz");
    scratch_write("precious", "as it was");
    options.max_bytes = 1;
    open_store();
    write_windows(1, 1000);
    const char *const names[] = {IN_STORE(MARKER_FILE), IN_STORE(PROGRESS_FILE),
                                 IN_STORE(MARKER_DRAFT), IN_STORE(WINDOW_DRAFT), old_window};
    for (int is_restart = 0; is_restart <= 1; is_restart++) {
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            scratch_link(names[i], "../precious");
        if (is_restart) {
            close_store();
            open_store();
        }
        write_windows(2, 1000);
    }
    assert_scratch_text("precious", "as it was");
    cr_assert(scratch_has(old_window));
}

Test(store, a_folder_that_is_deleted_or_moved_is_made_anew)
{
    open_store();
    write_windows(2, 1000);
    g_autoptr(StoreReader) early_reader = open_reader();
    cr_assert_not(store_folder_has_left(early_reader->folder, early_reader->path));
    scratch_remove("store");
    write_windows(2, 1000);
    assert_sequences(3, 4);
    cr_assert(store_folder_has_left(early_reader->folder, early_reader->path));

    g_autofree char *aside = scratch_path("aside");
    rename(options.path, aside);
    write_windows(1, 1000);
    assert_sequences(5, 5);
    cr_assert_eq(counters.store.windows, 1);
    g_autofree char *id = read_id();
    cr_assert_str_eq(id, early_reader->id);
    assert_said(2, "was deleted or moved");
}

Test(store, a_link_in_the_place_of_the_folder_is_not_followed)
{
    open_store();
    scratch_write("elsewhere/lost+found/1", "");
    scratch_remove("store");
    scratch_link("store", "elsewhere");
    store_add(store, sample_window(1000));
    WAIT_UNTIL(counters.store.write_errors > 0);
    cr_assert_not(scratch_has("elsewhere/" MARKER_FILE));
    scratch_remove("store");
    close_store();
    assert_sequences(1, 1);
}

static void limit_files_to(rlim_t bytes)
{
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, RLIM_INFINITY}), 0);
}

Test(store, windows_wait_for_a_failing_disk_which_is_reported_once)
{
    open_store();
    write_windows(1, 1000);
    limit_files_to(100);
    for (int i = 0; i < 3; i++)
        store_add(store, sample_window(1000));
    WAIT_UNTIL(counters.store.write_errors > 5);
    cr_assert(counters.store.is_failing);
    assert_sequences(1, 1);

    limit_files_to(RLIM_INFINITY);
    WAIT_UNTIL(counters.store.written_windows == 4);
    cr_assert_not(counters.store.is_failing);
    write_windows(3, 1000);
    assert_sequences(1, 7);
    assert_said(1, "File too large; windows wait in memory");
    assert_said(1, "can be written again, and no window was lost");
}

Test(store, what_does_not_fit_in_memory_is_counted)
{
    tuning.queue_bytes = 2000;
    open_store();
    limit_files_to(100);
    store_add(store, sample_window(1000));
    WAIT_UNTIL(counters.store.is_failing);
    for (int i = 1; i < 50; i++)
        store_add(store, sample_window(1000));
    WAIT_UNTIL(counters.store.lost_windows >= 40);
    limit_files_to(RLIM_INFINITY);
    store_close(g_steal_pointer(&store), NULL);

    cr_assert_eq(counters.store.written_windows + counters.store.lost_windows, 50);
    cr_assert_eq(counters.samples[EVENT_CPU][SAMPLES_UNWRITTEN],
                 counters.store.lost_windows * SAMPLES_IN_WINDOW);
    assert_sequences(1, counters.store.written_windows);
    g_autofree char *newest = window_path(counters.store.written_windows - 1);
    cr_assert(strstr(newest, "T080049"), "%s", newest);
    assert_said(1, "the oldest are being lost");
}

Test(store, the_end_counts_what_is_unwritten_and_leaves_no_part_of_it)
{
    open_store();
    limit_files_to(100);
    store_add(store, sample_window(1000));
    store_add(store, sample_window(1000));
    g_autoptr(GError) error = NULL;
    cr_assert_not(store_close(g_steal_pointer(&store), &error));
    assert_error(error, "2 windows with 6 samples are lost: cannot write");
    cr_assert_not(scratch_has(IN_STORE(WINDOW_DRAFT)));
}

static GString *disk_calls;
static _Atomic(const char *) failing_sync;

/* These two take the place of libc's. */
int fsync(int fd)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *path = g_file_read_link(link, NULL);
    const char *name = strrchr(path, '/') + 1;
    if (disk_calls)
        g_string_append_printf(disk_calls, "sync %s, ", name);
    if (g_strcmp0(name, failing_sync) != 0)
        return 0;
    errno = EIO;
    return -1;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int renameat(int old_folder, const char *old_name, int new_folder, const char *new_name)
{
    if (disk_calls)
        g_string_append_printf(disk_calls, "rename %s, ", old_name);
    return (int)syscall(SYS_renameat2, old_folder, old_name, new_folder, new_name, 0);
}

Test(store, content_is_on_the_disk_before_its_name_and_the_number_before_its_window)
{
    open_store();
    disk_calls = g_string_new(NULL);
    write_windows(1, 1000);
    cr_assert_str_eq(disk_calls->str,
                     "sync " WINDOW_DRAFT ", sync " MARKER_DRAFT ", rename " MARKER_DRAFT
                     ", rename " WINDOW_DRAFT ", sync store, ");
}

Test(store, an_io_error_at_any_step_stores_the_window_once)
{
    const char *const steps[] = {WINDOW_DRAFT, MARKER_DRAFT, "store"};
    open_store();
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        uint64_t errors = counters.store.write_errors;
        failing_sync = steps[i];
        store_add(store, sample_window(1000));
        WAIT_UNTIL(counters.store.write_errors > errors);
        failing_sync = NULL;
        WAIT_UNTIL(counters.store.written_windows > i);
    }
    close_store();
    assert_sequences(1, 3);
    assert_said(1, "a power cut may lose the newest windows");
}

static GThread *test_thread;

/* The writer reads the clocks while it is at the disk. */
static Moment hang_the_writer(void)
{
    while (g_thread_self() != test_thread)
        pause();
    return read_clocks();
}

Test(store, a_disk_that_hangs_holds_up_neither_sampling_nor_the_end)
{
    test_thread = g_thread_self();
    tuning = (StoreTuning){hang_the_writer, .queue_bytes = 2000, .timeout_ms = 10};
    open_store();
    for (int i = 0; i < 50; i++)
        store_add(store, sample_window(1000));
    g_autoptr(GError) error = NULL;
    cr_assert_not(store_close(g_steal_pointer(&store), &error));
    assert_error(error, "50 windows with 150 samples are lost: the store's disk does not keep up");
    cr_assert_geq(counters.store.lost_windows, 40);
}
