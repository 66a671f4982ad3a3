#include "agent/push/progress.h"

#include "base/fd.h"

#include <fcntl.h>
#include <sys/stat.h>

/*
 * Steps take up to a quarter of the file. The rest must hold three snapshots: the last, the next,
 * and a gap at the start that is just too small for the next.
 */
#define STEPS_SHARE 4
#define SNAPSHOTS_OF_ROOM 5
#define MIN_FILE_BYTES ((size_t)32 * 1024)
#define OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

/* NULL if no whole line begins at `offset`. Else that is moved past the line. */
static char *take_line(GMappedFile *content, size_t *offset)
{
    size_t left = g_mapped_file_get_length(content) - *offset;
    if (!left)
        return NULL;
    const char *start = g_mapped_file_get_contents(content) + *offset;
    const char *end = memchr(start, '\n', left);
    if (!end)
        return NULL;
    *offset += end + 1 - start;
    return g_strndup(start, end + 1 - start);
}

static bool find_last_snapshot(ProgressFile *file, GMappedFile *content, Progress *progress)
{
    for (size_t start = 0, end = 0;; start = end) {
        g_autofree char *line = take_line(content, &end);
        if (!line)
            return file->end > 0;
        g_auto(Progress) each = progress_new();
        if (!progress_parse(line, file->store_id, &each) || each.serial < file->serial)
            continue;
        progress_clear(progress);
        *progress = each;
        each.unsent = NULL;
        file->serial = progress->serial;
        file->start = start;
        file->end = end;
    }
}

static void apply_steps(ProgressFile *file, GMappedFile *content, Progress *progress)
{
    for (size_t end = file->end;; file->end = end) {
        g_autofree char *line = take_line(content, &end);
        if (!line || !progress_apply_step(line, progress))
            return;
    }
}

bool progress_file_read(ProgressFile *file, Progress *progress, GError **error)
{
    *progress = progress_new();
    scoped_fd int fd = openat(file->folder, PUSH_STATE_FILE, O_RDONLY | OPEN_FLAGS);
    g_autoptr(GMappedFile) content = fd < 0 ? NULL : g_mapped_file_new_from_fd(fd, false, NULL);
    if (!content)
        return (fd < 0 && errno == ENOENT) ||
               fail_errno(error, "cannot read " PUSH_STATE_FILE " in the store");
    if (!find_last_snapshot(file, content, progress))
        return fail(error, "%s is damaged, or belongs to another store", PUSH_STATE_FILE);
    apply_steps(file, content, progress);
    return true;
}

static int open_for_writing(int folder)
{
    int fd = openat(folder, PUSH_STATE_FILE, O_RDWR | OPEN_FLAGS);
    if (fd >= 0 || (errno != ENOENT && errno != EACCES && errno != ELOOP))
        return fd;
    unlinkat(folder, PUSH_STATE_FILE, 0); /* as after a change of the folder's owner */
    return openat(folder, PUSH_STATE_FILE, O_RDWR | O_CREAT | O_EXCL | OPEN_FLAGS, 0600);
}

static size_t size_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_size : 0;
}

static bool write_line(int fd, const char *line, size_t offset, bool should_sync)
{
    return lseek(fd, (off_t)offset, SEEK_SET) >= 0 && write_all(fd, line, strlen(line)) &&
           (!should_sync || fdatasync(fd) == 0);
}

/* On a full disk, the room that the file has must do. */
static void reserve_room(ProgressFile *file, int fd)
{
    size_t wanted = MAX(SNAPSHOTS_OF_ROOM * (file->end - file->start), MIN_FILE_BYTES);
    size_t size = size_of(fd);
    if (size < wanted)
        posix_fallocate(fd, 0, (off_t)wanted);
    else if (size > 2 * wanted && file->start == 0 && ftruncate(fd, (off_t)wanted) != 0)
        return;
    file->step_room = size_of(fd) / STEPS_SHARE;
}

static bool write_snapshot(ProgressFile *file, int fd, const char *line)
{
    if (size_of(fd) < file->end) /* It has been deleted. */
        file->start = file->end = 0;
    if (file->end == 0 && ftruncate(fd, 0) != 0)
        return false;
    size_t length = strlen(line);
    size_t start = length <= file->start ? 0 : file->end;
    if (!write_line(fd, line, start, true))
        return false;
    file->start = start;
    file->end = start + length;
    reserve_room(file, fd);
    return true;
}

bool progress_file_write(ProgressFile *file, Progress *progress, GError **error)
{
    file->step_room = 0;
    progress->serial = ++file->serial;
    g_autofree char *line = progress_format(file->store_id, progress);
    scoped_fd int fd = open_for_writing(file->folder);
    return (fd >= 0 && write_snapshot(file, fd, line)) ||
           fail_errno(error, "cannot write " PUSH_STATE_FILE " in the store");
}

bool progress_file_add_step(ProgressFile *file, const ProgressStep *step, bool should_sync)
{
    g_autofree char *line = progress_format_step(file->serial, step);
    size_t length = strlen(line);
    scoped_fd int fd = open_for_writing(file->folder);
    if (fd < 0 || length > file->step_room || size_of(fd) < file->end ||
        !write_line(fd, line, file->end, should_sync))
        return false;
    file->end += length;
    file->step_room -= length;
    return true;
}
