#include "runtime/hotspot/attach/listener.h"

#include "base/clock.h"
#include "base/fd.h"
#include "jvmhelper/control.h"
#include "runtime/hotspot/attach/map_file.h"
#include "runtime/hotspot/attach/seccomp.h"
#include "runtime/hotspot/attach/tmp_folder.h"
#include "system/process/access.h"
#include "system/process/proc_text.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#define WAKE_TIMEOUT_SECONDS 15
#define REPLY_TIMEOUT_SECONDS 15
#define SOCKET_POLL_MS 5
#define REQUEST_ARGUMENT_COUNT 3
#define MAX_REPLY_LENGTH 255

/* Other attach clients give up after 10 s. */
#define STALE_TRIGGER_SECONDS 60

#define FOREIGN_SOCKET_REASON                                                                      \
    "the attach socket in its /tmp is another process's; give each container a /tmp of its own"

/* Their ids, or 0. */
typedef struct {
    pid_t dispatcher;
    pid_t listener;
} JvmThreads;

static bool find_threads(int proc_fd, JvmThreads *threads, GError **error)
{
    g_autoptr(GDir) tasks = proc_list(proc_fd, "task", error);
    if (!tasks)
        return false;
    for (const char *tid; (tid = g_dir_read_name(tasks));) {
        g_autofree char *path = g_build_filename("task", tid, "comm", NULL);
        g_autofree char *name = proc_read(proc_fd, path, NULL);
        /* From JDK 26, a name that is too long for the kernel loses its middle, not its end. */
        if (g_strcmp0(name, "Signal Dispatch\n") == 0 || g_strcmp0(name, "Signal ..atcher\n") == 0)
            threads->dispatcher = (pid_t)g_ascii_strtoll(tid, NULL, 10);
        if (g_strcmp0(name, "Attach Listener\n") == 0)
            threads->listener = (pid_t)g_ascii_strtoll(tid, NULL, 10);
    }
    return true;
}

static bool is_java_launcher(int proc_fd)
{
    char path[PATH_MAX] = {0};
    return readlinkat(proc_fd, "exe", path, sizeof path - 1) > 0 &&
           (g_str_has_suffix(path, "/java") || g_str_has_suffix(path, "/java (deleted)"));
}

static bool mask_has_sigquit(const char *status, const char *key)
{
    g_auto(GStrv) mask = text_field(status, key);
    return mask[0] && g_ascii_strtoull(mask[0], NULL, 16) & 1U << (SIGQUIT - 1);
}

/*
 * SIGQUIT starts the listener if there is a trigger file, .attach_pidN, that the JVM accepts. Else
 * it prints a thread dump. The JVM looks in its working folder first, and only then in /tmp.
 */
static bool has_other_trigger(const Job *job, const char *trigger)
{
    g_autofree char *in_cwd = g_build_filename("cwd", trigger, NULL);
    struct stat status;
    bool exists = fstatat(job->fds[FD_PROC], in_cwd, &status, AT_SYMLINK_NOFOLLOW) == 0 ||
                  fstatat(job->fds[FD_TMP], trigger, &status, AT_SYMLINK_NOFOLLOW) == 0;
    return exists &&
           (!S_ISREG(status.st_mode) || status.st_nlink > 1 || status.st_uid != job->identity.uid ||
            time(NULL) - status.st_mtime < STALE_TRIGGER_SECONDS);
}

static char *trigger_name(const Job *job)
{
    return g_strdup_printf(".attach_pid%d", job->identity.inner_pid);
}

static bool may_signal(Job *job, const JvmThreads *threads, GError **error)
{
    /* Its listener may be about to start, and a signal would then come as a second request. */
    if (job->starts_own_listener)
        return verdict_not_yet(error, "it runs with -Xrs or -XX:+StartAttachListener, but has no "
                                      "attach socket; restart it with a writable /tmp");
    g_autofree char *status = proc_read(job->fds[FD_PROC], "status", error);
    if (!status)
        return false;
    if (!threads->dispatcher || !mask_has_sigquit(status, "SigCgt:"))
        return verdict_not_yet(error, "it was still starting, and did not handle SIGQUIT yet");
    if (!is_java_launcher(job->fds[FD_PROC]))
        return verdict_not_yet(error, "it was not started by the java launcher, so SIGQUIT may "
                                      "mean something else to it; add -XX:+StartAttachListener");
    if (mask_has_sigquit(status, "ShdPnd:"))
        return verdict_not_yet(error, "an earlier SIGQUIT is still pending in it");
    g_autofree char *trigger = trigger_name(job);
    if (has_other_trigger(job, trigger))
        return verdict_not_yet(error,
                               "another tool is attaching to it; if none is, remove %s "
                               "from its /tmp or working folder",
                               trigger);
    /* The dispatcher starts the listener, which inherits its filters. */
    return seccomp_admits_attach(job, threads->dispatcher, error);
}

