#include "agent/store/retention.h"

#include "base/messages.h"

#include <errno.h>
#include <unistd.h>

#define RECOUNT_INTERVAL_MS (INT64_C(3600) * 1000)
#define WINDOWS_TO_KNOW_RATE 4
#define WINDOWS_IN_RATE 240 /* older ones fade */
#define NOTABLE_CHANGE 1.5

typedef struct {
    StoredWindow window;
    int64_t end_boot_ms;
    uint64_t bytes;
} Entry;

void retention_clear(Retention *retention)
{
    g_queue_clear_full(&retention->entries, g_free);
}

static bool measure(const Retention *retention, Entry *entry)
{
    g_autofree char *name = stored_window_name(&entry->window);
    return store_folder_measure(retention->folder, name, &entry->bytes);
}

static void measure_the_rest(Retention *retention)
{
    static const char *const names[] = {".", MARKER_FILE, PROGRESS_FILE, PUSH_STATE_FILE};
    retention->other_bytes = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        uint64_t bytes = 0;
        store_folder_measure(retention->folder, names[i], &bytes);
        retention->other_bytes += bytes;
    }
}

/* Forgets what a user has deleted, which would else take the room of real windows. */
static void recount(Retention *retention, const Moment *now)
{
    retention->window_bytes = 0;
    for (GList *link = retention->entries.head, *next; link; link = next) {
        next = link->next;
        Entry *entry = link->data;
        if (measure(retention, entry)) {
            retention->window_bytes += entry->bytes;
        } else {
            g_free(entry);
            g_queue_delete_link(&retention->entries, link);
        }
    }
    retention->recount_boot_ms = now->boot_ms + RECOUNT_INTERVAL_MS;
}

void retention_load(Retention *retention, const GArray *windows, const Marker *marker,
                    const Moment *now)
{
    retention_clear(retention);
    int64_t next_ms = now->boot_ms;
    for (guint i = windows->len; i-- > 0;) {
        Entry entry = {.window = g_array_index(windows, StoredWindow, i)};
        bool is_on_record = (int64_t)entry.window.sequence <= marker->last_sequence;
        entry.end_boot_ms = is_on_record
                                ? ages_latest_end_ms(&marker->steady, &entry.window, now, next_ms)
                                : next_ms;
        next_ms = entry.end_boot_ms - (int64_t)entry.window.duration_ms;
        g_queue_push_head(&retention->entries, g_memdup2(&entry, sizeof entry));
    }
    retention->recount_boot_ms = INT64_MIN;
}

static void announce_history(const Retention *retention, double bytes_per_second, double allowed)
{
    double daily_mib = bytes_per_second * 24 * 3600 / (1 << 20);
    g_autofree char *by_size = ages_format(allowed);
    g_autofree char *by_age = ages_format(retention->retain_seconds);
    if (allowed < retention->retain_seconds)
        g_message(
            "at %.1f MiB a day, --max-store allows only %s of history, not the %s of --retain",
            daily_mib, by_size, by_age);
    else
        g_message("at %.1f MiB a day, --max-store allows %s of history, of which --retain keeps %s",
                  daily_mib, by_size, by_age);
}

static void update_rate(Retention *retention, const Entry *entry)
{
    typeof(retention->rate) *rate = &retention->rate;
    double fading = 1 - 1.0 / WINDOWS_IN_RATE;
    rate->bytes = rate->bytes * fading + (double)entry->bytes;
    rate->seconds = rate->seconds * fading + (double)entry->window.duration_ms / 1000;
    if (++rate->windows < WINDOWS_TO_KNOW_RATE || rate->seconds <= 0 || rate->bytes <= 0)
        return;

    double bytes_per_second = rate->bytes / rate->seconds;
    double room = (double)retention->max_bytes - (double)retention->other_bytes;
    double allowed = MAX(room, (double)entry->bytes) / bytes_per_second;
    double history = MIN(allowed, retention->retain_seconds);
    retention->counters->store.history_seconds = (uint64_t)history;
    double announced = rate->announced_history_seconds;
    if (history > announced * NOTABLE_CHANGE || history < announced / NOTABLE_CHANGE) {
        announce_history(retention, bytes_per_second, allowed);
        rate->announced_history_seconds = history;
    }
}

void retention_add(Retention *retention, const StoredWindow *window, const Moment *end)
{
    Entry entry = {.window = *window, .end_boot_ms = end->boot_ms};
    measure(retention, &entry);
    g_queue_push_tail(&retention->entries, g_memdup2(&entry, sizeof entry));
    retention->window_bytes += entry.bytes;
    update_rate(retention, &entry);
}

/* The option that wants the oldest window deleted, or NULL. */
static const char *exceeded_limit(const Retention *retention, const Entry *oldest,
                                  const Moment *now)
{
    if ((double)(now->boot_ms - oldest->end_boot_ms) / 1000 > retention->retain_seconds)
        return "--retain";
    bool is_too_large = retention->window_bytes + retention->other_bytes > retention->max_bytes;
    return is_too_large ? "--max-store" : NULL;
}

static void delete_oldest(Retention *retention, const char *limit, const Moment *now)
{
    g_autofree Entry *oldest = g_queue_pop_head(&retention->entries);
    g_autofree char *name = stored_window_name(&oldest->window);
    retention->window_bytes -= oldest->bytes;
    if (unlinkat(retention->folder->fd, name, 0) == 0) {
        print_verbose("store: deleted %s, to keep within %s", name, limit);
        retention->cannot_delete = false;
    } else if (errno == ENOENT) {
        recount(retention, now);
    } else if (!retention->cannot_delete) {
        g_warning("cannot delete %s/%s, which stays until the agent starts again: %s",
                  retention->folder->path, name, g_strerror(errno));
        retention->cannot_delete = true;
    }
}

/* A cheap test for windows that a user has deleted: mostly the oldest, or the newest but one. */
static bool misses_a_window(const Retention *retention)
{
    if (retention->entries.length < 2)
        return false;
    Entry oldest = *(Entry *)retention->entries.head->data;
    Entry previous = *(Entry *)retention->entries.tail->prev->data;
    return !measure(retention, &oldest) || !measure(retention, &previous);
}

void retention_apply(Retention *retention, const Moment *now)
{
    if (now->boot_ms >= retention->recount_boot_ms || misses_a_window(retention))
        recount(retention, now);
    measure_the_rest(retention);
    GQueue *entries = &retention->entries;
    for (const char *limit;
         entries->length > 1 && (limit = exceeded_limit(retention, entries->head->data, now));)
        delete_oldest(retention, limit, now);
    retention->counters->store.windows = entries->length;
    retention->counters->store.bytes = retention->window_bytes + retention->other_bytes;
}
