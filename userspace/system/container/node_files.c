#include "system/container/node_files.h"

#include "base/fd.h"
#include "system/process/access.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#define FORGET_AFTER_US (10 * G_TIME_SPAN_SECOND)

/* Change times advance with the kernel's tick or, on some file systems, by whole seconds. */
#define FINE_STEP_US (50 * G_TIME_SPAN_MILLISECOND)
#define COARSE_STEP_US (2 * G_TIME_SPAN_SECOND)

typedef struct {
    GHashTable *table; /* or NULL, with `error` */
    int error;
    struct stat status;
    bool is_settled; /* any later change would show in `status` */
    guint64 round;
    gint64 used_us;
} Reading;

struct NodeFiles {
    int root_fd;
    GHashTable *readings; /* by path */
    guint64 round;
    gint64 round_start_us;
};

static void reading_free(void *data)
{
    Reading *reading = data;
    g_clear_pointer(&reading->table, g_hash_table_unref);
    g_free(reading);
}

NodeFiles *node_files_new(const char *host_root, GError **error)
{
    int root_fd = open(host_root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root_fd < 0) {
        fail_errno(error, "cannot open the host root %s", host_root);
        return NULL;
    }
    NodeFiles *files = g_new0(NodeFiles, 1);
    files->root_fd = root_fd;
    files->readings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, reading_free);
    node_files_start_round(files);
    return files;
}

void node_files_free(NodeFiles *files)
{
    close(files->root_fd);
    g_hash_table_unref(files->readings);
    g_free(files);
}

static gboolean is_unused(void *path, void *reading, void *now_us)
{
    return *(gint64 *)now_us - ((Reading *)reading)->used_us > FORGET_AFTER_US;
}

void node_files_start_round(NodeFiles *files)
{
    files->round++;
    files->round_start_us = g_get_monotonic_time();
    g_hash_table_foreach_remove(files->readings, is_unused, &files->round_start_us);
}

/* These two return 0 or an errno. */
static int read_folder(int path_fd, const NodeFileFormat *format, GHashTable *table)
{
    scoped_fd int fd = openat(path_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return errno;
    g_steal_fd(&fd);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] != '.')
            format->read_entry(table, entry->d_name);
    }
    closedir(folder);
    return 0;
}

static int read_json(int path_fd, const struct stat *status, const NodeFileFormat *format,
                     GHashTable *table)
{
    if (!S_ISREG(status->st_mode))
        return EBADMSG;
    if (status->st_size > NODE_FILE_MAX_BYTES)
        return EFBIG;
    scoped_fd int fd = reopen_regular(path_fd, O_RDONLY, NULL);
    if (fd < 0)
        return errno;
    g_autofree char *text = g_malloc(status->st_size + 1);
    ssize_t length = read(fd, text, status->st_size);
    if (length < 0)
        return errno;

    /*
     * The parser's error would quote the file, and so the container's environment. An unlimited
     * rlimit is 2^64 - 1, which fits none of the parser's integers.
     */
    json_t *json = json_loadb(text, length, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    if (!json)
        return EBADMSG;
    format->read_json(table, json);
    json_decref(json);
    return 0;
}

static bool is_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* Whether a further change could leave the change time as it is. */
static bool has_just_changed(const struct stat *status)
{
    gint64 changed_us = status->st_ctim.tv_sec * G_USEC_PER_SEC + status->st_ctim.tv_nsec / 1000;
    gint64 step_us = status->st_ctim.tv_nsec ? FINE_STEP_US : COARSE_STEP_US;
    return ABS(g_get_real_time() - changed_us) < step_us;
}

static void refresh(NodeFiles *files, Reading *reading, const char *path,
                    const NodeFileFormat *format)
{
    struct stat status = {0};
    scoped_fd int fd = root_open(files->root_fd, path, O_PATH, NULL);
    int error = fd < 0 || fstat(fd, &status) < 0 ? errno : 0;
    if (!error && reading->is_settled && is_same_version(&status, &reading->status))
        return;
    g_clear_pointer(&reading->table, g_hash_table_unref);
    reading->is_settled = false;
    reading->error = error;
    if (error)
        return;

    bool is_settled = !has_just_changed(&status);
    g_autoptr(GHashTable) table =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, format->free_value);
    error =
        format->read_entry ? read_folder(fd, format, table) : read_json(fd, &status, format, table);
    reading->table = error ? NULL : g_steal_pointer(&table);
    reading->error = error;
    reading->status = status;
    /* Other errors, such as a lack of descriptors, can pass while the file stays as it is. */
    reading->is_settled = is_settled && (!error || error == EBADMSG);
}

GHashTable *node_files_read(NodeFiles *files, const char *path, const NodeFileFormat *format)
{
    Reading *reading = g_hash_table_lookup(files->readings, path);
    if (!reading) {
        reading = g_new0(Reading, 1);
        g_hash_table_insert(files->readings, g_strdup(path), reading);
    }
    if (reading->round != files->round)
        refresh(files, reading, path, format);
    reading->round = files->round;
    reading->used_us = files->round_start_us;
    errno = reading->error;
    return reading->table;
}

char *node_files_read_link(NodeFiles *files, const char *path)
{
    scoped_fd int fd = root_open(files->root_fd, path, O_PATH | O_NOFOLLOW, NULL);
    char target[PATH_MAX];
    ssize_t length = fd < 0 ? -1 : readlinkat(fd, "", target, sizeof target);
    return length < 0 ? NULL : g_strndup(target, length);
}
