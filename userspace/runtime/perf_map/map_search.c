#include "runtime/perf_map/map_search.h"

#include "base/fd.h"
#include "system/process/access.h"
#include "system/process/proc_text.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAX_DESCRIPTOR 128 /* V8 opens its map at the start, and keeps it open */

/* A child inherits its parent's map, so the name must have the process's own pid. */
static char *own_map_suffix(int proc_fd)
{
    g_autofree char *status = proc_read(proc_fd, "status", NULL);
    g_auto(GStrv) pids = text_field(status, "NSpid:");
    return pids[0] ? g_strdup_printf("/perf-%s.map", pids[g_strv_length(pids) - 1]) : NULL;
}

static bool leads_to(int dir_fd, const char *link, const char *suffix)
{
    char path[PATH_MAX] = "";
    return readlinkat(dir_fd, link, path, sizeof path - 1) > 0 && strstr(path, suffix);
}

static bool writes_to(int proc_fd, const char *link, const char *suffix)
{
    struct stat status;
    return leads_to(proc_fd, link, suffix) &&
           fstatat(proc_fd, link, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_mode & S_IWUSR;
}

/* The process can put another file under the number at any time, so what we hold is checked. */
static int open_link(Guard *guard, int proc_fd, const char *link, const char *suffix)
{
    guard_review(guard, proc_fd);
    scoped_fd int path_fd = guard_open_proc(guard, proc_fd, link, O_PATH);
    g_autofree char *own_link = g_strdup_printf("/proc/self/fd/%d", path_fd);
    bool may_read =
        leads_to(AT_FDCWD, own_link, suffix) && guard_file_is_local(guard, proc_fd, path_fd);
    return may_read ? reopen_regular(path_fd, O_RDONLY, NULL) : -1;
}

int open_written_perf_map(Guard *guard, pid_t pid)
{
    scoped_fd int proc_fd = proc_open(pid, NULL);
    g_autofree char *suffix = proc_fd < 0 ? NULL : own_map_suffix(proc_fd);
    for (int fd = 0; suffix && fd < MAX_DESCRIPTOR; fd++) {
        g_autofree char *link = g_strdup_printf("fd/%d", fd);
        if (writes_to(proc_fd, link, suffix))
            return open_link(guard, proc_fd, link, suffix);
    }
    return -1;
}
