#include "runtime/hotspot/attach/exit_clock.h"

#include "base/fd.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

/* PERF_RECORD_FORK and PERF_RECORD_EXIT, the only ones asked for. Its size divides a page. */
typedef struct {
    struct perf_event_header header;
    uint32_t pid, parent_pid, tid, parent_tid;
    uint64_t time_ns;
} TaskRecord;

static size_t ring_size(void)
{
    return 2 * (size_t)getpagesize();
}

ExitClock *exit_clock_new(pid_t pid)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .task = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    scoped_fd int fd =
        (int)syscall(SYS_perf_event_open, &attributes, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return NULL;
    /* The mapping keeps the event alive. Being read-only, it lets new records replace old ones. */
    void *ring = mmap(NULL, ring_size(), PROT_READ, MAP_SHARED, fd, 0);
    return ring == MAP_FAILED ? NULL : ring;
}

void exit_clock_free(ExitClock *clock)
{
    if (clock)
        munmap(clock, ring_size());
}

uint64_t exit_clock_read_ns(const ExitClock *clock)
{
    uint64_t head = clock ? __atomic_load_n(&clock->data_head, __ATOMIC_ACQUIRE) : 0;
    if (head == 0)
        return 0;
    const char *records = (const char *)clock + clock->data_offset;
    const TaskRecord *last =
        (const TaskRecord *)(records + (head - sizeof *last) % clock->data_size);
    return last->header.type == PERF_RECORD_EXIT ? last->time_ns : 0;
}
