/*
 * The push process. It gives up its privileges, and then waits for responses, for a signal, and for
 * windows to enter or leave the store, all of which it passes on to the sender.
 */
#include "agent/push/push.h"

#include "agent/push/sender.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/messages.h"

#include <grp.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

/* In the order in which push_start() gives them. */
enum {
    ARGUMENT_STORE = 1,
    ARGUMENT_URL,
    ARGUMENT_FORMAT,
    ARGUMENT_TENANT,
    ARGUMENT_VERBOSE,
    ARGUMENT_LABELS,
};
#define FD_COUNTERS CHILD_FIRST_FD
#define FD_CREDENTIALS (CHILD_FIRST_FD + 1)

#define PATIENCE_SECONDS 20
#define ARRIVALS (IN_CREATE | IN_MOVED_TO)
#define DEPARTURES (IN_DELETE | IN_MOVED_FROM)
#define SILENT_WINDOWS 3

typedef struct {
    int signals; /* a signalfd that does not block */
    uid_t store_owner;
    Backend *backend;
    int watch;              /* of inotify; -1 if the store has to be listed for each window */
    uint64_t written_count; /* by the agent, when a window last arrived */
    uint64_t check_ns;      /* look at the store by then, even if `watch` is silent */
} PushProcess;

static bool catch_stop_signal(PushProcess *process, GError **error)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    process->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    return process->signals >= 0 || fail_errno(error, "cannot catch signals");
}

/* The folders above the store may be closed to its owner, so it becomes the working directory. */
static bool enter_store(PushProcess *process, const char *path, GError **error)
{
    pid_t agent = getppid();
    struct stat store;
    if (chdir(path) != 0 || stat(".", &store) != 0)
        return fail_errno(error, "cannot open the store %s", path);
    uid_t owner = process->store_owner = store.st_uid;
    if (!push_check_owner(owner, error))
        return false;
    if (push_changes_user(owner) &&
        (setgroups(0, NULL) != 0 || setresgid(store.st_gid, store.st_gid, store.st_gid) != 0 ||
         setresuid(owner, owner, owner) != 0))
        return fail_errno(error, "cannot push as the owner of %s", path);
    prctl(PR_SET_DUMPABLE, 0); /* keeps the secret from that user's debuggers, and out of cores */
    return service_drop_privileges(agent, error);
}

/* After a chown we could read no window. The agent starts us again, as the new owner. */
static bool check_owner(const PushProcess *process, const Sender *sender, GError **error)
{
    struct stat store;
    return fstat(sender->store->folder, &store) != 0 || store.st_uid == process->store_owner ||
           fail(error, "the store has a new owner");
}

/* systemd signals all processes at once, but the last window is there only when the agent does. */
static bool is_asked_to_stop(const PushProcess *process)
{
    struct signalfd_siginfo signal;
    while (read(process->signals, &signal, sizeof signal) == sizeof signal)
        if (signal.ssi_pid == (uint32_t)getppid())
            return true;
    return false;
}

static void plan_check(PushProcess *process, const Counters *counters)
{
    uint64_t windows = process->watch >= 0 ? SILENT_WINDOWS : 1;
    process->check_ns = clock_now_ns() + windows * counters->collector.window_ns;
}

