#include "runtime/hotspot/attach/tmp_folder.h"

#include "base/fd.h"
#include "jvmhelper/control.h"
#include "system/process/access.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

#define ZFS_MAGIC 0x2fc12fc1
#define BCACHEFS_MAGIC 0xca451a4e

#define SPARE_BYTES (UINT64_C(1) << 20)
#define SPARE_INODES 8

#define LOCK_RETRY_MS 10
#define MAX_LOCK_WAIT_MS 3000

static bool is_local_filesystem(int fd)
{
    static const uint32_t local[] = {
        TMPFS_MAGIC,      RAMFS_MAGIC,     OVERLAYFS_SUPER_MAGIC,
        EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
        F2FS_SUPER_MAGIC, ZFS_MAGIC,       BCACHEFS_MAGIC,
    };
    struct statfs filesystem;
    if (fstatfs(fd, &filesystem) < 0)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(local); i++)
        if ((uint32_t)filesystem.f_type == local[i])
            return true;
    return false;
}

bool tmp_folder_open(Job *job, GError **error)
{
    if (!identity_read(job->fds[FD_PROC], &job->identity, error))
        return false;
    scoped_fd int root_fd = proc_open_root(job->fds[FD_PROC], error);
    if (root_fd < 0)
        return false;
    scoped_fd int tmp_fd = root_open(root_fd, "/tmp", O_PATH | O_DIRECTORY, NULL);
    if (tmp_fd < 0)
        return verdict_skip(error, "it has no /tmp; mount a tmpfs or an emptyDir there");
    if (!is_local_filesystem(tmp_fd))
        return verdict_skip(error, "its /tmp is not on a local filesystem; mount a tmpfs or an "
                                   "emptyDir there");
    job->fds[FD_TMP] = g_steal_fd(&tmp_fd);
    return true;
}

int folder_open_plain_entry(int folder_fd, const char *name, GError **error)
{
    scoped_fd int fd = folder_open_entry(folder_fd, name, error);
    struct stat status;
    if (fd >= 0 && (fstat(fd, &status) < 0 || (!S_ISDIR(status.st_mode) && status.st_nlink > 1))) {
        fail(error, "%s is a hard link", name);
        return -1;
    }
    return g_steal_fd(&fd);
}

bool tmp_folder_has_room(int tmp_fd, uint64_t *map_size_limit, GError **error)
{
    struct statvfs space;
    if (faccessat(tmp_fd, ".", W_OK | X_OK, AT_EACCESS) < 0 || fstatvfs(tmp_fd, &space) < 0)
        return verdict_skip(error, "its /tmp is not writable; mount a tmpfs or an emptyDir there");

    /* A total of 0 means that the filesystem does not count them. */
    uint64_t free_bytes = space.f_blocks ? space.f_bavail * space.f_frsize : UINT64_MAX;
    if (free_bytes < SPARE_BYTES)
        return verdict_skip(error, "its /tmp is full; free 1 MB or more");
    if (space.f_files && space.f_favail < SPARE_INODES)
        return verdict_skip(error, "its /tmp is out of inodes; remove some files");
    *map_size_limit = MIN(MAP_SIZE_LIMIT, free_bytes / 2);
    return true;
}

/* The folder itself is locked: every collector reaches it, and there is no lock file to leave. */
int tmp_folder_lock(int tmp_fd, GError **error)
{
    scoped_fd int fd = root_open(tmp_fd, ".", O_RDONLY | O_DIRECTORY, error);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0) {
        verdict_not_yet(error, "another process holds a lock on its /tmp; profile again later");
        return -1;
    }
    return g_steal_fd(&fd);
}

int tmp_folder_wait_for_lock(int tmp_fd)
{
    int lock = tmp_folder_lock(tmp_fd, NULL);
    for (int waited_ms = 0; lock < 0 && waited_ms < MAX_LOCK_WAIT_MS; waited_ms += LOCK_RETRY_MS) {
        g_usleep(LOCK_RETRY_MS * G_TIME_SPAN_MILLISECOND);
        lock = tmp_folder_lock(tmp_fd, NULL);
    }
    return lock;
}

int folder_create_locked_file(int folder_fd, const char *name, mode_t mode, const char *bytes,
                              size_t length, GError **error)
{
    scoped_fd int fd = openat(folder_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0) {
        fail_errno(error, "cannot create %s", name);
        return -1;
    }
    flock(fd, LOCK_SH | LOCK_NB);
    if (fchmod(fd, mode) == 0 && write_all(fd, bytes, length))
        return g_steal_fd(&fd);
    fail_errno(error, "cannot write %s", name);
    unlinkat(folder_fd, name, 0);
    return -1;
}

bool folder_name_is_available(int folder_fd, const char *name, uid_t user)
{
    g_autoptr(GError) cause = NULL;
    scoped_fd int fd = folder_open_plain_entry(folder_fd, name, &cause);
    if (fd < 0)
        return cause->code == ENOENT;
    struct stat older;
    return fstat(fd, &older) == 0 && S_ISREG(older.st_mode) && older.st_uid == user;
}

bool folder_create_file(int folder_fd, const char *name, mode_t mode, const char *bytes,
                        size_t length, GError **error)
{
    if (folder_name_is_available(folder_fd, name, geteuid()))
        unlinkat(folder_fd, name, 0);
    scoped_fd int fd = folder_create_locked_file(folder_fd, name, mode, bytes, length, error);
    return fd >= 0;
}
