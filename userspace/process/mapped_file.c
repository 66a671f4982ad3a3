#include "process/mapped_file.h"

#include "base/clock.h"
#include "base/fd.h"
#include "process/access.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

/* Inode numbers are used again, so a file that changed after it was mapped may be another. */
static bool changed_since(const struct statx *status, uint64_t time_ns)
{
    int64_t age_ns = g_get_real_time() * 1000 - status->stx_ctime.tv_sec * (int64_t)SECOND_NS -
                     status->stx_ctime.tv_nsec;
    return age_ns < (int64_t)(clock_now_ns() - time_ns);
}

int mapped_file_open(int proc_fd, const Mappings *current, const Mapping *mapping)
{
    /* The link is named after the area as it is now, which may have been split or merged. */
    const Mapping *area = mappings_find(current, mapping->start);
    if (!area || !mapping_same_placement(area, mapping))
        return -1;
    g_autofree char *link =
        g_strdup_printf("map_files/%" PRIx64 "-%" PRIx64, area->start, area->end);
    return openat(proc_fd, link, O_PATH | O_CLOEXEC);
}

int mapped_file_open_by_path(int root_fd, const Mapping *mapping)
{
    scoped_fd int fd = root_open(root_fd, mapping->path, O_PATH, NULL);
    struct statx status;
    if (fd < 0 || statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &status) < 0)
        return -1;
    if (status.stx_ino != mapping->inode || changed_since(&status, mapping->seen_ns))
        return -1;
    return g_steal_fd(&fd);
}
