#include "runtime/hotspot/attach/map_file.h"

#include "base/fd.h"
#include "runtime/hotspot/attach/control_page.h"
#include "runtime/hotspot/attach/tmp_folder.h"
#include "runtime/hotspot/code_listing.h"
#include "system/process/access.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

/* Also the longest line. */
#define CHUNK_SIZE (64 << 10)

/* A real line has more than 32 bytes. Shorter ones would only cost us memory. */
#define MAX_LINES (MAP_SIZE_LIMIT / 32)

static char *map_name(const Job *job)
{
    return g_strdup_printf("perf-%d.map", job->identity.inner_pid);
}

static int open_by_name(const Job *job, int flags, GError **error)
{
    g_autofree char *name = map_name(job);
    scoped_fd int path_fd = folder_open_plain_entry(job->fds[FD_TMP], name, error);
    return path_fd < 0 ? -1 : reopen_regular(path_fd, flags, error);
}

static void unlink_name(const Job *job)
{
    g_autofree char *name = map_name(job);
    unlinkat(job->fds[FD_TMP], name, 0);
}

bool map_file_has_marker(int fd)
{
    char start[MAP_MARKER_LENGTH];
    return pread(fd, start, sizeof start, 0) == sizeof start &&
           memcmp(start, MAP_MARKER, sizeof start) == 0;
}

bool map_file_open(Job *job, uint64_t inode, GError **error)
{
    /* Open for writing, a file on overlayfs is in the upper layer, which is never remote. */
    scoped_fd int fd = open_by_name(job, job_access_mode(job), NULL);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || status.st_ino != inode || !map_file_has_marker(fd))
        return fail(error,
                    "the helper's perf map was removed or replaced; keep other programs "
                    "from changing /tmp/perf-%d.map",
                    job->identity.inner_pid);
    job->fds[FD_MAP] = g_steal_fd(&fd);
    return true;
}

GString *map_file_list_memory(const Job *job)
{
    g_autoptr(Memory) memory = memory_from_fd(fcntl(job->fds[FD_MEMORY], F_DUPFD_CLOEXEC, 0));
    Jvm jvm = job->jvm;
    jvm.memory = memory;
    g_autoptr(PerfMap) lines = code_cache_list(&jvm);
    return perf_map_format_current(lines);
}

int map_file_add_listing(const Job *job, const GString *listing)
{
    int fd = job->fds[FD_MAP];
    if (lseek(fd, 0, SEEK_END) != MAP_MARKER_LENGTH || !map_file_has_marker(fd))
        return EBUSY;
    return write_all(fd, listing->str, listing->len) ? 0 : errno;
}

/* How much of a map has been read. */
typedef struct {
    uint64_t bytes;
    size_t lines;
} MapCursor;

/* Adds the whole lines after `cursor`. False if the file is not one that the helper writes. */
static bool read_more(int fd, MapCursor *cursor, PerfMap *lines)
{
    g_autofree char *chunk = g_malloc(CHUNK_SIZE);
    ssize_t length = CHUNK_SIZE;
    while (length == CHUNK_SIZE) {
        length = pread(fd, chunk, CHUNK_SIZE, (off_t)cursor->bytes);
        if (length < 0 || cursor->bytes + length > MAP_SIZE_LIMIT || !map_file_has_marker(fd))
            return false;
        size_t known_lines = perf_map_line_count(lines);
        size_t used = perf_map_parse(lines, chunk, length);
        cursor->lines += perf_map_line_count(lines) - known_lines;
        cursor->bytes += used;
        if ((used == 0 && length == CHUNK_SIZE) || cursor->lines > MAX_LINES)
            return false;
    }
    /* Has it been cut below what we have read? */
    return pread(fd, chunk, 1, (off_t)cursor->bytes - 1) == 1;
}

