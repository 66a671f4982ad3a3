#include "capture/pid_watch.h"

#include "base/fd.h"

#include <glib-unix.h>
#include <sys/syscall.h>

typedef struct {
    PidWatch *watch;
    pid_t pid;
    int fd;
    guint source;
} Watched;

struct PidWatch {
    PidGone gone;
    void *context;
    guint count;
    guint alive;
    Watched processes[];
};

static gboolean on_process_end(int fd, GIOCondition condition, void *data)
{
    Watched *process = data;
    process->source = 0;
    process->watch->alive--;
    process->watch->gone(process->pid, process->watch->context);
    return G_SOURCE_REMOVE;
}

static bool add(PidWatch *watch, pid_t pid, GError **error)
{
    int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (fd < 0)
        return fail_errno(error, "cannot watch process %d", pid);
    Watched *process = &watch->processes[watch->count++];
    *process = (Watched){watch, pid, fd, g_unix_fd_add(fd, G_IO_IN, on_process_end, process)};
    watch->alive++;
    return true;
}

PidWatch *pid_watch_new(const GArray *pids, PidGone gone, void *context, GError **error)
{
    PidWatch *watch = g_malloc0(sizeof *watch + pids->len * sizeof(Watched));
    watch->gone = gone;
    watch->context = context;
    for (guint i = 0; i < pids->len; i++) {
        if (!add(watch, g_array_index(pids, pid_t, i), error)) {
            pid_watch_free(watch);
            return NULL;
        }
    }
    return watch;
}

void pid_watch_free(PidWatch *watch)
{
    for (guint i = 0; i < watch->count; i++) {
        g_clear_handle_id(&watch->processes[i].source, g_source_remove);
        close(watch->processes[i].fd);
    }
    g_free(watch);
}

bool pid_watch_all_gone(const PidWatch *watch)
{
    return watch->count > 0 && watch->alive == 0;
}
