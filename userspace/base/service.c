#include "base/service.h"

#include "base/capabilities.h"
#include "base/clock.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_PAUSE_SECONDS 1
#define LONGEST_PAUSE_SECONDS 64

struct Service {
    char **arguments; /* the first is its name */
    int *fds;
    size_t fd_count;
    unsigned grace_ms;
    GPid pid;     /* 0 between two runs */
    guint source; /* waits for its end, or for the next run */
    uint64_t start_ns;
    unsigned pause_seconds;
};

static void on_end(GPid pid, int status, void *data);

static void die_with(pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
}

static void follow_parent(void *parent)
{
    setsid();
    die_with(GPOINTER_TO_INT(parent));
}

static bool run(Service *service, GError **error)
{
    ChildRequest request = {(const char *const *)service->arguments, service->fds,
                            .fd_count = service->fd_count};
    service->start_ns = clock_now_ns();
    service->pid = child_launch(&request, true, follow_parent, GINT_TO_POINTER(getpid()), error);
    if (!service->pid)
        return false;
    service->source = g_child_watch_add(service->pid, on_end, service);
    return true;
}

static gboolean run_again(void *data);

static void schedule_next_run(Service *service, const GError *why)
{
    bool ran_long = clock_now_ns() - service->start_ns > LONGEST_PAUSE_SECONDS * SECOND_NS;
    service->pause_seconds = CLAMP(ran_long ? 0 : service->pause_seconds * 2, FIRST_PAUSE_SECONDS,
                                   LONGEST_PAUSE_SECONDS);
    g_warning("the %s process ended, and starts again in %u s: %s", service->arguments[0],
              service->pause_seconds, why ? why->message : "exit status 0");
    service->source = g_timeout_add_seconds(service->pause_seconds, run_again, service);
}

static gboolean run_again(void *data)
{
    g_autoptr(GError) error = NULL;
    if (!run(data, &error))
        schedule_next_run(data, error);
    return G_SOURCE_REMOVE;
}

static void on_end(GPid pid, int status, void *data)
{
    Service *service = data;
    g_autoptr(GError) error = NULL;
    g_spawn_check_wait_status(status, &error);
    service->pid = 0;
    schedule_next_run(service, error);
}

Service *service_start(const char *const *arguments, const int *fds, size_t fd_count,
                       unsigned grace_ms, GError **error)
{
    g_autoptr(Service) service = g_new(Service, 1);
    *service = (Service){
        .arguments = g_strdupv((char **)arguments),
        .fds = g_new(int, fd_count),
        .grace_ms = grace_ms,
    };
    while (service->fd_count < fd_count) {
        int copy = fcntl(fds[service->fd_count], F_DUPFD_CLOEXEC, 0);
        if (copy < 0) {
            fail_errno(error, "cannot start the %s process", arguments[0]);
            return NULL;
        }
        service->fds[service->fd_count++] = copy;
    }
    return run(service, error) ? g_steal_pointer(&service) : NULL;
}

static void end_process(GPid pid, unsigned grace_ms)
{
    /* GLib may have reaped it already, and then the pid is no longer ours to signal. */
    if (waitpid(pid, NULL, WNOHANG) != 0)
        return;
    struct pollfd end = {.fd = pidfd_open(pid, 0), .events = POLLIN};
    pidfd_send_signal(end.fd, SIGTERM, NULL, 0);
    TEMP_FAILURE_RETRY(poll(&end, 1, (int)grace_ms));
    pidfd_send_signal(end.fd, SIGKILL, NULL, 0);
    close(end.fd);
    waitpid(pid, NULL, WNOHANG);
}

void service_stop(Service *service)
{
    g_clear_handle_id(&service->source, g_source_remove);
    if (service->pid)
        end_process(service->pid, service->grace_ms);
    for (size_t i = 0; i < service->fd_count; i++)
        close(service->fds[i]);
    g_free(service->fds);
    g_strfreev(service->arguments);
    g_free(service);
}

bool service_drop_privileges(pid_t parent, GError **error)
{
    die_with(parent); /* again, as a change of user undoes it */
    return (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && capabilities_drop()) ||
           fail_errno(error, "cannot give up privileges");
}
