#include "agent/store/folder.h"

#include "base/capabilities.h"
#include "base/fd.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#define LOCK_TRIES 100
#define LOCK_PAUSE_US 20000
#define STAT_BLOCK_BYTES 512

/* The path had no symbolic link when it was resolved, so one that is there now is an attack. */
static int open_without_links(const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    int fd = open("/", O_PATH | O_CLOEXEC);
    for (char **name = names; *name && fd >= 0; name++) {
        scoped_fd int above = fd;
        fd = openat(above, **name ? *name : ".", FOLDER_FLAGS | O_PATH);
    }
    return fd;
}

static bool create_or_open(StoreFolder *folder, GError **error)
{
    g_autofree char *parent_path = g_path_get_dirname(folder->path);
    g_autofree char *name = g_path_get_basename(folder->path);
    scoped_fd int parent = open_without_links(parent_path);
    bool is_new = parent >= 0 && mkdirat(parent, name, 0700) == 0;
    if (!is_new && (parent < 0 || errno != EEXIST))
        return fail_errno(error, "cannot create the store %s", folder->path);
    if ((folder->fd = openat(parent, name, FOLDER_FLAGS)) < 0)
        return fail_errno(error, "cannot open the store %s", folder->path);
    if (!is_new)
        return true;
    scoped_fd int readable_parent = openat(parent, ".", FOLDER_FLAGS);
    if (readable_parent >= 0)
        fsync(readable_parent);
    return true;
}

/* Locks the folder itself: a lock file would need room, and could be deleted. */
static bool lock(const StoreFolder *folder, GError **error)
{
    /* An agent that was just killed holds it until the kernel has torn it down. */
    for (int tries = 1; flock(folder->fd, LOCK_EX | LOCK_NB) < 0; tries++) {
        if (errno != EWOULDBLOCK)
            return fail_errno(error, "cannot lock the store %s", folder->path);
        if (tries == LOCK_TRIES)
            return fail(error, "another agent is writing to the store %s", folder->path);
        g_usleep(LOCK_PAUSE_US);
    }
    return true;
}

static bool open_and_lock(StoreFolder *folder, GError **error)
{
    if (!create_or_open(folder, error))
        return false;
    if (faccessat(folder->fd, ".", W_OK, AT_EACCESS) < 0 && (errno == EACCES || errno == EROFS))
        return fail_errno(error, "cannot write to the store %s", folder->path);
    return lock(folder, error);
}

static char *resolve_existing(const char *path)
{
    scoped_fd int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autofree char *resolved = fd >= 0 ? realpath(path, NULL) : NULL;
    if (!resolved || !store_folder_has_left(fd, resolved))
        return g_steal_pointer(&resolved);
    errno = EXDEV; /* as below /proc/PID/root, whose link reads "/" but leads elsewhere */
    return NULL;
}

/* Only the last part of the path may be missing. */
static char *resolve(const char *path)
{
    char *whole = resolve_existing(path);
    if (whole || errno != ENOENT || !*path)
        return whole;
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *given_parent = g_strndup(path, g_strrstr(path, name) - path);
    g_autofree char *parent = resolve_existing(*given_parent ? given_parent : ".");
    return parent ? g_build_filename(parent, name, NULL) : NULL;
}

bool store_folder_open(StoreFolder *folder, const char *path, GError **error)
{
    *folder = (StoreFolder){.path = resolve(path), .fd = -1};
    if (!folder->path)
        return fail_errno(error, "cannot create the store %s", path);
    folder->new_owner = sudo_id("SUDO_UID");
    folder->new_group = sudo_id("SUDO_GID");
    return open_and_lock(folder, error);
}

bool store_folder_open_again(const StoreFolder *old, StoreFolder *folder, GError **error)
{
    struct stat status = {0};
    fstat(old->fd, &status);
    *folder = (StoreFolder){g_strdup(old->path), -1, status.st_uid, status.st_gid};
    return open_and_lock(folder, error);
}

void store_folder_clear(StoreFolder *folder)
{
    fd_clear(&folder->fd);
    g_clear_pointer(&folder->path, g_free);
}

bool store_folder_has_left(int fd, const char *path)
{
    struct stat ours, named;
    if (stat(path, &named) < 0)
        return errno == ENOENT || errno == ENOTDIR;
    return fstat(fd, &ours) < 0 || ours.st_dev != named.st_dev || ours.st_ino != named.st_ino;
}

bool store_folder_claim(const StoreFolder *folder, GError **error)
{
    struct stat status;
    if (fstat(folder->fd, &status) < 0)
        return fail_errno(error, "cannot open the store %s", folder->path);
    if (status.st_mode & S_ISVTX)
        return fail(error, "%s is shared by all users; give --store a new folder in it",
                    folder->path);
    bool changes_hands =
        status.st_uid == 0 && folder->new_owner != 0 && folder->new_owner != SUDO_NO_ID;
    if (((status.st_mode & 0777) != 0700 && fchmod(folder->fd, 0700) < 0) ||
        (changes_hands && fchown(folder->fd, folder->new_owner, folder->new_group) < 0))
        return fail_errno(error, "cannot set the mode and owner of %s", folder->path);
    return true;
}

static bool give_to_owner(const StoreFolder *folder, int fd)
{
    struct stat file, above;
    return fstat(fd, &file) == 0 && fstat(folder->fd, &above) == 0 &&
           (file.st_uid == above.st_uid || fchown(fd, above.st_uid, above.st_gid) == 0);
}

static bool is_deleted(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_nlink == 0;
}

static bool give_up(const StoreFolder *folder, const char *draft, GError **error)
{
    /* If the path still leads to a deleted folder, that is a mount, and cannot be made anew. */
    int cause = errno;
    bool is_dead_mount = cause == ENOENT && !store_folder_has_left(folder->fd, folder->path) &&
                         is_deleted(folder->fd);
    errno = cause;
    if (is_dead_mount)
        fail(error, "the folder that is mounted at %s was deleted; restart the container",
             folder->path);
    else
        fail_errno(error, "cannot write to the store %s", folder->path);
    unlinkat(folder->fd, draft, 0);
    return false;
}

bool store_folder_write_draft(const StoreFolder *folder, const char *draft, const void *bytes,
                              size_t length, GError **error)
{
    unlinkat(folder->fd, draft, 0);
    scoped_fd int fd = openat(folder->fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return (fd >= 0 && give_to_owner(folder, fd) && write_all(fd, bytes, length) &&
            fsync(fd) == 0) ||
           give_up(folder, draft, error);
}

bool store_folder_publish(const StoreFolder *folder, const char *draft, const char *name,
                          GError **error)
{
    return renameat(folder->fd, draft, folder->fd, name) == 0 || give_up(folder, draft, error);
}

bool store_folder_sync(const StoreFolder *folder, GError **error)
{
    /* EINVAL: the filesystem has no such call for folders. */
    return fsync(folder->fd) == 0 || errno == EINVAL ||
           fail_errno(error, "cannot write to the store %s", folder->path);
}

bool store_folder_measure(const StoreFolder *folder, const char *name, uint64_t *bytes)
{
    struct stat status;
    if (fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno != ENOENT;
    bool is_file = S_ISREG(status.st_mode);
    /* Some filesystems count a new file's blocks only later. */
    *bytes = MAX(status.st_blocks * STAT_BLOCK_BYTES, is_file ? status.st_size : 0);
    return is_file || g_str_equal(name, ".");
}
