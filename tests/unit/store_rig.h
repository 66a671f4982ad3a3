/* A store in a scratch folder, with clocks that the test sets and the messages that it gave. */
#pragma once

#include "agent/store/reader.h"
#include "agent/store/store.h"
#include "tests/unit/scratch_folder.h"
#include "tests/unit/stack_notation.h"

#include <inttypes.h>

#define MINUTE_MS INT64_C(60000)
#define HOUR_MS (60 * MINUTE_MS)
#define YEAR_MS (HOUR_MS * 24 * 365)
#define SAMPLES_IN_WINDOW 3
#define GIVE_UP_US (60 * G_TIME_SPAN_SECOND)

static GMutex rig_mutex; /* guards the next two */
static Moment clocks = {"first boot", .unix_ms = INT64_C(1800000000000), .boot_ms = 5000};
static GString *messages;

static Counters counters;
static StoreOptions options = {.retain_seconds = 3600, .max_bytes = 1 << 30};
static Store *store;

static inline Moment read_clocks(void)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&rig_mutex);
    return clocks;
}

static StoreTuning tuning = {read_clocks, .queue_bytes = 1 << 20, .retry_ms = 2,
                             .timeout_ms = 60000};

static inline void move_clocks(int64_t unix_ms, int64_t boot_ms)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&rig_mutex);
    clocks.unix_ms += unix_ms;
    clocks.boot_ms += boot_ms;
}

static inline void keep_message(const char *domain, GLogLevelFlags level, const char *text,
                                void *unused)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&rig_mutex);
    g_string_append_printf(messages, "%s\n", text);
}

static inline unsigned times_said(const char *text)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&rig_mutex);
    unsigned count = 0;
    for (const char *at = messages->str; (at = strstr(at, text)); at++)
        count++;
    return count;
}

#define assert_said(count, text) cr_assert_eq(times_said(text), count, "%s", messages->str)

#define WAIT_UNTIL(condition)                                                                      \
    for (int64_t end = g_get_monotonic_time() + GIVE_UP_US; !(condition); g_usleep(200))           \
        if (g_get_monotonic_time() > end)                                                          \
    cr_assert_fail("gave up on %s: %s", #condition, messages->str)

static inline void rig_set_up(void)
{
    scratch_set_up();
    g_unsetenv("SUDO_UID");
    options.path = scratch_path("store");
    messages = g_string_new(NULL);
    g_log_set_default_handler(keep_message, NULL);
}

static inline void open_store(void)
{
    g_autoptr(GError) error = NULL;
    store = store_open_tuned(&options, &tuning, &counters, &error);
    cr_assert(store, "%s", error ? error->message : "");
}

static inline void close_store(void)
{
    g_autoptr(GError) error = NULL;
    bool is_complete = store_close(g_steal_pointer(&store), &error);
    cr_assert(is_complete, "%s", error ? error->message : "");
}

static inline void rig_tear_down(void)
{
    if (store)
        store_close(store, NULL);
    scratch_tear_down();
}

static inline void assert_error(const GError *error, const char *text)
{
    cr_assert(error && strstr(error->message, text), "not \"%s\": %s", text,
              error ? error->message : "no error");
}

static inline Recording *begin_window(int64_t duration_ms)
{
    Recording *recording = recording_new();
    int64_t start_ms = read_clocks().unix_ms;
    recording->facts = (RecordingFacts){
        .frequency_hz = 19,
        .start_unix_seconds = start_ms / 1000,
        .start_nanoseconds = start_ms % 1000 * 1000000,
        .duration_seconds = (double)duration_ms / 1000,
    };
    move_clocks(duration_ms, duration_ms);
    return recording;
}

/* Time passes for as long as it lasts. */
static inline Recording *sample_window(int64_t duration_ms)
{
    Recording *recording = begin_window(duration_ms);
    add_samples(recording, add_named_profile(recording, "shop"), (Sample){.process = "java"},
                "N:start|2:Shop.main", SAMPLES_IN_WINDOW);
    return recording;
}

static inline void write_window(Recording *recording)
{
    uint64_t before = counters.store.written_windows;
    store_add(store, recording);
    WAIT_UNTIL(counters.store.written_windows > before);
}

static inline void write_windows(unsigned count, int64_t duration_ms)
{
    while (count-- > 0)
        write_window(sample_window(duration_ms));
}

static inline StoreReader *open_reader(void)
{
    g_autoptr(GError) error = NULL;
    StoreReader *reader = store_reader_open(options.path, &error);
    cr_assert(reader, "%s", error ? error->message : "");
    return reader;
}

static inline char *read_id(void)
{
    g_autoptr(StoreReader) reader = open_reader();
    return g_strdup(reader->id);
}

/* The store holds these windows and no others. */
static inline void assert_sequences(uint64_t first, uint64_t last)
{
    g_autoptr(StoreReader) reader = open_reader();
    g_autoptr(GArray) windows = store_reader_list(reader, NULL);
    cr_assert_eq(windows->len, last - first + 1, "%u windows", windows->len);
    for (guint i = 0; i < windows->len; i++)
        cr_assert_eq(g_array_index(windows, StoredWindow, i).sequence, first + i);
}

/* Counts from the oldest. */
static inline char *window_path(guint index)
{
    g_autoptr(StoreReader) reader = open_reader();
    g_autoptr(GArray) windows = store_reader_list(reader, NULL);
    g_autofree char *name = stored_window_name(&g_array_index(windows, StoredWindow, index));
    return g_build_filename(options.path, name, NULL);
}

static inline bool scratch_has(const char *name)
{
    g_autofree char *path = scratch_path(name);
    return lstat(path, &(struct stat){0}) == 0;
}

static inline void scratch_remove(const char *name)
{
    g_autofree char *path = scratch_path(name);
    cr_assert_eq(nftw(path, scratch_remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static inline void scratch_link(const char *name, const char *target)
{
    g_autofree char *path = scratch_path(name);
    unlink(path);
    cr_assert_eq(symlink(target, path), 0);
}

static inline void assert_scratch_text(const char *name, const char *expected)
{
    g_autofree char *path = scratch_path(name), *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL), "%s", name);
    cr_assert_str_eq(text, expected);
}
