#include "agent/store/windows.h"

#include "agent/store/marker.h"
#include "base/fd.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <time.h>

#define MAX_DURATION_MS 999999999999

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

char *stored_window_name(const StoredWindow *window)
{
    time_t seconds = window->start_unix_ms / 1000;
    struct tm utc;
    char start[32];
    strftime(start, sizeof start, "%Y%m%dT%H%M%S", gmtime_r(&seconds, &utc));
    return g_strdup_printf("%012" PRIu64 "-%s.%03dZ-%" PRIu64 "ms.pb.gz", window->sequence, start,
                           (int)(window->start_unix_ms % 1000), window->duration_ms);
}

bool stored_window_parse(const char *file_name, StoredWindow *window)
{
    struct tm utc = {0};
    char *rest;
    window->sequence = strtoull(file_name, &rest, 10);
    if (!(rest = strptime(rest, "-%Y%m%dT%H%M%S.", &utc)))
        return false;
    window->start_unix_ms = timegm(&utc) * 1000 + (int64_t)(strtoull(rest, &rest, 10) % 1000);
    window->duration_ms = strtoull(rest + strspn(rest, "Z-"), NULL, 10);
    if (window->sequence == 0 || window->sequence > MAX_SEQUENCE || window->start_unix_ms < 0 ||
        window->duration_ms > MAX_DURATION_MS)
        return false;

    /* Retention deletes any file that passes, so only the exact name that we would give may. */
    g_autofree char *name = stored_window_name(window);
    return g_str_equal(name, file_name);
}

static int compare_windows(const void *left, const void *right)
{
    const StoredWindow *a = left, *b = right;
    if (a->sequence != b->sequence)
        return a->sequence < b->sequence ? -1 : 1;
    return (a->start_unix_ms > b->start_unix_ms) - (a->start_unix_ms < b->start_unix_ms);
}

static bool is_foreign(const char *name)
{
    static const char *const expected[] = {
        ".",         "..",          "lost+found",    WINDOW_DRAFT, MARKER_DRAFT,
        MARKER_FILE, PROGRESS_FILE, PUSH_STATE_FILE, NULL};
    return !g_strv_contains(expected, name);
}

GArray *stored_windows_list(int folder, const char *path, char **foreign_name, GError **error)
{
    scoped_fd int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(DIR) entries = fd >= 0 ? fdopendir(fd) : NULL;
    if (!entries) {
        fail_errno(error, "cannot list the store %s", path);
        return NULL;
    }
    fd = -1;

    g_autoptr(GArray) windows = g_array_new(false, false, sizeof(StoredWindow));
    for (const struct dirent *entry; errno = 0, (entry = readdir(entries));) {
        StoredWindow window;
        if (stored_window_parse(entry->d_name, &window))
            g_array_append_val(windows, window);
        else if (foreign_name && !*foreign_name && is_foreign(entry->d_name))
            *foreign_name = g_strdup(entry->d_name);
    }
    if (errno != 0) {
        fail_errno(error, "cannot list the store %s", path);
        return NULL;
    }
    g_array_sort(windows, compare_windows);
    return g_steal_pointer(&windows);
}
