#include "runtime/hotspot/attach/library_file.h"

#include "base/embed.h"
#include "base/fd.h"
#include "runtime/hotspot/attach/tmp_folder.h"
#include "system/process/access.h"
#include "system/process/proc_text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

EMBED_FILE(helper_library, BUILD_DIR "/libjprof-helper.so");

static size_t library_size(void)
{
    return (uintptr_t)helper_library_end - (uintptr_t)helper_library;
}

static char *library_name(const Job *job)
{
    g_autofree char *hash = g_compute_checksum_for_data(
        G_CHECKSUM_SHA256, (const unsigned char *)helper_library, library_size());
    return g_strdup_printf(LIBRARY_PREFIX "%.16s-%d.so", hash, job->identity.inner_pid);
}

static bool takes_libraries(int folder_fd)
{
    struct statvfs mount;
    return fstatvfs(folder_fd, &mount) == 0 && !(mount.f_flag & (ST_NOEXEC | ST_RDONLY)) &&
           (!mount.f_blocks || mount.f_bavail * mount.f_frsize >= library_size());
}

static int open_tmp(const Job *job, Identity *writer)
{
    *writer = job->identity;
    return fcntl(job->fds[FD_TMP], F_DUPFD_CLOEXEC, 0);
}

/* The host's /dev is a devtmpfs, or else the same filesystem as our own. */
static bool is_private_tmpfs(int proc_fd, dev_t device)
{
    struct stat own_dev;
    g_autofree char *mountinfo = proc_read(proc_fd, "mountinfo", NULL);
    if (!mountinfo || (stat("/dev", &own_dev) == 0 && own_dev.st_dev == device))
        return false;
    g_autoptr(GPtrArray) mounts = mounts_parse(mountinfo);
    for (size_t i = 0; i < mounts->len; i++) {
        const Mount *mount = mounts->pdata[i];
        if (mount->device == device && g_str_equal(mount->point, "/dev"))
            return g_str_equal(mount->type, "tmpfs");
    }
    return false;
}

/* A container's /dev is writable only for its owner, who need not be the JVM's user. */
static int open_dev(const Job *job, Identity *writer)
{
    scoped_fd int root_fd = proc_open_root(job->fds[FD_PROC], NULL);
    scoped_fd int dev_fd = root_open(root_fd, "/dev", O_PATH | O_DIRECTORY, NULL);
    struct stat status;
    if (dev_fd < 0 || fstat(dev_fd, &status) < 0 || !(status.st_mode & S_IWUSR) ||
        !is_private_tmpfs(job->fds[FD_PROC], status.st_dev))
        return -1;
    *writer = (Identity){.uid = status.st_uid, .gid = status.st_gid};
    return g_steal_fd(&dev_fd);
}

static const struct {
    const char *path;
    int (*open)(const Job *job, Identity *writer);
} places[] = {
    {"/tmp", open_tmp},
    {"/dev", open_dev},
};

LibraryFile *library_file_plan(const Job *job, const char *loaded_path, GError **error)
{
    bool is_known_build = !loaded_path;
    g_autofree char *taken_path = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autoptr(LibraryFile) library = g_new0(LibraryFile, 1);
        library->folder_fd = -1;
        library->name = library_name(job);
        library->path = g_build_filename(places[i].path, library->name, NULL);
        if (loaded_path && !g_str_equal(loaded_path, library->path))
            continue;
        is_known_build = true;
        library->folder_fd = places[i].open(job, &library->writer);
        if (library->folder_fd < 0 || !takes_libraries(library->folder_fd))
            continue;
        if (folder_name_is_available(library->folder_fd, library->name, library->writer.uid))
            return g_steal_pointer(&library);
        taken_path = taken_path ?: g_steal_pointer(&library->path);
    }
    if (taken_path)
        verdict_skip(error, "its %s is in the way of the helper; remove it", taken_path);
    else if (is_known_build)
        verdict_skip(error, "its /tmp is mounted noexec, and its /dev cannot take the helper "
                            "either; mount /tmp with exec");
    else
        verdict_skip(error, "it holds the helper of another build of jprof-bpf; restart it");
    return NULL;
}

void library_file_free(LibraryFile *library)
{
    fd_clear(&library->folder_fd);
    g_free(library->name);
    g_free(library->path);
    g_free(library);
}

/* Always a new file: writing over a loaded library crashes the JVM. */
bool library_file_write(const LibraryFile *library, GError **error)
{
    return identity_assume(&library->writer, error) &&
           folder_create_file(library->folder_fd, library->name, 0555, helper_library,
                              library_size(), error);
}

void library_file_remove(const LibraryFile *library)
{
    if (identity_assume(&library->writer, NULL))
        unlinkat(library->folder_fd, library->name, 0);
}
