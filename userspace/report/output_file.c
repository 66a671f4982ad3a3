#include "report/output_file.h"

#include "base/fd.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    FileWriter writer;
    const void *content;
    const char *last_line;
} Marked;

static bool ends_in(int folder, const char *name, off_t size, const char *line)
{
    scoped_fd int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    ssize_t length = (ssize_t)strlen(line);
    g_autofree char *end = g_malloc(length);
    return fd >= 0 && pread(fd, end, length, size - length) == length &&
           memcmp(end, line, length) == 0;
}

static bool check_replaceable(int folder, const char *name, const OutputFile *file, GError **error)
{
    const char *path = file->path;
    struct stat status;
    if (g_str_has_suffix(path, "/"))
        return fail(error, "%s is a folder, a link or a device; give --output a file name", path);
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT || fail_errno(error, "cannot create %s", path);
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s is a folder, a link or a device; give --output a file name", path);
    if (status.st_size == 0)
        return true;
    if (!file->last_line)
        return fail(error, "%s exists; give --output another name", path);
    return ends_in(folder, name, status.st_size, file->last_line) ||
           fail(error, "%s exists and is no %s; give --output another name", path, file->kind);
}

static void write_with_last_line(FILE *out, const void *data)
{
    const Marked *marked = data;
    marked->writer(out, marked->content);
    fputs(marked->last_line ?: "", out);
}

/* The file's folder, if that may be written. Else -1. */
static int open_folder(const OutputFile *file, const char *name, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(file->path);
    scoped_fd int folder = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || faccessat(folder, ".", W_OK, 0) < 0) {
        fail_errno(error, "cannot create %s in %s", name, parent);
        return -1;
    }
    return check_replaceable(folder, name, file, error) ? g_steal_fd(&folder) : -1;
}

bool output_file_check(const OutputFile *file, GError **error)
{
    g_autofree char *name = g_path_get_basename(file->path);
    scoped_fd int folder = open_folder(file, name, error);
    return folder >= 0;
}

bool output_file_write(const OutputFile *file, FileWriter writer, const void *content,
                       GError **error)
{
    g_autofree char *name = g_path_get_basename(file->path);
    scoped_fd int folder = open_folder(file, name, error);
    if (folder < 0)
        return false;

    Marked marked = {writer, content, file->last_line};
    struct stat status;
    return draft_write(folder, &(NewFile){name, write_with_last_line, &marked, file_fill},
                       &status) ||
           fail_errno(error, "cannot write %s", file->path);
}
