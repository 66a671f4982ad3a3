#include "agent/metrics/server.h"

#include "agent/metrics/address.h"
#include "agent/metrics/exposition.h"
#include "base/capabilities.h"
#include "base/fd.h"
#include "base/library.h"
#include "system/process/access.h"

#include <dirent.h>
#include <microhttpd.h>
#include <stdlib.h>

#define GRACE_MS 500
#define LISTENING_FD CHILD_FIRST_FD
#define COUNTERS_FD (CHILD_FIRST_FD + 1)

/* One host cannot take all connections, and so make a liveness probe from another fail. */
#define MAX_CONNECTIONS 256U
#define MAX_CONNECTIONS_PER_HOST 16U
#define IDLE_SECONDS 5U
#define CONNECTION_BYTES ((size_t)16 * 1024)

#define FUNCTIONS(X)                                                                               \
    X(MHD_start_daemon)                                                                            \
    X(MHD_create_response_from_buffer)                                                             \
    X(MHD_add_response_header)                                                                     \
    X(MHD_queue_response)                                                                          \
    X(MHD_destroy_response)

static const Library LIBRARY = {
    .file = "libmicrohttpd.so.12",
    .option = "--listen",
    .package = "libmicrohttpd12",
    .names = (const char *const[]){FUNCTIONS(LIBRARY_NAME) NULL},
};

static struct {
    FUNCTIONS(LIBRARY_POINTER)
} mhd;

typedef struct {
    const Counters *counters;
    pid_t agent;
    DIR *fds; /* the agent's: opened with privileges, and without them it can be listed, not entered
               */
    double cpu_seconds; /* the last reading, below which none may fall */
} Figures;

bool metrics_check_library(GError **error)
{
    return library_check(&LIBRARY, error);
}

Service *metrics_start(const char *address, int counters_fd, GError **error)
{
    scoped_fd int listening_fd = address_listen(address, error);
    if (listening_fd < 0)
        return NULL;
    return service_start((const char *[]){"metrics", NULL}, (int[]){listening_fd, counters_fd}, 2,
                         GRACE_MS, error);
}

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STATE = 3,
    OWN_USER_TIME = 14,
    CHILDREN_SYSTEM_TIME = 17
};

/* Its own, and those of the children that it has reaped. */
static uint64_t ticks_in(const char *stat)
{
    g_auto(GStrv) fields = g_strsplit(strrchr(stat, ')') + 2, " ", 0);
    uint64_t ticks = 0;
    for (int field = OWN_USER_TIME; field <= CHILDREN_SYSTEM_TIME; field++)
        ticks += strtoull(fields[field - STATE], NULL, 10);
    return ticks;
}

/* Only a main thread starts processes. */
static void add_children(int proc_fd, pid_t pid, GArray *pids)
{
    g_autofree char *name = g_strdup_printf("task/%d/children", pid);
    g_autofree char *text = proc_read(proc_fd, name, NULL);
    char *rest = text;
    for (pid_t child; rest && (child = (pid_t)strtol(rest, &rest, 10));)
        g_array_append_val(pids, child);
}

/* Parents come first, so a child that is reaped meanwhile is missed, and never counted twice. */
static Usage read_family(pid_t agent)
{
    Usage usage = {0};
    uint64_t ticks = 0;
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(pid_t));
    g_array_append_val(pids, agent);
    for (guint i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        scoped_fd int proc_fd = proc_open(pid, NULL);
        g_autofree char *stat = proc_read(proc_fd, "stat", NULL);
        g_autofree char *pages = proc_read(proc_fd, "statm", NULL); /* mapped, resident, ... */
        if (!stat || !pages)
            continue;
        ticks += ticks_in(stat);
        usage.resident_bytes += strtoull(strchr(pages, ' '), NULL, 10) * getpagesize();
        usage.processes++;
        add_children(proc_fd, pid, pids);
    }
    usage.cpu_seconds = (double)ticks / (double)sysconf(_SC_CLK_TCK);
    return usage;
}

static uint64_t count_entries(DIR *folder)
{
    uint64_t count = 0;
    rewinddir(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    return count;
}

/* From the part of /proc that needs no privilege. */
static Usage read_usage(Figures *figures)
{
    Usage usage = read_family(figures->agent);
    usage.cpu_seconds = figures->cpu_seconds = MAX(figures->cpu_seconds, usage.cpu_seconds);
    usage.open_fds = figures->fds ? count_entries(figures->fds) : 0;
    return usage;
}

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               const char *body)
{
    struct MHD_Response *response =
        mhd.MHD_create_response_from_buffer(strlen(body), (char *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    mhd.MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    mhd.MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET,HEAD");
    /* Scrapes are further apart than IDLE_SECONDS. */
    mhd.MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    enum MHD_Result result = mhd.MHD_queue_response(connection, status, response);
    mhd.MHD_destroy_response(response);
    return result;
}

/* It answers once the headers are in, so no request's body is read. */
static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **request_data)
{
    const char *plain = "text/plain; charset=utf-8";
    Figures *figures = data;
    if (!g_str_equal(method, "GET") && !g_str_equal(method, "HEAD"))
        return respond(connection, 405, plain, "only GET and HEAD are served\n");
    if (g_str_equal(path, "/healthz"))
        return counters_show_stall(figures->counters)
                   ? respond(connection, 503, plain, "windows have stopped coming\n")
                   : respond(connection, 200, plain, "ok\n");
    if (!g_str_equal(path, "/metrics"))
        return respond(connection, 404, plain, "only /metrics and /healthz are served\n");
    Usage usage = read_usage(figures);
    g_autofree char *page = exposition_format(figures->counters, &usage);
    return respond(connection, 200, EXPOSITION_CONTENT_TYPE, page);
}

/* From one thread, for as long as the process lasts. */
static bool serve(Figures *figures, GError **error)
{
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, LISTENING_FD, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, NULL},
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, MAX_CONNECTIONS_PER_HOST, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    return mhd.MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL, on_request, figures,
                                MHD_OPTION_ARRAY, options, MHD_OPTION_END) ||
           fail_errno(error, "cannot serve HTTP");
}

static bool confine(pid_t agent, GError **error)
{
    /* The environment may hold the backend's credentials. */
    for (char **entry = environ; *entry; entry++)
        explicit_bzero(*entry, strlen(*entry));
    clearenv();
    close(COUNTERS_FD);
    /* Without CAP_KILL the agent could not end a process of another user, not even by dying. */
    if ((capabilities_effective() & 1U << CAP_KILL) && !capabilities_drop_as_nobody())
        return fail_errno(error, "cannot give up privileges");
    return service_drop_privileges(agent, error);
}

int metrics_child_main(void)
{
    g_autoptr(GError) error = NULL;
    pid_t agent = getppid();
    g_autofree char *fds = g_strdup_printf("/proc/%d/fd", agent);
    Figures figures = {counters_map_read_only(COUNTERS_FD, &error), agent, .fds = opendir(fds)};
    if (figures.counters && library_load(&LIBRARY, &mhd, &error) && confine(agent, &error) &&
        serve(&figures, &error)) {
        for (;;)
            pause();
    }
    g_warning("%s", error->message);
    return EXIT_FAILURE;
}
