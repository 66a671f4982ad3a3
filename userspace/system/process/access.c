#include "system/process/access.h"

#include "base/fd.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static int open_or_fail(int dir_fd, const char *path, int flags, GError **error)
{
    int fd = openat(dir_fd, path, flags | O_CLOEXEC);
    if (fd < 0)
        fail_errno(error, "cannot open %s", path);
    return fd;
}

int proc_open(pid_t pid, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d", pid);
    return open_or_fail(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, error);
}

char *proc_read(int proc_fd, const char *name, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d/%s", proc_fd, name);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, error);
    return text;
}

GDir *proc_list(int proc_fd, const char *name, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d/%s", proc_fd, name);
    return g_dir_open(path, 0, error);
}

int proc_open_root(int proc_fd, GError **error)
{
    return open_or_fail(proc_fd, "root", O_PATH | O_DIRECTORY, error);
}

static int open_confined(int dir_fd, const char *path, int flags, int resolve, GError **error)
{
    struct open_how how = {.flags = flags | O_CLOEXEC, .resolve = resolve};
    int fd = (int)syscall(SYS_openat2, dir_fd, path, &how, sizeof how);
    if (fd < 0)
        fail_errno(error, "cannot open %s", path);
    return fd;
}

int root_open(int root_fd, const char *path, int flags, GError **error)
{
    return open_confined(root_fd, path, flags, WITHIN_ROOT, error);
}

int folder_open_entry(int folder_fd, const char *name, GError **error)
{
    int resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV;
    return open_confined(folder_fd, name, O_PATH, resolve, error);
}

int reopen_regular(int path_fd, int flags, GError **error)
{
    struct stat status;
    if (fstat(path_fd, &status) < 0 || !S_ISREG(status.st_mode)) {
        fail(error, "not a regular file");
        return -1;
    }
    /* O_NONBLOCK: the owner of a lease on the file could otherwise make us wait. */
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", path_fd);
    return open_or_fail(AT_FDCWD, path, flags | O_NONBLOCK, error);
}
