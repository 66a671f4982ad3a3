#include "system/process/child_call.h"

#include "base/capabilities.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/fd.h"
#include "system/process/access.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>

#define TIMEOUT_MS 1000
#define MAX_READ_BYTES (64 << 10) /* a packet must fit in the socket's buffer */
#define USUAL_CPU_NS (5 * MILLISECOND_NS)

/* It comes with the descriptor to open from, to read, or to write. */
typedef struct {
    enum {
        CALL_OPEN,
        CALL_READ,
        CALL_WRITE
    } call;
    off_t offset;
    size_t read_size;
    uint8_t byte; /* to write */
    OpenAs user;
    struct open_how how;
    char path[PATH_MAX];
} Request;

typedef struct {
    ssize_t result; /* a count of bytes, or a negated errno */
    uint64_t delay_ns;
    char bytes[MAX_READ_BYTES];
} Reply;

/* One child serves all containers, and is replaced when it is stuck. */
static struct {
    Child *child;
    int socket;
} runner = {.socket = -1};

/* Files in /proc give about a page at a time. */
static ssize_t read_all(int fd, char *to, const Request *request)
{
    size_t done = 0;
    ssize_t count = 0;
    while (done < request->read_size && (count = pread(fd, to + done, request->read_size - done,
                                                       request->offset + (off_t)done)) > 0)
        done += count;
    return done ? (ssize_t)done : count;
}

static int open_as_us(int dir_fd, const Request *request)
{
    return (int)syscall(SYS_openat2, dir_fd, request->path, &request->how, sizeof request->how);
}

