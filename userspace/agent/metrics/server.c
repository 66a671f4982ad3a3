#include "agent/metrics/server.h"

#include "agent/metrics/address.h"
#include "agent/metrics/exposition.h"
#include "agent/metrics/http.h"
#include "base/capabilities.h"
#include "base/fd.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

#define GRACE_MS 500

enum {
    LISTENING_FD = CHILD_FIRST_FD,
    COUNTERS_FD
};

typedef struct {
    const Counters *counters;
    UsageMeter meter;
} Figures;

bool metrics_check_address(const char *address, GError **error)
{
    Address parsed;
    return address_parse(address, &parsed, error);
}

bool metrics_check_library(GError **error)
{
    return http_check_library(error);
}

Service *metrics_start(const char *address, int counters_fd, GError **error)
{
    scoped_fd int listening_fd = address_listen(address, error);
    if (listening_fd < 0)
        return NULL;
    ServiceRequest request = {
        .name = "metrics",
        .arguments = (const char *[]){"metrics", NULL},
        .fds = (int[]){listening_fd, counters_fd},
        .fd_count = 2,
        .grace_ms = GRACE_MS,
    };
    return service_start(&request, error);
}

static HttpAnswer answer(const char *path, void *context)
{
    Figures *figures = context;
    if (g_str_equal(path, "/metrics")) {
        Usage usage = usage_meter_read(&figures->meter);
        return (HttpAnswer){200, EXPOSITION_CONTENT_TYPE,
                            exposition_format(figures->counters, &usage)};
    }
    if (!g_str_equal(path, "/healthz"))
        return http_plain_answer(404, "only /metrics and /healthz are served");
    return counters_show_stall(figures->counters)
               ? http_plain_answer(503, "windows have stopped coming")
               : http_plain_answer(200, "ok");
}

/* The environment may hold the backend's credentials. */
static void forget_environment(void)
{
    for (char **entry = environ; *entry; entry++)
        explicit_bzero(*entry, strlen(*entry));
    clearenv();
}

/* Without CAP_KILL the agent could not end a process of another user, not even by dying. */
static bool become_nobody(GError **error)
{
    return !(capabilities_effective() & 1U << CAP_KILL) || capabilities_drop_as_nobody() ||
           fail_errno(error, "cannot give up privileges");
}

static bool confine(pid_t agent, GError **error)
{
    forget_environment();
    close(COUNTERS_FD);
    if (!become_nobody(error) || !service_drop_privileges(error))
        return false;
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a change of user has cleared it */
    if (getppid() != agent)
        _exit(EXIT_FAILURE);
    return true;
}

int metrics_child_main(void)
{
    g_autoptr(GError) error = NULL;
    pid_t agent = getppid();
    Figures figures = {counters_map_read_only(COUNTERS_FD, &error), usage_meter_open(agent)};
    HttpSite site = {answer, &figures};
    if (figures.counters && http_load_library(&error) && confine(agent, &error) &&
        http_serve(LISTENING_FD, &site, &error)) {
        for (;;)
            pause();
    }
    g_warning("%s", error->message);
    return EXIT_FAILURE;
}