/* Also removes one that an earlier run left. Ours hold the marker, unlike another tool's. */
static void remove_own_trigger(const Job *job)
{
    g_autofree char *trigger = trigger_name(job);
    scoped_fd int path_fd = folder_open_plain_entry(job->fds[FD_TMP], trigger, NULL);
    scoped_fd int fd = reopen_regular(path_fd, O_RDONLY, NULL);
    if (fd >= 0 && map_file_has_marker(fd))
        unlinkat(job->fds[FD_TMP], trigger, 0);
}

static int open_socket_file(const Job *job, GError **error)
{
    g_autofree char *name = g_strdup_printf(".java_pid%d", job->identity.inner_pid);
    return folder_open_plain_entry(job->fds[FD_TMP], name, error);
}

/* Returns false if the JVM lives and may yet act on the signal. */
static bool await_socket(Job *job)
{
    /* Counted in polls, not by the clock, so that a pause of the whole machine does not count. */
    for (int i = 0; i < WAKE_TIMEOUT_SECONDS * 1000 / SOCKET_POLL_MS; i++) {
        if (job_jvm_ends_within(job, SOCKET_POLL_MS))
            return true;
        job->fds[FD_SOCKET] = open_socket_file(job, NULL);
        if (job->fds[FD_SOCKET] >= 0)
            return true;
    }
    return false;
}

static bool wake(Job *job, GError **error)
{
    g_autofree char *trigger = trigger_name(job);
    if (!identity_assume(&job->identity, error) ||
        !folder_create_file(job->fds[FD_TMP], trigger, 0600, MAP_MARKER, MAP_MARKER_LENGTH, error))
        return false;

    job->was_touched = true;
    job_log(job, "created /tmp/%s, and sent SIGQUIT to start its attach listener", trigger);
    if (syscall(SYS_pidfd_send_signal, job->fds[FD_PIDFD], SIGQUIT, NULL, 0) < 0)
        fail_errno(error, "cannot signal it");
    else if (!await_socket(job))
        return fail(error,
                    "it did not answer SIGQUIT in %d s; its /tmp/%s is left, without which it "
                    "would print a thread dump",
                    WAKE_TIMEOUT_SECONDS, trigger);
    else if (job->fds[FD_SOCKET] < 0)
        verdict_skip(error, "it exited first");
    unlinkat(job->fds[FD_TMP], trigger, 0);
    return job->fds[FD_SOCKET] >= 0;
}

