#include "report/folder.h"

#include "base/capabilities.h"
#include "base/fd.h"
#include "base/out_of_memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#define FOLDER_MODE 0700
#define FILE_MODE 0600
#define BUFFER_BYTES 65536 /* a folded file can have gigabytes */
#define PROBE_NAME ".write-test"

struct Folder {
    char *path;
    char *name; /* within the parent */
    int parent_fd;
    int fd;
    bool created;
    Leftover leftover;
    GHashTable *written; /* inode numbers, by name */
    GMutex written_lock;
};

void file_write_text(FILE *out, const void *text)
{
    fputs(text, out);
}

bool file_fill(int fd, FileWriter writer, const void *content)
{
    FILE *out = fdopen(fd, "w");
    if (!out) {
        fd_clear(&fd);
        return false;
    }
    g_autofree char *buffer = g_malloc(BUFFER_BYTES);
    setvbuf(out, buffer, _IOFBF, BUFFER_BYTES);
    writer(out, content);
    bool is_written = !ferror(out);
    return fclose(out) == 0 && is_written;
}

bool draft_write(int folder, const NewFile *file, struct stat *status)
{
    g_autofree char *name = g_strdup_printf("jprof-%08x.unfinished", g_random_int());
    g_auto(Leftover) draft = {.folder = folder, .name = name};
    scoped_fd int fd = leftover_create(&draft, FILE_MODE);
    if (fd < 0)
        return false;
    if (fchown(fd, sudo_id("SUDO_UID"), sudo_id("SUDO_GID")) == 0 && fstat(fd, status) == 0 &&
        file->fill(g_steal_fd(&fd), file->writer, file->content) &&
        renameat(folder, name, folder, file->name) == 0)
        return true;
    int cause = errno;
    unlinkat(folder, name, 0);
    errno = cause;
    return false;
}

/* With a slash at its end, the kernel follows a link in spite of O_NOFOLLOW. */
static char *without_trailing_slashes(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return g_strndup(path, length);
}

static bool create_or_open(Folder *folder, GError **error)
{
    if (!*folder->path)
        return fail(error, "the name of the output folder is empty");

    g_autofree char *parent = g_path_get_dirname(folder->path);
    folder->parent_fd = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder->parent_fd < 0)
        return fail_errno(error, "cannot create %s in %s", folder->name, parent);

    folder->leftover =
        (Leftover){.folder = folder->parent_fd, .name = folder->name, .is_folder = true};
    folder->created = leftover_create(&folder->leftover, FOLDER_MODE) == 0;
    if (!folder->created && errno != EEXIST)
        return fail_errno(error, "cannot create %s", folder->path);

    folder->fd =
        openat(folder->parent_fd, folder->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder->fd < 0 && (errno == ENOTDIR || errno == ELOOP))
        return fail(error, "%s is a file or a symbolic link, not a folder", folder->path);
    if (folder->fd < 0)
        return fail_errno(error, "cannot open %s", folder->path);
    return true;
}

static int is_content(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static bool check_empty(const Folder *folder, GError **error)
{
    struct dirent **entries;
    int count = scandirat(folder->fd, ".", &entries, is_content, NULL);
    if (count < 0)
        return fail_errno(error, "cannot read %s", folder->path);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return count == 0 || fail(error, "%s is not empty", folder->path);
}

/* Giving a folder such as /tmp the report's mode and owner would lock out all other users. */
static bool check_not_shared(const Folder *folder, GError **error)
{
    struct stat status;
    return (fstat(folder->fd, &status) == 0 && !(status.st_mode & S_ISVTX)) ||
           fail(error, "%s is shared by all users", folder->path);
}

static bool hand_over(const Folder *folder, GError **error)
{
    if (fchmod(folder->fd, FOLDER_MODE) < 0 ||
        fchown(folder->fd, sudo_id("SUDO_UID"), sudo_id("SUDO_GID")) < 0)
        return fail_errno(error, "cannot set the mode and owner of %s", folder->path);
    return true;
}

/* Only a real write finds a disk that is full. */
static bool check_writable(Folder *folder, GError **error)
{
    if (!folder_write_file(folder, PROBE_NAME, file_write_text, "\n", error))
        return false;
    folder_remove_files(folder);
    return true;
}

Folder *folder_open(const char *path, GError **error)
{
    g_autoptr(Folder) folder = g_new(Folder, 1);
    *folder = (Folder){
        .path = without_trailing_slashes(path),
        .name = g_path_get_basename(path),
        .parent_fd = -1,
        .fd = -1,
        .written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    if (!create_or_open(folder, error) || !check_empty(folder, error) ||
        !check_writable(folder, error) || !check_not_shared(folder, error) ||
        !hand_over(folder, error))
        return NULL;
    return g_steal_pointer(&folder);
}

void folder_close(Folder *folder)
{
    if (folder->created && !folder_was_removed(folder))
        unlinkat(folder->parent_fd, folder->name, AT_REMOVEDIR); /* fails unless it is empty */
    leftover_forget(&folder->leftover);
    fd_clear(&folder->fd);
    fd_clear(&folder->parent_fd);
    g_hash_table_unref(folder->written);
    g_free(folder->name);
    g_free(folder->path);
    g_free(folder);
}

bool folder_was_removed(const Folder *folder)
{
    struct stat status;
    return fstat(folder->fd, &status) == 0 && status.st_nlink == 0;
}

const char *folder_path(const Folder *folder)
{
    return folder->path;
}

bool folder_is_in_memory(const Folder *folder)
{
    struct statfs status;
    return fstatfs(folder->fd, &status) == 0 &&
           (status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC);
}

bool folder_add_file(Folder *folder, const NewFile *file, GError **error)
{
    struct stat status;
    if (fstatat(folder->fd, file->name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        errno = EEXIST;
        return fail_errno(error, "cannot create %s/%s", folder->path, file->name);
    }
    if (!draft_write(folder->fd, file, &status))
        return fail_errno(error, "cannot write %s/%s", folder->path, file->name);
    g_mutex_lock(&folder->written_lock);
    g_hash_table_insert(folder->written, g_strdup(file->name), GSIZE_TO_POINTER(status.st_ino));
    g_mutex_unlock(&folder->written_lock);
    return true;
}

bool folder_write_file(Folder *folder, const char *name, FileWriter writer, const void *content,
                       GError **error)
{
    return folder_add_file(folder, &(NewFile){name, writer, content, file_fill}, error);
}

bool folder_append(Folder *folder, const char *name, FileWriter writer, const void *content,
                   GError **error)
{
    scoped_fd int fd =
        openat(folder->fd, name, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_errno(error, "cannot write %s/%s", folder->path, name);
    /* The folder's owner has put another file there, which is not ours to change. */
    if (status.st_ino != GPOINTER_TO_SIZE(g_hash_table_lookup(folder->written, name)))
        return true;
    if (file_fill(dup(fd), writer, content))
        return true;
    fail_errno(error, "cannot write %s/%s", folder->path, name);
    G_GNUC_UNUSED int ignored = ftruncate(fd, status.st_size);
    return false;
}

void folder_remove_files(Folder *folder)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, folder->written);
    for (gpointer name; g_hash_table_iter_next(&iterator, &name, NULL);)
        unlinkat(folder->fd, name, 0);
    g_hash_table_remove_all(folder->written);
}
