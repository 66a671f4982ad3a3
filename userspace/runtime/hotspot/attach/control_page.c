#include "runtime/hotspot/attach/control_page.h"

#include "base/clock.h"
#include "base/fd.h"
#include "runtime/hotspot/attach/map_file.h"
#include "system/process/access.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define MAPS_LINE_END " /memfd:" CONTROL_PAGE_NAME " (deleted)\n"

bool control_page_is_in(const char *maps)
{
    return strstr(maps, MAPS_LINE_END) != NULL;
}

int control_page_open(int proc_fd, const char *maps, int access_mode, GError **error)
{
    const char *line = strstr(maps, MAPS_LINE_END);
    if (!line) {
        fail(error, "the helper has no control page in it");
        return -1;
    }
    while (line > maps && line[-1] != '\n')
        line--;
    char *dash = NULL;
    uint64_t start = g_ascii_strtoull(line, &dash, 16);
    uint64_t end = g_ascii_strtoull(dash + 1, NULL, 16);
    g_autofree char *name = g_strdup_printf("map_files/%" PRIx64 "-%" PRIx64, start, end);
    scoped_fd int path_fd = openat(proc_fd, name, O_PATH | O_CLOEXEC);
    if (path_fd < 0) {
        fail_errno(error, "cannot open the helper's control page");
        return -1;
    }
    return reopen_regular(path_fd, access_mode, error);
}

/* A page that can shrink, or is a huge page, could raise SIGBUS in the collector. */
static bool is_safe_to_map(int fd)
{
    struct stat status;
    struct statfs filesystem;
    int seals = fcntl(fd, F_GET_SEALS);
    return seals >= 0 && (seals & F_SEAL_SHRINK) && fstat(fd, &status) == 0 &&
           status.st_size == sizeof(ControlPage) && fstatfs(fd, &filesystem) == 0 &&
           filesystem.f_type == TMPFS_MAGIC;
}

ControlPage *control_page_map(int fd, GError **error)
{
    if (!is_safe_to_map(fd)) {
        fail(error, "its control page is not one that the helper made");
        return NULL;
    }
    bool is_writable = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR;
    int protection = PROT_READ | (is_writable ? PROT_WRITE : 0);
    void *page = mmap(NULL, sizeof(ControlPage), protection, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED) {
        fail_errno(error, "cannot map the helper's control page");
        return NULL;
    }
    return page;
}

void control_page_unmap(ControlPage *control)
{
    munmap(control, sizeof *control);
}

static uint64_t realtime_ns(void)
{
    return g_get_real_time() * UINT64_C(1000);
}

void control_page_renew_lease(ControlPage *control)
{
    control->lease_end_ns = realtime_ns() + LEASE_SECONDS * SECOND_NS;
}

bool control_page_has_lease(const ControlPage *control)
{
    return control->lease_end_ns > realtime_ns();
}

void control_page_end_lease(ControlPage *control)
{
    control->lease_end_ns = 0;
}

void control_page_stop(ControlPage *control, WriterStatus cause, int error_number)
{
    if (control->status != WRITER_LISTING && control->status != WRITER_CURRENT)
        return;
    control->error_number = error_number;
    control->stopped_at_ns = realtime_ns();
    control->status = cause;
}

bool control_page_is_current(const ControlPage *control, GError **error)
{
    WriterStatus status = control->status;
    switch (status) {
    case WRITER_CURRENT:
        return true;
    case WRITER_IDLE:
    case WRITER_LISTING:
    case WRITER_JVM_STARTING:
        return verdict_not_yet(error, "it was still starting");
    case WRITER_JVM_EXITING:
        return verdict_skip(error, "it was exiting");
    case WRITER_MAP_FOREIGN:
        return verdict_skip(error, FOREIGN_MAP_REASON);
    case WRITER_MAP_IN_USE:
        return verdict_not_yet(error, MAP_IN_USE_REASON);
    case WRITER_LISTING_LATE:
        return verdict_not_yet(error, "it compiled too much while its code was being listed");
    case WRITER_CODE_CACHE_FULL:
        return fail(error, "the helper stopped, as the code cache became two thirds full and the "
                           "helper makes new code larger; raise -XX:ReservedCodeCacheSize");
    case WRITER_LEASE_ENDED:
        return fail(error, "the helper stopped, as jprof-bpf did not run for %d s", LEASE_SECONDS);
    case WRITER_MAP_REMOVED:
        return fail(error, "the helper stopped, as its perf map was removed");
    case WRITER_MAP_FULL:
        return fail(error,
                    "the helper stopped, as its perf map reached its limit of %" PRIu64 " KB",
                    control->size_limit >> 10);
    case WRITER_IO_FAILED:
        return fail(error, "the helper cannot write its perf map in /tmp: %s",
                    g_strerror((int)control->error_number));
    case WRITER_JVM_REFUSED:
        return fail(error, "the JVM refused the helper with JVMTI error %d",
                    (int)control->error_number);
    default:
        return fail(error, "the helper's control page is damaged");
    }
}

uint64_t control_page_stop_time_ns(const ControlPage *control)
{
    uint64_t now_ns = clock_now_ns();
    uint64_t age_ns = realtime_ns() - control->stopped_at_ns;
    return age_ns < now_ns ? now_ns - age_ns : 0;
}
