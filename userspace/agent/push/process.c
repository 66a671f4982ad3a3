/* The push process: it gives up its privileges, and then moves the sender's requests. */
#include "agent/push/push.h"

#include "agent/push/sender.h"
#include "agent/push/watch.h"
#include "base/clock.h"
#include "base/messages.h"

#include <grp.h>
#include <signal.h>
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

typedef struct {
    int signals; /* a signalfd that does not block */
    uid_t store_owner;
    Backend *backend;
    Watch watch;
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
    return fstat(store_reader_folder(sender->store), &store) != 0 ||
           store.st_uid == process->store_owner || fail(error, "the store has a new owner");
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

static bool wait_for_events(PushProcess *process, Sender *sender, uint64_t wake_ns, GError **error)
{
    uint64_t now_ns = clock_now_ns();
    wake_ns = MIN(wake_ns, sender->stop_ns ? sender->stop_ns + SENDER_STOP_MS * MILLISECOND_NS
                                           : process->watch.check_ns);
    int timeout_ms = wake_ns > now_ns ? (int)((wake_ns - now_ns) / MILLISECOND_NS + 1) : 0;
    Response response;
    if (backend_wait(process->backend, (int[]){process->watch.fd, process->signals}, timeout_ms,
                     &response)) {
        sender_handle_response(sender, &response);
        g_free(response.why);
    }
    bool should_stop = is_asked_to_stop(process);
    if (should_stop)
        sender_stop(sender);
    return watch_update(&process->watch, sender->store, &sender->queue, should_stop, error);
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
    g_autoptr(StoreReader) store = NULL;
    g_auto(Sender) sender = {.format = format,
                             .labels = (const char *const *)argv + ARGUMENT_LABELS};
    if (!catch_stop_signal(&process, error) ||
        !enter_store(&process, argv[ARGUMENT_STORE], error) ||
        !(sender.counters = counters_map(FD_COUNTERS, error)) ||
        !(process.backend = backend_new(argv[ARGUMENT_URL], format, argv[ARGUMENT_TENANT],
                                        FD_CREDENTIALS, error)) ||
        !(sender.store = store = store_reader_open(".", error)))
        return false;
    process.watch = watch_open(".", sender.counters);
    return sender_start(&sender, backend_name(process.backend), error) &&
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