static int open_as_owner(int dir_fd, const Request *request)
{
    struct stat file;
    if (fstatat(dir_fd, request->path, &file, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    uint64_t capabilities = capabilities_effective();
    uid_t own = setfsuid(file.st_uid);
    int fd = open_as_us(dir_fd, request);
    setfsuid(own);
    capabilities_use(capabilities); /* the way back from root takes some away */
    return fd;
}

/* Returns a count of bytes, or -1 with errno set. */
static ssize_t make_call(const Request *request, int fd, char *bytes, int *opened)
{
    if (request->call == CALL_READ)
        return read_all(fd, bytes, request);
    if (request->call == CALL_WRITE)
        return pwrite(fd, &request->byte, 1, request->offset);
    *opened = request->user == OPEN_AS_OWNER ? open_as_owner(fd, request) : open_as_us(fd, request);
    return *opened < 0 ? -1 : 0;
}

static uint64_t cpu_ns_of(const struct rusage *usage)
{
    struct timeval sum;
    timeradd(&usage->ru_utime, &usage->ru_stime, &sum);
    return sum.tv_sec * SECOND_NS + sum.tv_usec * 1000;
}

/* Leaves out waits for a CPU and a call's usual time, which are not the filesystem's fault. */
static uint64_t delay_since(uint64_t began_ns, const struct rusage *before)
{
    struct rusage after;
    getrusage(RUSAGE_SELF, &after);
    uint64_t cpu_ns = cpu_ns_of(&after) - cpu_ns_of(before);
    if (after.ru_nvcsw != before->ru_nvcsw)
        return clock_now_ns() - began_ns;
    return cpu_ns > USUAL_CPU_NS ? cpu_ns : 0;
}

static bool serve(const Request *request, int fd)
{
    static Reply reply;
    uint64_t began_ns = clock_now_ns();
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    scoped_fd int opened = -1;
    reply.result = make_call(request, fd, reply.bytes, &opened);
    reply.result = reply.result < 0 ? -errno : reply.result;
    reply.delay_ns = delay_since(began_ns, &usage);
    return packet_send(CHILD_FIRST_FD, &reply, offsetof(Reply, bytes) + MAX(reply.result, 0),
                       &opened, opened >= 0);
}

int child_call_main(void)
{
    signal(SIGTERM, SIG_IGN); /* a service manager signals the whole cgroup */
    for (Request request;;) {
        scoped_fd int fd = -1;
        if (packet_receive(CHILD_FIRST_FD, &request, sizeof request, 0, &fd, &(size_t){1}) <= 0 ||
            !serve(&request, fd))
            return 0;
    }
}

static void on_runner_gone(bool succeeded, void *unused)
{
    runner.child = NULL;
    fd_clear(&runner.socket);
}

static bool start_runner(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    scoped_fd int ours = ends[0];
    scoped_fd int theirs = ends[1];
    ChildRequest request = {
        .arguments = (const char *[]){"calls", NULL},
        .fds = &theirs,
        .fd_count = 1,
        .timeout_ms = G_MAXINT,
        .done = on_runner_gone,
    };
    runner.child = child_start(&request, NULL);
    runner.socket = runner.child ? g_steal_fd(&ours) : -1;
    return runner.child != NULL;
}

static bool runner_wants_cpu(void)
{
    scoped_fd int proc_fd = proc_open(child_pid(runner.child), NULL);
    g_autofree char *status = proc_read(proc_fd, "status", NULL);
    return status && strstr(status, "\nState:\tR");
}

/* Returns false only for a stall. On a busy host, the child may just be waiting for a CPU. */
static bool await_reply(void)
{
    for (uint64_t since_ns = clock_now_ns();;) {
        struct pollfd socket = {.fd = runner.socket, .events = POLLIN};
        if (poll(&socket, 1, TIMEOUT_MS / 4) > 0)
            return true;
        if (runner_wants_cpu())
            since_ns = clock_now_ns();
        else if (clock_now_ns() - since_ns >= TIMEOUT_MS * MILLISECOND_NS)
            return poll(&socket, 1, 0) > 0;
    }
}

/* On false, errno is set, and the runner has been given up if it is stuck or dead. */
static bool exchange(const Request *request, int fd, Reply *reply, int *opened, CallCost *cost)
{
    size_t size = offsetof(Request, path) + strlen(request->path) + 1;
    if (!runner.child && !start_runner())
        return false;
    bool was_sent = packet_send(runner.socket, request, size, &fd, 1);
    if (!was_sent && errno != EPIPE)
        return false;
    if (was_sent && !await_reply())
        cost->stuck_fd = g_steal_fd(&runner.socket);
    else if (packet_receive(runner.socket, reply, sizeof *reply, 0, opened, &(size_t){1}) > 0)
        return true;
    g_clear_pointer(&runner.child, child_cancel);
    fd_clear(&runner.socket);
    errno = cost->stuck_fd < 0 ? EPIPE : ETIMEDOUT;
    return false;
}

/* NULL, with errno set, if the call failed or could not be made. */
static const Reply *run(const Request *request, int fd, int *opened, CallCost *cost)
{
    static Reply reply;
    if (!exchange(request, fd, &reply, opened, cost) &&
        (errno != EPIPE || !exchange(request, fd, &reply, opened, cost)))
        return NULL;
    cost->delay_ns += reply.delay_ns;
    errno = (int)-reply.result;
    return reply.result < 0 ? NULL : &reply;
}

int child_call_open(int dir_fd, const char *path, const struct open_how *how, OpenAs user,
                    CallCost *cost)
{
    Request request = {.call = CALL_OPEN, .user = user, .how = *how};
    int opened = -1;
    errno = ENAMETOOLONG;
    if (g_strlcpy(request.path, path, sizeof request.path) < sizeof request.path)
        run(&request, dir_fd, &opened, cost);
    return opened;
}

ssize_t child_call_read(int fd, void *to, size_t size, off_t offset, CallCost *cost)
{
    Request request = {.call = CALL_READ, .offset = offset, .read_size = MIN(size, MAX_READ_BYTES)};
    scoped_fd int unused = -1;
    const Reply *reply = run(&request, fd, &unused, cost);
    if (!reply)
        return -1;
    memcpy(to, reply->bytes, reply->result);
    return reply->result;
}

bool child_call_write(int fd, uint8_t byte, off_t offset, CallCost *cost)
{
    Request request = {.call = CALL_WRITE, .offset = offset, .byte = byte};
    scoped_fd int unused = -1;
    const Reply *reply = run(&request, fd, &unused, cost);
    return reply && reply->result == 1;
}
