#include "system/process/mapped_file.h"

#include "base/clock.h"
#include "base/fd.h"
#include "system/process/access.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

/* Inode numbers are used again, so a file that changed after it was mapped may be another. */
static bool changed_since(const struct statx *status, uint64_t time_ns)
{
    int64_t age_ns = g_get_real_time() * 1000 - status->stx_ctime.tv_sec * (int64_t)SECOND_NS -
                     status->stx_ctime.tv_nsec;
    return age_ns < (int64_t)(clock_now_ns() - time_ns);
}

/* The area as it is now, which may have been split or merged. NULL if it is no longer mapped. */
static const Mapping *current_area(const FileSource *source, const Mapping *mapping)
{
    const Mapping *area = source->current ? mappings_find(source->current, mapping->start) : NULL;
    if (area && mapping->move != MOVE_NONE)
        return mapping_awaits_comparison(area) ? area : NULL;
    return area && mapping_same_placement(area, mapping) ? area : NULL;
}

int file_source_open_area(const FileSource *source, const Mapping *area)
{
    g_autofree char *link =
        g_strdup_printf("map_files/%" PRIx64 "-%" PRIx64, area->start, area->end);
    return guard_open_proc(source->guard, source->proc_fd, link, O_PATH);
}

Mappings *file_source_area_above(const FileSource *source, const Mapping *mapping)
{
    return source->memory && current_area(source, mapping)
               ? mappings_read_file_above(source->guard, source->proc_fd, mapping->start)
               : mappings_new();
}

static int open_by_link(const FileSource *source, const Mapping *mapping)
{
    if (mapping->move == MOVE_NONE) {
        const Mapping *area = current_area(source, mapping);
        return area ? file_source_open_area(source, area) : -1;
    }
    g_autoptr(Mappings) above = file_source_area_above(source, mapping);
    bool is_its_file = above->len && mappings_at(above, 0)->inode == mapping->inode;
    return is_its_file ? file_source_open_area(source, mappings_at(above, 0)) : -1;
}

static int open_by_path(const FileSource *source, const Mapping *mapping)
{
    scoped_fd int fd = guard_open_path(source->guard, source->root_fd, mapping->path);
    struct statx status;
    if (fd < 0 || statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &status) < 0)
        return -1;
    if (status.stx_ino != mapping->inode || changed_since(&status, mapping->seen_ns))
        return -1;
    return g_steal_fd(&fd);
}

static int open_root_of(Guard *guard, pid_t pid)
{
    scoped_fd int proc_fd = pid ? proc_open(pid, NULL) : -1;
    if (proc_fd < 0)
        return -1;
    guard_review(guard, proc_fd);
    return proc_open_root(proc_fd, NULL);
}

FileSource file_source_new(Guard *guard, pid_t pid, bool is_replaced,
                           const pid_t ancestors[KNOWN_ANCESTORS])
{
    FileSource source = {.guard = guard, .proc_fd = is_replaced ? -1 : proc_open(pid, NULL)};
    /* Opened before the mappings are read, so that an exec between the two makes reads fail. */
    source.memory = source.proc_fd < 0 ? NULL : memory_open(guard, source.proc_fd);
    source.current = mappings_read(guard, source.proc_fd);
    source.root_fd = open_root_of(guard, pid);
    for (int i = 0; i < KNOWN_ANCESTORS && source.root_fd < 0; i++)
        source.root_fd = open_root_of(guard, ancestors[i]);
    return source;
}

void file_source_clear(FileSource *source)
{
    fd_clear(&source->proc_fd);
    fd_clear(&source->root_fd);
    g_clear_pointer(&source->memory, memory_free);
    g_clear_pointer(&source->current, g_array_unref);
}

int file_source_open_file(const FileSource *source, const Mapping *mapping)
{
    int fd = open_by_link(source, mapping);
    return fd < 0 && source->root_fd >= 0 ? open_by_path(source, mapping) : fd;
}

bool file_source_contradicts(const FileSource *source, const Mapping *mapping, FileHead head,
                             uint64_t bias)
{
    uint8_t bytes[MAX_HEAD_BYTES];
    if (!head.size || !source->memory || !current_area(source, mapping))
        return false;
    if (!memory_read(source->memory, bias + head.address, bytes, head.size))
        return !memory_is_gone(source->memory);
    return crc32(0, bytes, head.size) != head.crc;
}

bool file_source_shows_copy(const FileSource *source, const Mapping *part, const Mapping *whole)
{
    uint8_t bytes[2][MAX_HEAD_BYTES];
    uint64_t original = whole->start + (part->offset - whole->offset);
    return source->memory && part->inode == whole->inode && part->offset > whole->offset &&
           original < whole->end && part->end - part->start <= whole->end - original &&
           memory_read(source->memory, part->start, bytes[0], MAX_HEAD_BYTES) &&
           memory_read(source->memory, original, bytes[1], MAX_HEAD_BYTES) &&
           memcmp(bytes[0], bytes[1], MAX_HEAD_BYTES) == 0;
}