/* Call this before the store is first listed. */
static void watch_store(PushProcess *process, const Counters *counters)
{
    process->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    process->written_count = counters->store.written_windows;
    /* The containers of a busy node often use up root's 128 instances. */
    if (process->watch < 0 || inotify_add_watch(process->watch, ".", ARRIVALS | DEPARTURES) < 0) {
        g_warning("cannot watch the store, so it is listed for each window: %s; raise "
                  "fs.inotify.max_user_instances and max_user_watches",
                  g_strerror(errno));
        fd_clear(&process->watch);
    }
    plan_check(process, counters);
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

static void apply_change(const struct inotify_event *event, Queue *queue)
{
    StoredWindow window;
    if (!event->len || !stored_window_parse(event->name, &window))
        return;
    if (event->mask & ARRIVALS)
        queue_add(queue, &window, clock_now_ns());
    else
        queue->expired_count += queue_remove(queue, window.sequence);
}

/* False if the kernel has dropped some. */
static bool apply_changes(int watch, Queue *queue)
{
    _Alignas(struct inotify_event) char buffer[4096];
    bool is_whole = true;
    for (ssize_t size; (size = read(watch, buffer, sizeof buffer)) > 0;) {
        for (const char *at = buffer; is_whole && at < buffer + size;) {
            const struct inotify_event *event = (const void *)at;
            is_whole = !(event->mask & IN_Q_OVERFLOW);
            apply_change(event, queue);
            at += sizeof *event + event->len;
        }
    }
    return is_whole;
}

/*
 * inotify does not report that an open folder was deleted, or that one above it was moved. That
 * shows as silence here, while the agent counts the windows that it writes to a new folder.
 */
static bool follow_store(PushProcess *process, Sender *sender, bool must_be_current, GError **error)
{
    uint64_t written_count = sender->counters->store.written_windows;
    uint64_t newest = sender->queue.newest;
    bool is_silent = clock_now_ns() >= process->check_ns;
    bool must_list = process->watch < 0 ? must_be_current || is_silent
                                        : !apply_changes(process->watch, &sender->queue);
    if (must_list && !list_again(sender->store, &sender->queue, error))
        return false;
    bool has_arrival = sender->queue.newest > newest;
    if (has_arrival)
        process->written_count = written_count;
    if (has_arrival || is_silent)
        plan_check(process, sender->counters);
    /* The agent counts a window a moment after it has arrived. */
    return !is_silent || written_count <= process->written_count + 1 ||
           fail(error, "the folder that was being pushed is no longer the store");
}

static bool wait_for_events(PushProcess *process, Sender *sender, uint64_t wake_ns, GError **error)
{
    uint64_t now_ns = clock_now_ns();
    wake_ns = MIN(wake_ns, sender->stop_ns ? sender->stop_ns + SENDER_STOP_MS * MILLISECOND_NS
                                           : process->check_ns);
    int timeout_ms = wake_ns > now_ns ? (int)((wake_ns - now_ns) / MILLISECOND_NS + 1) : 0;
    Response response;
    if (backend_wait(process->backend, (int[]){process->watch, process->signals}, timeout_ms,
                     &response)) {
        sender_handle_response(sender, &response);
        g_free(response.why);
    }
    bool should_stop = is_asked_to_stop(process);
    if (should_stop)
        sender_stop(sender);
    return follow_store(process, sender, should_stop, error);
}

static bool send_windows(PushProcess *process, Sender *sender, GError **error)
{
    for (uint64_t wake_ns = 0; !sender_is_finished(sender);) {
        if (!sender->upload.requests && !check_owner(process, sender, error))
            return false;
        for (const WireRequest *request; (request = sender_next_request(sender, &wake_ns));) {
            if (!backend_post(process->backend, request->body, error))
                return false;
        }
        sender_count_queue(sender);
        if (!sender_is_finished(sender) && !wait_for_events(process, sender, wake_ns, error))
            return false;
    }
    sender_count_queue(sender);
    if (sender->queue.windows->len)
        g_message("unsent windows wait in the store for the next start: %u",
                  sender->queue.windows->len);
    return true;
}

static bool run(char **argv, const WireFormat *format, GError **error)
{
    PushProcess process = {0};
    BackendOptions options = {.format = format,
                              .tenant = argv[ARGUMENT_TENANT],
                              .credentials = FD_CREDENTIALS,
                              .patience_seconds = PATIENCE_SECONDS};
    g_autoptr(StoreReader) store = NULL;
    g_auto(Sender) sender = {.format = format,
                             .labels = (const char *const *)argv + ARGUMENT_LABELS};
    if (!catch_stop_signal(&process, error) ||
        !enter_store(&process, argv[ARGUMENT_STORE], error) ||
        !(sender.counters = counters_map(FD_COUNTERS, error)) ||
        !endpoint_parse(argv[ARGUMENT_URL], format, &options.endpoint, error) ||
        !(process.backend = backend_new(&options, error)) ||
        !(sender.store = store = store_reader_open(".", error)))
        return false;
    watch_store(&process, sender.counters);
    return sender_start(&sender, options.endpoint.origin, error) &&
           send_windows(&process, &sender, error);
}

int push_child_main(int argc, char **argv)
{
    if (argc < ARGUMENT_LABELS || !wire_format_find(argv[ARGUMENT_FORMAT]))
        return EXIT_FAILURE;
    is_verbose = *argv[ARGUMENT_VERBOSE];
    g_autoptr(GError) error = NULL;
    if (run(argv, wire_format_find(argv[ARGUMENT_FORMAT]), &error))
        return EXIT_SUCCESS;
    g_warning("%s", error->message);
    return EXIT_FAILURE;
}
