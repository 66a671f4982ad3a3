#include "report/diff/diff.h"

#include "base/fd.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define LAST_LINE "<!--jprof-bpf:diff-->\n"
#define LAST_LINE_LENGTH ((off_t)sizeof LAST_LINE - 1)

static bool ends_as_ours(int folder, const char *name, off_t size)
{
    scoped_fd int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    char end[LAST_LINE_LENGTH];
    return fd >= 0 && pread(fd, end, sizeof end, size - LAST_LINE_LENGTH) == LAST_LINE_LENGTH &&
           memcmp(end, LAST_LINE, sizeof end) == 0;
}

static bool check_replaceable(int folder, const char *name, const char *path, GError **error)
{
    struct stat status;
    if (g_str_has_suffix(path, "/"))
        return fail(error, "%s is a folder, a link or a device; give --output a file name", path);
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT || fail_errno(error, "cannot create %s", path);
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s is a folder, a link or a device; give --output a file name", path);
    return status.st_size == 0 || ends_as_ours(folder, name, status.st_size) ||
           fail(error, "%s exists and is no page of diff; give --output another name", path);
}

static void write_with_last_line(FILE *out, const void *data)
{
    const NewFile *page = data;
    page->writer(out, page->content);
    fputs(LAST_LINE, out);
}

/* The folder of `path`, if that may be written. Else -1. */
static int open_folder(const char *path, const char *name, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    scoped_fd int folder = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || faccessat(folder, ".", W_OK, 0) < 0) {
        fail_errno(error, "cannot create %s in %s", name, parent);
        return -1;
    }
    return check_replaceable(folder, name, path, error) ? g_steal_fd(&folder) : -1;
}

bool diff_file_check(const char *path, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    scoped_fd int folder = open_folder(path, name, error);
    return folder >= 0;
}

bool diff_file_write(const char *path, FileWriter writer, const void *content, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    scoped_fd int folder = open_folder(path, name, error);
    if (folder < 0)
        return false;

    NewFile page = {.writer = writer, .content = content};
    struct stat status;
    return draft_write(folder, &(NewFile){name, write_with_last_line, &page, file_fill}, &status) ||
           fail_errno(error, "cannot write %s", path);
}
