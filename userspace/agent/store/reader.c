#include "agent/store/reader.h"

#include "base/fd.h"
#include "format/bounds.h"
#include "format/file_kinds.h"
#include "format/input.h"
#include "format/pprof/reader.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAX_EXPANSION 32 /* of a window that unpacks to more than MAX_PPROF_BYTES */

static bool check_has_windows(const StoreReader *reader, GError **error)
{
    g_autoptr(GArray) windows = store_reader_list(reader, error);
    return windows && (windows->len > 0 ||
                       fail(error, "%s is no store; give --store the folder that an agent wrote to",
                            reader->path));
}

StoreReader *store_reader_open(const char *path, GError **error)
{
    g_autoptr(StoreReader) reader = g_new0(StoreReader, 1);
    reader->path = g_strdup(path);
    if ((reader->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) {
        fail_errno(error, "cannot open the store %s", path);
        return NULL;
    }
    Marker marker;
    if (!marker_read(reader->folder, path, &marker, error) ||
        (!marker.is_present && !check_has_windows(reader, error)))
        return NULL;
    g_strlcpy(reader->id, *marker.id ? marker.id : NIL_UUID, UUID_SIZE);
    return g_steal_pointer(&reader);
}

void store_reader_free(StoreReader *reader)
{
    fd_clear(&reader->folder);
    g_free(reader->path);
    g_free(reader);
}

GArray *store_reader_list(const StoreReader *reader, GError **error)
{
    return stored_windows_list(reader->folder, reader->path, NULL, error);
}

static bool check_head(Input *input, GError **error)
{
    if (!input_fill(input, FORMAT_HEAD_SIZE, error))
        return false;
    size_t length;
    const uint8_t *head = (const uint8_t *)input_bytes(input, &length);
    return pprof_begins_as_ours(head, MIN(length, FORMAT_HEAD_SIZE)) ||
           fail(error, "it is empty, or its content is not that of a window");
}

static Recording *read_window(int fd, uint64_t file_bytes, GError **error)
{
    g_autoptr(Input) input = input_new(fd, error);
    size_t limit = MAX(MAX_PPROF_BYTES, MIN(file_bytes, MAX_INPUT_BYTES) * MAX_EXPANSION);
    if (!input || !check_head(input, error) || !input_fill(input, limit + 1, error))
        return NULL;
    size_t length;
    const uint8_t *bytes = (const uint8_t *)input_bytes(input, &length);
    if (length <= limit)
        return pprof_read(bytes, length, error);
    fail(error, "it unpacks to far more than a window of its size can hold");
    return NULL;
}

static Recording *load(int folder, const char *name, GError **error)
{
    scoped_fd int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 && errno != ELOOP) {
        fail_errno(error, "cannot open it");
        return NULL;
    }
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        return read_window(fd, status.st_size, error);
    fail(error, "it is a link, a folder or a pipe, and no window");
    return NULL;
}

Recording *store_reader_load(const StoreReader *reader, const StoredWindow *window, GError **error)
{
    g_autofree char *name = stored_window_name(window);
    g_autoptr(GError) cause = NULL;
    Recording *recording = load(reader->folder, name, &cause);
    if (!recording && cause->code != 0) /* an errno */
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause->code), "%s/%s: %s",
                    reader->path, name, cause->message);
    else if (!recording)
        fail(error, "%s/%s: %s", reader->path, name, cause->message);
    return recording;
}
