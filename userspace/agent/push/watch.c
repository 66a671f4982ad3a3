#include "agent/push/watch.h"

#include "base/clock.h"
#include "base/fd.h"

#include <sys/inotify.h>

#define ARRIVALS (IN_CREATE | IN_MOVED_TO)
#define DEPARTURES (IN_DELETE | IN_MOVED_FROM)
#define SILENT_WINDOWS 3

static void plan_check(Watch *watch)
{
    uint64_t windows = watch->fd >= 0 ? SILENT_WINDOWS : 1;
    watch->check_ns = clock_now_ns() + windows * watch->counters->collector.window_ns;
}

Watch watch_open(const char *store_path, const Counters *counters)
{
    Watch watch = {
        .fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
        .counters = counters,
        .written_count = counters->store.written_windows,
    };
    /* The containers of a busy node often use up root's 128 instances. */
    if (watch.fd < 0 || inotify_add_watch(watch.fd, store_path, ARRIVALS | DEPARTURES) < 0) {
        g_warning("cannot watch the store, so it is listed for each window: %s; raise "
                  "fs.inotify.max_user_instances and max_user_watches",
                  g_strerror(errno));
        fd_clear(&watch.fd);
    }
    plan_check(&watch);
    return watch;
}

static bool list_again(const StoreReader *store, Queue *queue, GError **error)
{
    g_autoptr(GArray) stored = store_reader_list(store, error);
    if (!stored)
        return false;
    /* A store deletes its oldest first. Any other is missed when it is loaded. */
    if (stored->len)
        queue->expired_count +=
            queue_remove_before(queue, g_array_index(stored, StoredWindow, 0).sequence);
    for (guint i = 0; i < stored->len; i++)
        queue_add(queue, &g_array_index(stored, StoredWindow, i), clock_now_ns());
    return true;
}

static void apply(const struct inotify_event *event, Queue *queue)
{
    StoredWindow window;
    if (!event->len || !stored_window_parse(event->name, &window))
        return;
    if (event->mask & ARRIVALS)
        queue_add(queue, &window, clock_now_ns());
    else
        queue->expired_count += queue_remove(queue, window.sequence);
}

static bool read_events(const Watch *watch, const StoreReader *store, Queue *queue,
                        bool must_be_current, GError **error)
{
    if (watch->fd < 0)
        return !must_be_current || list_again(store, queue, error);
    _Alignas(struct inotify_event) char buffer[4096];
    bool must_list = false;
    for (ssize_t size; (size = read(watch->fd, buffer, sizeof buffer)) > 0;) {
        for (const char *at = buffer; !must_list && at < buffer + size;) {
            const struct inotify_event *event = (const void *)at;
            must_list = event->mask & IN_Q_OVERFLOW;
            apply(event, queue);
            at += sizeof *event + event->len;
        }
    }
    return !must_list || list_again(store, queue, error);
}

/*
 * inotify does not report that an open folder was deleted, or that one above it was moved. That
 * shows as silence here, while the agent counts the windows that it writes to a new folder.
 */
bool watch_update(Watch *watch, const StoreReader *store, Queue *queue, bool must_be_current,
                  GError **error)
{
    uint64_t written_count = watch->counters->store.written_windows;
    uint64_t newest = queue->newest;
    bool is_silent = clock_now_ns() >= watch->check_ns;
    if (!read_events(watch, store, queue, must_be_current || is_silent, error))
        return false;
    bool has_arrival = queue->newest > newest;
    if (has_arrival)
        watch->written_count = written_count;
    if (has_arrival || is_silent)
        plan_check(watch);
    /* The agent counts a window a moment after it has arrived. */
    return !is_silent || written_count <= watch->written_count + 1 ||
           fail(error, "the folder that was being pushed is no longer the store");
}
