#include "agent/store/writer.h"

#include "agent/store/retention.h"
#include "base/messages.h"

#include <stdlib.h>
#include <unistd.h>

#define CLOCK_SLACK_MS 1000

struct StoreWriter {
    StoreFolder folder;
    Marker marker;
    Retention retention;
    Counters *counters;
    int64_t reported_boot_unix_ms; /* the time of boot by the wall clock, as of its last step */
    bool cannot_sync;
};

static bool replace_file(const StoreFolder *folder, const char *name, const char *text,
                         GError **error)
{
    return store_folder_write_draft(folder, MARKER_DRAFT, text, strlen(text), error) &&
           store_folder_publish(folder, MARKER_DRAFT, name, error);
}

static bool write_identity(StoreWriter *writer, GError **error)
{
    g_autofree char *text = marker_identity_text(&writer->marker);
    writer->marker.is_sound = replace_file(&writer->folder, MARKER_FILE, text, error) &&
                              store_folder_sync(&writer->folder, error);
    return writer->marker.is_sound;
}

/* Returns the windows of a store, or of a folder that may become one. It changes no file. */
static GArray *inspect(const StoreFolder *folder, Marker *marker, GError **error)
{
    g_autofree char *foreign_name = NULL;
    if (!marker_read(folder->fd, folder->path, marker, error))
        return NULL;
    g_autoptr(GArray) windows = stored_windows_list(folder->fd, folder->path, &foreign_name, error);
    if (!windows || marker->is_present || windows->len > 0)
        return g_steal_pointer(&windows);
    if (foreign_name) {
        fail(error, "%s is no store, and holds %s; give --store a new or empty folder",
             folder->path, foreign_name);
        return NULL;
    }
    return store_folder_claim(folder, error) ? g_steal_pointer(&windows) : NULL;
}

static const StoredWindow *newest_of(const GArray *windows)
{
    return windows->len > 0 ? &g_array_index(windows, StoredWindow, windows->len - 1) : NULL;
}

/* Continues the store that inspect() found. If that has no id, it gets our last, or a new one. */
static void adopt(StoreWriter *writer, Marker *found, const GArray *windows, const Moment *now)
{
    retention_load(&writer->retention, windows, found, now);
    const StoredWindow *newest = newest_of(windows);
    if (newest && (int64_t)newest->sequence > found->last_sequence) {
        found->last_sequence = (int64_t)newest->sequence;
        found->steady.first_sequence = found->last_sequence + 1;
    }
    found->last_sequence = MAX(found->last_sequence, writer->marker.last_sequence);
    if (found->last_sequence == 0) /* Numbers that start over must not do so under an old id. */
        *found = (Marker){0};
    if (!*found->id) {
        g_autofree char *new_id = g_uuid_string_random();
        g_strlcpy(found->id, *writer->marker.id ? writer->marker.id : new_id, UUID_SIZE);
    }
    writer->marker = *found;
    unlinkat(writer->folder.fd, WINDOW_DRAFT, 0);
    unlinkat(writer->folder.fd, MARKER_DRAFT, 0);
}

static void report_step(StoreWriter *writer, int64_t step_ms)
{
    g_autofree char *size = ages_format((double)llabs(step_ms) / 1000);
    g_warning("the clock was set %s by %s; windows keep the times that it gave them, and none is "
              "deleted early",
              step_ms > 0 ? "forward" : "back", size);
    writer->counters->store.clock_steps++;
}

static void check_clock_at_start(StoreWriter *writer, const StoredWindow *newest, const Moment *now)
{
    const SteadyClock *steady = &writer->marker.steady;
    writer->reported_boot_unix_ms = now->unix_ms - now->boot_ms;
    int64_t pause_ms = newest ? now->unix_ms - stored_window_end_ms(newest) : 0;
    if (g_str_equal(steady->boot_id, now->boot_id)) {
        if (ages_step_ms(steady, now) != 0)
            report_step(writer, ages_step_ms(steady, now));
    } else if (pause_ms < -CLOCK_SLACK_MS) {
        report_step(writer, pause_ms);
    } else if ((double)pause_ms / 1000 > writer->retention.retain_seconds) {
        g_autofree char *pause = ages_format((double)pause_ms / 1000);
        g_warning("by the clock, the newest window is %s old; in case the clock was set forward, "
                  "that time does not count towards --retain",
                  pause);
    }
}

static void check_clock(StoreWriter *writer, const Moment *now)
{
    SteadyClock reported = {.boot_unix_ms = writer->reported_boot_unix_ms};
    g_strlcpy(reported.boot_id, now->boot_id, UUID_SIZE);
    int64_t step_ms = ages_step_ms(&reported, now);
    if (step_ms != 0)
        report_step(writer, step_ms);
    writer->reported_boot_unix_ms += step_ms;
}