static int connect_to_socket(const Job *job, GError **error)
{
    /* Through the descriptor, so that the name is not resolved a second time. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", job->fds[FD_SOCKET]);
    scoped_fd int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0) {
        verdict_not_yet(error, "cannot connect to its attach socket in /tmp: %s",
                        g_strerror(errno));
        return -1;
    }
    return g_steal_fd(&fd);
}

static bool peer_is_jvm(const Job *job, int fd, GError **error)
{
    struct ucred peer = {0};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid == job->pid || verdict_skip(error, FOREIGN_SOCKET_REASON);
}

/* A request is the protocol's version, the command and three arguments, each ending in NUL. */
static bool send_request(int fd, const char *const words[1 + REQUEST_ARGUMENT_COUNT])
{
    g_autoptr(GString) request = g_string_new_len("1", 2);
    for (size_t i = 0; i <= REQUEST_ARGUMENT_COUNT; i++)
        g_string_append_len(request, words[i], (gssize)strlen(words[i]) + 1);
    return send(fd, request->str, request->len, MSG_NOSIGNAL) == (ssize_t)request->len;
}

/* NULL after a timeout, or if the job is cancelled through `channel`, which may be -1. */
static char *receive_reply(int fd, int channel)
{
    char reply[MAX_REPLY_LENGTH];
    size_t length = 0;
    uint64_t deadline_ns = clock_now_ns() + REPLY_TIMEOUT_SECONDS * SECOND_NS;
    while (length < sizeof reply) {
        int left_ms = (int)((deadline_ns - MIN(deadline_ns, clock_now_ns())) / MILLISECOND_NS);
        struct pollfd waits[] = {{.fd = fd, .events = POLLIN},
                                 {.fd = channel, .events = POLLRDHUP}};
        if (poll(waits, G_N_ELEMENTS(waits), left_ms) <= 0 || !waits[0].revents)
            return NULL;
        ssize_t count = read(fd, reply + length, sizeof reply - length);
        if (count <= 0)
            break;
        length += count;
    }
    return g_strndup(reply, length);
}

/*
 * Asks something harmless, so that nothing is delivered to a JVM that does not answer. Even the
 * wrong JVM is asked: recent ones log an error if a client hangs up without a request.
 */
static bool probe(const Job *job, int channel, GError **error)
{
    scoped_fd int fd = connect_to_socket(job, error);
    if (fd < 0)
        return false;
    bool was_sent = send_request(fd, (const char *[]){"printflag", "UseCompiler", "", ""});
    if (!peer_is_jvm(job, fd, error))
        return false;
    g_autofree char *reply = was_sent ? receive_reply(fd, channel) : g_strdup("");
    if (!reply && job_is_cancelled(channel))
        return verdict_skip(error, "its attach listener had not answered when profiling ended");
    if (!reply)
        return fail(error, "its attach listener did not answer in %d s", REPLY_TIMEOUT_SECONDS);
    return *reply || verdict_not_yet(error, "its attach listener hung up");
}

static bool is_socket(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode);
}

bool listener_check(Job *job, GError **error)
{
    /* Threads first: a JVM removes the socket of a dead one only as it starts them. */
    JvmThreads threads = {0};
    if (!find_threads(job->fds[FD_PROC], &threads, error))
        return false;
    g_autoptr(GError) cause = NULL;
    job->fds[FD_SOCKET] = open_socket_file(job, &cause);
    bool has_socket = !cause || cause->code != ENOENT;

    if (has_socket && !is_socket(job->fds[FD_SOCKET]))
        return verdict_skip(error, "its /tmp/.java_pid%d is not a socket; remove it",
                            job->identity.inner_pid);
    if (has_socket && !threads.listener)
        return verdict_not_yet(error, FOREIGN_SOCKET_REASON);
    if (!has_socket && threads.listener)
        return verdict_not_yet(error, "its attach socket was removed from /tmp, and a signal "
                                      "could make it print a thread dump; restart it");
    return has_socket ? seccomp_admits_attach(job, threads.listener, error)
                      : may_signal(job, &threads, error);
}

bool listener_open(Job *job, int channel, GError **error)
{
    bool listens = job->fds[FD_SOCKET] >= 0 || wake(job, error);
    if (!listens || !identity_assume(&job->identity, error) || !probe(job, channel, error))
        return false;
    job_log(job, "its attach listener answers");
    remove_own_trigger(job);
    return true;
}

bool listener_reply_is_success(const char *reply)
{
    /* The first line alone will not do: from JDK 21 it is 0 even if the load failed. */
    return g_str_equal(reply, "0\n0\n") || g_str_equal(reply, "0\nreturn code: 0\n");
}

static bool explain_refusal(const Job *job, char *reply, GError **error)
{
    /* A dying process closes its sockets just before it counts as ended. */
    if (!*reply && job_jvm_ends_within(job, 1000))
        return fail(error, "it ended while the helper was being loaded");
    for (char *at = reply; *at; at++)
        if (!g_ascii_isprint(*at))
            *at = ' ';
    return fail(error, "it did not load the helper, and answered \"%s\"", g_strstrip(reply));
}

bool listener_load(Job *job, const char *path, const char *option, GError **error)
{
    job->is_unanswered = false;
    scoped_fd int fd = connect_to_socket(job, error);
    if (fd < 0 || !peer_is_jvm(job, fd, error))
        return false;
    bool was_sent = send_request(fd, (const char *[]){"load", path, "true", option});
    g_autofree char *reply = was_sent ? receive_reply(fd, -1) : g_strdup("");
    job->is_unanswered = !reply;
    if (!reply)
        return fail(error, "it did not load the helper in %d s; its %s is left, as it still may",
                    REPLY_TIMEOUT_SECONDS, path);
    return listener_reply_is_success(reply) || explain_refusal(job, reply, error);
}
