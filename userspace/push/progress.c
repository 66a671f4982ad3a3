#include "push/progress.h"

#include "base/fd.h"

#include <fcntl.h>
#include <jansson.h>
#include <sys/stat.h>
#include <zlib.h>

/*
 * The first line is a checksum and JSON, and the rest is padding. It is overwritten in place, and
 * as a rule fits in one sector, which a disk writes whole or not at all.
 */
#define CHECKSUM_LENGTH 8
#define PADDED_BYTES 4096
#define FIELDS_BEFORE_SERIES 4
#define MAX_FILE_BYTES (16 << 20)
#define OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

static void range_clear(void *range)
{
    g_clear_pointer(&((UnsentRange *)range)->series, g_array_unref);
}

Progress progress_new(void)
{
    GArray *unsent = g_array_new(false, false, sizeof(UnsentRange));
    g_array_set_clear_func(unsent, range_clear);
    return (Progress){.unsent = unsent};
}

void progress_clear(Progress *progress)
{
    g_clear_pointer(&progress->unsent, g_array_unref);
}

static char *line_of(const char *json)
{
    return g_strdup_printf("%08lx%s\n", crc32_z(0, (const Bytef *)json, strlen(json)), json);
}

/* The two zeros are not read. Stored files may have a count and a checksum of requests there. */
static json_t *format_range(const UnsentRange *range)
{
    json_t *fields = json_pack("[IIii]", (json_int_t)range->first, (json_int_t)range->last, 0, 0);
    for (guint i = 0; range->series && i < range->series->len; i++) {
        const UnsentSeries *series = &g_array_index(range->series, UnsentSeries, i);
        json_array_append_new(
            fields, json_pack("[II]", (json_int_t)series->key, (json_int_t)series->done_samples));
    }
    return fields;
}

char *progress_format(const char *store_id, const Progress *progress)
{
    json_t *ranges = json_array();
    for (guint i = 0; i < progress->unsent->len; i++)
        json_array_append_new(ranges,
                              format_range(&g_array_index(progress->unsent, UnsentRange, i)));
    json_auto_t *root =
        json_pack("{sssIsIso}", "store", store_id, "newest", (json_int_t)progress->newest,
                  "last_tried", (json_int_t)progress->last_tried, "unsent", ranges);
    g_autofree char *json = json_dumps(root, JSON_COMPACT);
    return line_of(json);
}

static bool parse_series(json_t *fields, UnsentRange *range)
{
    for (size_t i = FIELDS_BEFORE_SERIES; i < json_array_size(fields); i++) {
        json_int_t key, done_samples;
        if (json_unpack(json_array_get(fields, i), "[II]", &key, &done_samples))
            return false;
        range->series = range->series ?: g_array_new(false, false, sizeof(UnsentSeries));
        g_array_append_vals(range->series, &(UnsentSeries){key, done_samples}, 1);
    }
    return true;
}

static bool parse_ranges(json_t *ranges, Progress *progress)
{
    json_int_t previous = 0;
    for (size_t i = 0; i < json_array_size(ranges); i++) {
        json_t *fields = json_array_get(ranges, i);
        json_int_t first, last;
        if (json_unpack(fields, "[II]", &first, &last) || first <= previous || last < first ||
            (uint64_t)last > progress->newest)
            return false;
        g_array_append_vals(progress->unsent, &(UnsentRange){first, last, NULL}, 1);
        if (!parse_series(fields, &g_array_index(progress->unsent, UnsentRange, i)))
            return false;
        previous = last;
    }
    return json_is_array(ranges);
}

bool progress_parse(const char *text, const char *store_id, Progress *progress)
{
    size_t length = strcspn(text, "\n");
    if (length < CHECKSUM_LENGTH)
        return false;
    g_autofree char *json = g_strndup(text + CHECKSUM_LENGTH, length - CHECKSUM_LENGTH);
    g_autofree char *sound_line = line_of(json);
    json_auto_t *root = g_str_has_prefix(text, sound_line) ? json_loads(json, 0, NULL) : NULL;
    const char *id;
    json_int_t newest, last_tried;
    json_t *ranges;
    if (json_unpack(root, "{sssIsIso}", "store", &id, "newest", &newest, "last_tried", &last_tried,
                    "unsent", &ranges) ||
        !g_str_equal(id, store_id) || newest < 0)
        return false;
    progress->newest = newest;
    progress->last_tried = last_tried;
    return parse_ranges(ranges, progress);
}

static char *read_text(int folder)
{
    scoped_fd int fd = openat(folder, PUSH_STATE_FILE, O_RDONLY | OPEN_FLAGS);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return NULL;
    size_t size = MIN(status.st_size, MAX_FILE_BYTES);
    g_autofree char *text = g_malloc0(size + 1);
    return read(fd, text, size) < 0 ? NULL : g_steal_pointer(&text);
}

bool progress_read(int folder, const char *store_id, Progress *progress, GError **error)
{
    *progress = progress_new();
    g_autofree char *text = read_text(folder);
    if (!text)
        return errno == ENOENT || fail_errno(error, "cannot read " PUSH_STATE_FILE " in the store");
    if (progress_parse(text, store_id, progress))
        return true;
    *progress = (Progress){.unsent = g_array_set_size(progress->unsent, 0)};
    return fail(error, "%s is damaged, or belongs to another store", PUSH_STATE_FILE);
}

static int open_for_writing(int folder)
{
    int fd = openat(folder, PUSH_STATE_FILE, O_WRONLY | OPEN_FLAGS);
    if (fd >= 0 || (errno != ENOENT && errno != EACCES && errno != ELOOP))
        return fd;
    unlinkat(folder, PUSH_STATE_FILE, 0); /* as after a change of the folder's owner */
    return openat(folder, PUSH_STATE_FILE, O_WRONLY | O_CREAT | O_EXCL | OPEN_FLAGS, 0600);
}

static bool write_all(int fd, const char *bytes, size_t size)
{
    for (ssize_t count; size > 0; bytes += count, size -= count)
        if ((count = write(fd, bytes, size)) < 0)
            return false;
    return true;
}

/* The end goes first, so that a file which cannot grow on a full disk keeps its old line. */
static bool overwrite(int fd, const char *text)
{
    size_t size = strlen(text);
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    size_t kept = MIN((size_t)status.st_size, size);
    return lseek(fd, (off_t)kept, SEEK_SET) >= 0 && write_all(fd, text + kept, size - kept) &&
           lseek(fd, 0, SEEK_SET) == 0 && write_all(fd, text, kept);
}

bool progress_write(int folder, const char *store_id, const Progress *progress, bool should_sync,
                    GError **error)
{
    g_autofree char *line = progress_format(store_id, progress);
    g_autofree char *padded = g_strdup_printf("%-*s\n", PADDED_BYTES - 1, line);
    scoped_fd int fd = open_for_writing(folder);
    return (fd >= 0 && overwrite(fd, padded) && (!should_sync || fdatasync(fd) == 0)) ||
           fail_errno(error, "cannot write " PUSH_STATE_FILE " in the store");
}