StoreWriter *store_writer_open(const StoreOptions *options, Counters *counters, const Moment *now,
                               GError **error)
{
    g_autoptr(StoreWriter) writer = g_new0(StoreWriter, 1);
    writer->counters = counters;
    writer->retention = (Retention){&writer->folder, counters, options->retain_seconds,
                                    .max_bytes = options->max_bytes};
    if (!store_folder_open(&writer->folder, options->path, error))
        return NULL;
    Marker found;
    g_autoptr(GArray) windows = inspect(&writer->folder, &found, error);
    if (!windows)
        return NULL;
    adopt(writer, &found, windows, now);
    print_verbose("store: opened %s, which has %u windows", writer->folder.path, windows->len);
    check_clock_at_start(writer, newest_of(windows), now);
    if (found.is_sound)
        return g_steal_pointer(&writer);
    if (found.last_sequence == 0)
        return write_identity(writer, error) ? g_steal_pointer(&writer) : NULL;

    g_warning("%s/%s is damaged or missing, and is written anew; every window is kept",
              writer->folder.path, MARKER_FILE);
    write_identity(writer, NULL); /* or else with the first window */
    return g_steal_pointer(&writer);
}

void store_writer_free(StoreWriter *writer)
{
    retention_clear(&writer->retention);
    store_folder_clear(&writer->folder);
    g_free(writer);
}

static bool follow_path(StoreWriter *writer, const Moment *now, GError **error)
{
    StoreFolder folder;
    Marker found;
    g_autoptr(GArray) windows = NULL;
    if (!store_folder_open_again(&writer->folder, &folder, error) ||
        !(windows = inspect(&folder, &found, error))) {
        store_folder_clear(&folder);
        return false;
    }
    store_folder_clear(&writer->folder);
    writer->folder = folder;
    adopt(writer, &found, windows, now);
    g_warning("the store %s was deleted or moved, and is made anew", folder.path);
    return true;
}

/* Undoes what `rm -r DIR` and `mv` did to the folder, or `rm` to its marker. */
static bool repair(StoreWriter *writer, const Moment *now, GError **error)
{
    if (store_folder_has_left(writer->folder.fd, writer->folder.path) &&
        !follow_path(writer, now, error))
        return false;
    uint64_t bytes;
    return (writer->marker.is_sound &&
            store_folder_measure(&writer->folder, MARKER_FILE, &bytes)) ||
           write_identity(writer, error);
}

/* Before the window gets its name, so that no crash can lead to a second use of its number. */
static bool write_progress(const StoreFolder *folder, const Marker *marker, GError **error)
{
    g_autofree char *text = marker_progress_text(marker);
    if (replace_file(folder, PROGRESS_FILE, text, error))
        return true;
    unlinkat(folder->fd, WINDOW_DRAFT, 0);
    return false;
}

/* Readers may have seen the window already, so a failure here must not have it written again. */
static void sync_names(StoreWriter *writer)
{
    g_autoptr(GError) error = NULL;
    bool is_synced = store_folder_sync(&writer->folder, &error);
    if (!is_synced && !writer->cannot_sync)
        g_warning("a power cut may lose the newest windows: %s", error->message);
    writer->counters->store.write_errors += !is_synced;
    writer->cannot_sync = !is_synced;
}

bool store_writer_write(StoreWriter *writer, const EncodedWindow *encoded, GError **error)
{
    check_clock(writer, &encoded->end);
    if (!repair(writer, &encoded->end, error))
        return false;
    Marker marker = writer->marker;
    StoredWindow window = {++marker.last_sequence, encoded->start_unix_ms, encoded->duration_ms};
    ages_note_window(&marker.steady, &window, &encoded->end);

    const StoreFolder *folder = &writer->folder;
    g_autofree char *name = stored_window_name(&window);
    size_t length;
    const void *bytes = g_bytes_get_data(encoded->file, &length);
    if (!store_folder_write_draft(folder, WINDOW_DRAFT, bytes, length, error) ||
        !write_progress(folder, &marker, error) ||
        !store_folder_publish(folder, WINDOW_DRAFT, name, error))
        return false;
    print_verbose("store: wrote %s, of %zu bytes", name, length);
    sync_names(writer);
    writer->marker = marker;
    retention_add(&writer->retention, &window, &encoded->end);
    return true;
}

void store_writer_trim(StoreWriter *writer, const Moment *now)
{
    /* A folder that was moved aside is the user's now. */
    if (!store_folder_has_left(writer->folder.fd, writer->folder.path))
        retention_apply(&writer->retention, now);
}
