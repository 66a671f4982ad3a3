#include "base/child.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct Child {
    GPid pid;
    guint timeout;
    ChildDone done; /* NULL once reported or cancelled */
    void *context;
    int *wait_status;
};

static void report(Child *child, int status)
{
    ChildDone done = child->done;
    child->done = NULL;
    g_clear_handle_id(&child->timeout, g_source_remove);
    if (done && child->wait_status)
        *child->wait_status = status;
    if (done)
        done(status == 0, child->context);
}

static void on_exit_status(GPid pid, int status, void *data)
{
    g_autofree Child *child = data;
    report(child, status);
}

/* A child stuck in a filesystem may outlive SIGKILL, so its end is not waited for. */
static gboolean on_timeout(void *data)
{
    Child *child = data;
    child->timeout = 0;
    kill(child->pid, SIGKILL);
    report(child, W_EXITCODE(0, SIGKILL));
    return G_SOURCE_REMOVE;
}

static void set_up_child(void *request)
{
    rlim_t bytes = ((const ChildRequest *)request)->max_data_bytes;
    if (bytes)
        setrlimit(RLIMIT_DATA, &(struct rlimit){bytes, bytes}); /* or a lower one stays */
    setsid();
}

GPid child_launch(const ChildRequest *request, bool keeps_stderr, GSpawnChildSetupFunc set_up,
                  void *data, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "/proc/self/exe", "jprof-bpf", CHILD_OPTION, NULL);
    g_strv_builder_addv(builder, (const char **)request->arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    g_autofree int *targets = g_new(int, request->fd_count);
    for (size_t i = 0; i < request->fd_count; i++)
        targets[i] = CHILD_FIRST_FD + (int)i;

    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO |
                        G_SPAWN_STDOUT_TO_DEV_NULL |
                        (keeps_stderr ? 0 : G_SPAWN_STDERR_TO_DEV_NULL);
    GPid pid = 0;
    if (!g_spawn_async_with_pipes_and_fds(NULL, (const char *const *)argv, NULL, flags, set_up,
                                          data, -1, -1, -1, request->fds, targets,
                                          request->fd_count, &pid, NULL, NULL, NULL, error))
        return 0;
    return pid;
}

Child *child_start(const ChildRequest *request, GError **error)
{
    GPid pid = child_launch(request, false, set_up_child, (void *)request, error);
    if (!pid)
        return NULL;

    Child *child = g_new(Child, 1);
    *child = (Child){.pid = pid,
                     .done = request->done,
                     .context = request->context,
                     .wait_status = request->wait_status};
    child->timeout = g_timeout_add(request->timeout_ms, on_timeout, child);
    /* After a stall both can be due. This goes first, or the timeout could kill a reused pid. */
    g_child_watch_add_full(G_PRIORITY_HIGH, pid, on_exit_status, child, NULL);
    return child;
}

pid_t child_pid(const Child *child)
{
    return child->pid;
}

void child_cancel(Child *child)
{
    child->done = NULL;
    g_clear_handle_id(&child->timeout, g_source_remove);
    kill(child->pid, SIGKILL);
}