/* Whether the map's name stands for `fd`, and no other tool has rewritten that. */
static bool is_at_name(const Job *job, int fd)
{
    g_autofree char *name = map_name(job);
    struct stat held;
    struct stat named;
    return fstat(fd, &held) == 0 &&
           fstatat(job->fds[FD_TMP], name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino && map_file_has_marker(fd);
}

void map_file_remove(const Job *job)
{
    if (is_at_name(job, job->fds[FD_MAP]))
        unlink_name(job);
}

/* If there is a map to replace, `*old_fd` is set to it, and keeps others from doing the same. */
static bool claim_name(Job *job, int *old_fd, GError **error)
{
    if (job->is_owner && is_at_name(job, job->fds[FD_MAP])) {
        *old_fd = fcntl(job->fds[FD_MAP], F_DUPFD_CLOEXEC, 0);
        return true;
    }
    g_autoptr(GError) cause = NULL;
    *old_fd = open_by_name(job, O_RDONLY, &cause);
    if (*old_fd < 0 && cause->code == ENOENT)
        return true;
    if (*old_fd < 0 || !map_file_has_marker(*old_fd))
        return verdict_skip(error, FOREIGN_MAP_REASON);
    if (job->is_dry_run) {
        job->unchecked.map_lock = true;
        return true;
    }
    return (flock(*old_fd, LOCK_EX | LOCK_NB) == 0 && is_at_name(job, *old_fd)) ||
           verdict_not_yet(error, MAP_IN_USE_REASON);
}

bool map_file_may_be_replaced(Job *job, GError **error)
{
    scoped_fd int old_fd = -1;
    return claim_name(job, &old_fd, error);
}

static GString *read_current_lines(int fd, GError **error)
{
    g_autoptr(PerfMap) lines = perf_map_new();
    MapCursor cursor = {.bytes = MAP_MARKER_LENGTH};
    if (read_more(fd, &cursor, lines))
        return g_string_prepend(perf_map_format_current(lines), MAP_MARKER);
    fail(error, "another program wrote into it; profile again without that program");
    return NULL;
}

static bool has_room_for(const Job *job, const GString *text, GError **error)
{
    uint64_t size_limit = 0;
    if (!tmp_folder_has_room(job->fds[FD_TMP], &size_limit, error))
        return false;
    return text->len <= size_limit ||
           fail(error, "it would take %zu KB, over 16 MB or half of the free space in its /tmp",
                text->len >> 10);
}

bool map_file_keep(Job *job, GError **error)
{
    scoped_fd int old_fd = -1;
    if (!claim_name(job, &old_fd, error))
        return false;
    g_autoptr(GString) text = job->lists_memory
                                  ? g_string_prepend(map_file_list_memory(job), MAP_MARKER)
                                  : read_current_lines(job->fds[FD_MAP], error);
    if (!text || !has_room_for(job, text, error))
        return false;

    /* A new file, so that the helper, which knows its map by the inode, adds nothing to it. */
    if (old_fd >= 0)
        unlink_name(job);
    g_autofree char *name = map_name(job);
    int fd = folder_create_locked_file(job->fds[FD_TMP], name, 0600, text->str, text->len, error);
    if (fd < 0)
        return false;
    fd_clear(&job->fds[FD_MAP]);
    job->fds[FD_MAP] = fd;
    return true;
}

struct MapReader {
    int fd;
    const ControlPage *control;
    uint32_t generation;
    PerfMap *lines;
    MapCursor cursor;
    uint64_t from_ns;  /* `lines` has all code that ran from here... */
    uint64_t until_ns; /* ...to here */
    bool is_finished;  /* no more will be read */
};

MapReader *map_reader_new(int fd, const ControlPage *control, uint32_t generation, uint64_t from_ns)
{
    MapReader *reader = g_new(MapReader, 1);
    *reader = (MapReader){
        .fd = fd,
        .control = control,
        .generation = generation,
        .lines = perf_map_new(),
        .from_ns = from_ns,
    };
    return reader;
}

void map_reader_free(MapReader *reader)
{
    perf_map_free(reader->lines);
    g_free(reader);
}

/* The status is read before the file, so the file has every line up to the time of that status. */
static void catch_up(MapReader *reader, uint64_t alive_ns)
{
    bool has_stopped = reader->control->status != WRITER_CURRENT;
    uint64_t writing_ns =
        has_stopped ? MIN(alive_ns, control_page_stop_time_ns(reader->control)) : alive_ns;
    bool is_sound = reader->control->generation == reader->generation &&
                    read_more(reader->fd, &reader->cursor, reader->lines);
    if (is_sound)
        perf_map_forget_lines(reader->lines); /* or they would pile up as addresses are reused */
    if (is_sound && writing_ns > EVENT_LAG_NS)
        reader->until_ns = MAX(reader->until_ns, writing_ns - EVENT_LAG_NS);
    reader->is_finished = has_stopped || !is_sound;
}

const char *map_reader_name(MapReader *reader, uint64_t address, uint64_t time_ns,
                            uint64_t alive_ns)
{
    if (time_ns < reader->from_ns || time_ns + EVENT_LAG_NS > alive_ns)
        return NULL;
    if (time_ns > reader->until_ns && !reader->is_finished)
        catch_up(reader, alive_ns);
    if (time_ns > reader->until_ns)
        return NULL;
    const char *name = perf_map_find_unambiguous(reader->lines, address);
    return name && *name != MAP_NOT_A_METHOD ? name : NULL;
}
