#include "agent/store/marker.h"

#include "agent/store/windows.h"
#include "base/fd.h"

#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>

#define MAX_MARKER_BYTES 65536
#define MAX_UNIX_MS (INT64_C(1) << 53)

/* `*json` stays NULL for a file that is missing or damaged. */
static bool load(int folder, const char *name, Marker *marker, json_t **json)
{
    scoped_fd int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    marker->is_present |= fd >= 0 || errno != ENOENT;
    if (fd < 0)
        return errno == ENOENT || errno == ELOOP || errno == ENXIO || errno == EIO;
    g_autofree char *text = g_malloc(MAX_MARKER_BYTES);
    ssize_t length = pread(fd, text, MAX_MARKER_BYTES, 0);
    *json = json_loadb(text, MAX(length, 0), 0, NULL);
    return true;
}

static json_int_t format_of(const json_t *json)
{
    return json_integer_value(json_object_get(json, "format"));
}

static bool take_id(const json_t *json, Marker *marker)
{
    const char *id = json_string_value(json_object_get(json, "id"));
    if (format_of(json) < 1 || !id || !g_uuid_string_is_valid(id))
        return false;
    g_strlcpy(marker->id, id, UUID_SIZE);
    return true;
}

static void take_progress(json_t *json, Marker *marker)
{
    json_int_t last, boot_unix_ms, first;
    const char *boot_id;
    if (json_unpack(json, "{s:I, s:s, s:I, s:I}", "last_sequence", &last, "boot_id", &boot_id,
                    "boot_unix_ms", &boot_unix_ms, "steady_since_sequence", &first) != 0 ||
        last < 0 || last >= MAX_SEQUENCE || boot_unix_ms < -MAX_UNIX_MS ||
        boot_unix_ms > MAX_UNIX_MS)
        return;
    marker->last_sequence = last;
    marker->steady = (SteadyClock){.boot_unix_ms = boot_unix_ms, .first_sequence = first};
    g_strlcpy(marker->steady.boot_id, boot_id, UUID_SIZE);
}

bool marker_read(int folder, const char *path, Marker *marker, GError **error)
{
    *marker = (Marker){0};
    json_auto_t *identity = NULL, *progress = NULL;
    if (!load(folder, MARKER_FILE, marker, &identity) ||
        !load(folder, PROGRESS_FILE, marker, &progress))
        return fail_errno(error, "cannot read the store %s", path);
    json_int_t format = MAX(format_of(identity), format_of(progress));
    if (format > STORE_FORMAT)
        return fail(error, "the store %s has format %lld, and needs a later release of jprof-bpf",
                    path, format);
    if (take_id(progress, marker))
        take_progress(progress, marker);
    marker->is_sound = take_id(identity, marker);
    return true;
}

char *marker_identity_text(const Marker *marker)
{
    return g_strdup_printf("{\"format\": %d, \"id\": \"%s\"}\n", STORE_FORMAT, marker->id);
}

char *marker_progress_text(const Marker *marker)
{
    const SteadyClock *steady = &marker->steady;
    return g_strdup_printf("{\"format\": %d, \"id\": \"%s\", \"last_sequence\": %" PRId64
                           ", \"boot_id\": \"%s\", \"boot_unix_ms\": %" PRId64
                           ", \"steady_since_sequence\": %" PRId64 "}\n",
                           STORE_FORMAT, marker->id, marker->last_sequence, steady->boot_id,
                           steady->boot_unix_ms, steady->first_sequence);
}
