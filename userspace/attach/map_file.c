#include "attach/map_file.h"

#include "attach/tmp_folder.h"
#include "base/fd.h"
#include "jvmhelper/control.h"
#include "native/perf_map.h"
#include "process/access.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

static char *map_name(const Job *job)
{
    return g_strdup_printf("perf-%d.map", job->identity.inner_pid);
}

static int open_by_name(const Job *job, int flags, GError **error)
{
    g_autofree char *name = map_name(job);
    scoped_fd int path_fd = folder_open_entry(job->fds[FD_TMP], name, error);
    return path_fd < 0 ? -1 : reopen_regular(path_fd, flags, error);
}

bool map_file_has_marker(int fd)
{
    char start[MAP_MARKER_LENGTH];
    return pread(fd, start, sizeof start, 0) == sizeof start &&
           memcmp(start, MAP_MARKER, sizeof start) == 0;
}

bool map_file_open(Job *job, uint64_t inode, GError **error)
{
    /* Open for writing, a file on overlayfs is in the upper layer, which is never remote. */
    scoped_fd int fd = open_by_name(job, O_RDWR, error);
    if (fd < 0)
        return false;
    struct stat status;
    if (fstat(fd, &status) < 0 || status.st_ino != inode || !map_file_has_marker(fd))
        return fail(error, "the perf map in its /tmp is not the one that the helper wrote");
    job->fds[FD_MAP] = g_steal_fd(&fd);
    return true;
}

static bool is_own_map(const Job *job, int fd)
{
    struct stat own;
    struct stat other;
    return fstat(job->fds[FD_MAP], &own) == 0 && fstat(fd, &other) == 0 &&
           own.st_dev == other.st_dev && own.st_ino == other.st_ino && map_file_has_marker(fd);
}

void map_file_remove(const Job *job)
{
    g_autofree char *name = map_name(job);
    scoped_fd int fd = open_by_name(job, O_RDONLY, NULL);
    if (fd >= 0 && is_own_map(job, fd))
        unlinkat(job->fds[FD_TMP], name, 0);
}

bool map_file_may_be_replaced(const Job *job, GError **error)
{
    g_autoptr(GError) cause = NULL;
    scoped_fd int fd = open_by_name(job, O_RDONLY, &cause);
    if (fd < 0 && cause->code == ENOENT)
        return true;
    if (fd < 0 || !map_file_has_marker(fd))
        return verdict_skip(error, FOREIGN_MAP_REASON);
    return (job->is_owner && is_own_map(job, fd)) || flock(fd, LOCK_EX | LOCK_NB) == 0 ||
           verdict_not_yet(error, MAP_IN_USE_REASON);
}

static GString *read_current_lines(int fd, size_t limit)
{
    struct stat status;
    size_t size = fstat(fd, &status) == 0 ? MIN((size_t)status.st_size, limit) : 0;
    g_autofree char *text = g_malloc(size);
    ssize_t length = pread(fd, text, size, 0);
    g_autoptr(PerfMap) map = perf_map_new();
    perf_map_parse(map, text, MAX(length, 0));
    GString *current = perf_map_format_current(map);
    return g_str_has_prefix(current->str, MAP_MARKER) ? current
                                                      : g_string_prepend(current, MAP_MARKER);
}

bool map_file_keep(const Job *job, GError **error)
{
    if (!map_file_may_be_replaced(job, error))
        return false;
    g_autoptr(GString) text = job->fds[FD_KEPT_TEXT] >= 0
                                  ? read_current_lines(job->fds[FD_KEPT_TEXT], SIZE_MAX)
                                  : read_current_lines(job->fds[FD_MAP], MAP_SIZE_LIMIT);
    uint64_t size_limit = 0;
    if (!tmp_folder_has_room(job->fds[FD_TMP], &size_limit, error))
        return false;
    if (text->len > size_limit)
        return fail(error, "it would take %zu KB, too much for its /tmp", text->len >> 10);

    /* A new file, so that the helper, which knows its map by the inode, adds nothing to it. */
    int tmp_fd = job->fds[FD_TMP];
    g_autofree char *name = map_name(job);
    g_autofree char *draft = g_strdup_printf(".jprof-%s", name);
    if (!folder_create_file(tmp_fd, draft, 0600, text->str, text->len, error))
        return false;
    if (renameat(tmp_fd, draft, tmp_fd, name) == 0)
        return true;
    fail_errno(error, "cannot replace %s", name);
    unlinkat(tmp_fd, draft, 0);
    return false;
}
