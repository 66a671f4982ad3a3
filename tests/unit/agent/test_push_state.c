/* push.state through torn writes, a full disk and a large backlog. */

#include "agent/push/queue.h"
#include "tests/unit/scratch_folder.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <zlib.h>

#define SERIES 30

static ProgressFile file;
static Queue queue;
static char *path;
static size_t written_bytes;

static void set_up(void)
{
    g_random_set_seed(1);
    scratch_set_up();
    path = scratch_path(PUSH_STATE_FILE);
    file = (ProgressFile){.folder = open(scratch_folder, O_RDONLY), .store_id = "id"};
    g_auto(Progress) nothing = progress_new();
    g_autoptr(GArray) stored = g_array_new(false, false, sizeof(StoredWindow));
    queue = queue_restore(&nothing, stored, 0, 0);
}

TestSuite(state, .init = set_up, .fini = scratch_tear_down);

static void save_snapshot(void)
{
    g_auto(Progress) progress = queue_progress(&queue);
    cr_assert(progress_file_write(&file, &progress, NULL));
    written_bytes += file.end - file.start;
}

/* As the sender does. Takes `left`, which is NULL for nothing. */
static void leave(uint64_t window, GArray *left)
{
    QueuedWindow *queued = queue_find(&queue, window);
    g_autoptr(GArray) before = queued->series;
    queued->series = left;
    if (!left)
        queue_remove(&queue, window);
    ProgressStep step = queue_step(&queue, 0);
    step.window = window;
    step.before = before;
    step.after = left;
    size_t end = file.end;
    if (progress_file_add_step(&file, &step, false))
        written_bytes += file.end - end;
    else
        save_snapshot();
}

static GArray *some_series(void)
{
    GArray *series = g_array_new(false, false, sizeof(UnsentSeries));
    for (SeriesKey key = 0; key < SERIES; key++) {
        UnsentSeries each = {0xffffffffff00 + key, g_random_int_range(0, 2)};
        if (!series->len || g_random_boolean())
            g_array_append_val(series, each);
    }
    return series;
}

static void add_window(void)
{
    queue_add(&queue, &(StoredWindow){.sequence = queue.newest + 1}, 0);
}

/* Windows arrive, expire, and are sent in whole or in part. */
static void take_random_step(void)
{
    while (!queue.windows->len || g_random_int_range(0, 3) == 0)
        add_window();
    if (queue.windows->len > 8)
        queue_remove_before(&queue, queue.newest - 7);
    add_window();
    int index = g_random_int_range(0, (int)queue.windows->len);
    leave(g_array_index(queue.windows, QueuedWindow, index).window.sequence,
          g_random_int_range(0, 4) ? some_series() : NULL);
}

static char *describe(const Queue *described)
{
    g_auto(Progress) progress = queue_progress(described);
    return progress_format("id", &progress);
}

/* What a new process would find, with every window still in the store. */
static char *describe_file(ProgressFile *found)
{
    *found = (ProgressFile){.folder = file.folder, .store_id = "id"};
    g_auto(Progress) progress = {0};
    cr_assert(progress_file_read(found, &progress, NULL));
    g_autoptr(GArray) stored = g_array_new(false, false, sizeof(StoredWindow));
    for (StoredWindow window = {.sequence = 1}; window.sequence <= progress.newest;
         window.sequence++)
        g_array_append_val(stored, window);
    g_auto(Queue) restored = queue_restore(&progress, stored, 0, 0);
    return describe(&restored);
}

static void expect_saved(void)
{
    g_autofree char *expected = describe(&queue);
    g_autofree char *found = describe_file(&(ProgressFile){0});
    cr_assert_str_eq(found, expected);
}

/* With one byte of the last write missing. */
static char *describe_torn_file(void)
{
    int fd = open(path, O_RDWR);
    off_t offset = (off_t)file.end - g_random_int_range(1, 20);
    char byte;
    cr_assert(pread(fd, &byte, 1, offset) == 1 && pwrite(fd, "", 1, offset) == 1);
    char *found = describe_file(&(ProgressFile){0});
    cr_assert(pwrite(fd, &byte, 1, offset) == 1);
    close(fd);
    return found;
}

Test(state, loses_only_the_write_that_is_torn_and_needs_no_more_room)
{
    save_snapshot();
    struct stat status;
    cr_assert(stat(path, &status) == 0);
    signal(SIGXFSZ, SIG_IGN);
    cr_assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){status.st_size, status.st_size}) == 0);
    for (int i = 0; i < 300; i++) {
        g_autofree char *before = describe(&queue);
        take_random_step();
        expect_saved();
        g_autofree char *torn = describe_torn_file();
        cr_assert_str_eq(torn, before);
        if (i % 70 == 0)
            g_free(describe_file(&file)); /* a restart */
    }
    cr_expect_gt(written_bytes, 2 * (size_t)status.st_size);
}

Test(state, costs_a_short_line_for_a_request_however_much_waits)
{
    const int windows = 240;
    for (int i = 0; i < windows; i++) {
        add_window();
        queue_find(&queue, queue.newest)->series = some_series();
    }
    save_snapshot();
    written_bytes = 0;
    size_t requests = 0;
    for (uint64_t window = windows; window > 0; window--) {
        for (const QueuedWindow *queued; (queued = queue_find(&queue, window)); requests++) {
            GArray *series = queued->series;
            leave(window, series->len > 1 ? g_array_remove_index(g_array_copy(series), 0) : NULL);
        }
    }
    expect_saved();
    cr_expect_lt(written_bytes, 100 * requests);
}

Test(state, is_written_again_once_it_is_deleted)
{
    save_snapshot();
    cr_assert(remove(path) == 0);
    take_random_step();
    expect_saved();
}

Test(state, of_one_padded_line_opens_and_goes_on)
{
    const char *json = "{\"store\":\"id\",\"newest\":9,\"last_tried\":0,\"unsent\":[[2,3,0,0]]}";
    g_autofree char *line =
        g_strdup_printf("%08lx%s\n", crc32_z(0, (const Bytef *)json, strlen(json)), json);
    g_autofree char *padded = g_strdup_printf("%-4095s\n", line);
    scratch_write(PUSH_STATE_FILE, padded);
    while (queue.newest < 9)
        add_window();
    queue_remove(&queue, 1);
    g_array_set_size(queue.windows, 2);
    expect_saved();
    g_free(describe_file(&file));
    take_random_step();
    expect_saved();
}
