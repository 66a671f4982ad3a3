#include "system/process/events.h"

#include "base/clock.h"
#include "base/fd.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>

#define BUFFER_BYTES (256 * 1024) /* per CPU: some 2,000 records */

#define LARGEST_RECORD_BYTES (PATH_MAX + 128)

/* What one pass has read from a CPU's buffer. */
typedef struct {
    size_t bytes;
    uint64_t last_ns;
} Reading;

struct ProcessEvents {
    int map_fd; /* libbpf's reader wants an event array, though no program writes to it */
    struct perf_buffer *buffer;
    Reading *readings; /* by CPU */
    GQueue queue;      /* of ProcessEvent, by time */
    uint64_t read_ns;  /* the queue is complete up to here */
    uint64_t lost_until_ns;
    ProcessEventHandler handler;
    void *context;
};

/* The records' layouts are in linux/perf_event.h. Each is followed by its time. */
typedef struct {
    struct perf_event_header header;
    uint32_t pid, parent, tid, parent_tid;
} TaskRecord;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, size, offset;
    uint32_t major, minor;
    uint64_t inode, inode_generation;
    uint32_t protection, flags;
    char path[];
} MmapRecord;

static bool decode(const struct perf_event_header *header, ProcessEvent *event)
{
    const TaskRecord *task = (const void *)header;
    const MmapRecord *mmap = (const void *)header;
    event->pid = (pid_t)task->pid; /* 0 outside our PID namespace */
    switch (header->type) {
    case PERF_RECORD_FORK:
        event->kind = PROCESS_FORKED;
        event->parent = (pid_t)task->parent;
        return event->pid > 0 && task->pid == task->tid;
    case PERF_RECORD_EXIT:
        event->kind = PROCESS_EXITED;
        return event->pid > 0 && task->pid == task->tid;
    case PERF_RECORD_COMM:
        event->kind = PROCESS_EXECED;
        return event->pid > 0 && (header->misc & PERF_RECORD_MISC_COMM_EXEC);
    case PERF_RECORD_MMAP2:
        if (event->pid <= 0)
            return false;
        event->kind = PROCESS_MAPPED;
        event->mapping = (Mapping){.start = mmap->start,
                                   .end = mmap->start + mmap->size,
                                   .offset = mmap->offset,
                                   .inode = mmap->inode,
                                   .seen_ns = event->time_ns,
                                   .is_writable = mmap->protection & PROT_WRITE,
                                   .path = g_strdup(mmap->path)};
        return true;
    default:
        event->kind = PROCESS_EVENTS_LOST;
        return header->type == PERF_RECORD_LOST;
    }
}

static enum bpf_perf_event_ret on_record(void *data, int cpu, struct perf_event_header *header)
{
    ProcessEvents *events = data;
    ProcessEvent event = {0};
    memcpy(&event.time_ns, (char *)header + header->size - sizeof event.time_ns,
           sizeof event.time_ns);
    events->readings[cpu] = (Reading){events->readings[cpu].bytes + header->size, event.time_ns};
    if (decode(header, &event))
        g_queue_push_tail(&events->queue, g_memdup2(&event, sizeof event));
    return LIBBPF_PERF_EVENT_CONT;
}

static void free_event(void *event)
{
    g_free(((ProcessEvent *)event)->mapping.path);
    g_free(event);
}

/* On each CPU that is online. */
static bool open_buffers(ProcessEvents *events, GError **error)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TIME,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .mmap = 1,
        .mmap2 = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .watermark = 1,
        .wakeup_watermark = BUFFER_BYTES / 4,
    };
    if (events->map_fd >= 0)
        events->buffer = perf_buffer__new_raw(events->map_fd, BUFFER_BYTES / getpagesize(),
                                              &attributes, on_record, events, NULL);
    return events->buffer || fail_errno(error, "cannot follow processes with perf events");
}

ProcessEvents *process_events_new(ProcessEventHandler handler, void *context, GError **error)
{
    ProcessEvents *events = g_new0(ProcessEvents, 1);
    events->handler = handler;
    events->context = context;
    events->readings = g_new0(Reading, libbpf_num_possible_cpus());
    events->map_fd = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "process_events", sizeof(int),
                                    sizeof(int), libbpf_num_possible_cpus(), NULL);
    if (!open_buffers(events, error))
        g_clear_pointer(&events, process_events_free);
    return events;
}

void process_events_free(ProcessEvents *events)
{
    perf_buffer__free(events->buffer);
    fd_clear(&events->map_fd);
    g_queue_clear_full(&events->queue, free_event);
    g_free(events->readings);
    g_free(events);
}

int process_events_fd(const ProcessEvents *events)
{
    return events->buffer ? perf_buffer__epoll_fd(events->buffer) : -1;
}

static int by_time(const void *a, const void *b, void *unused)
{
    uint64_t first = ((const ProcessEvent *)a)->time_ns;
    uint64_t second = ((const ProcessEvent *)b)->time_ns;
    return (first > second) - (first < second);
}

/* The kernel reports lost records too late, once there is room again. So a full buffer counts. */
static void note_full_buffers(ProcessEvents *events)
{
    for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
        ProcessEvent loss = {.kind = PROCESS_EVENTS_LOST, .time_ns = events->readings[cpu].last_ns};
        if (events->readings[cpu].bytes > BUFFER_BYTES - LARGEST_RECORD_BYTES) {
            g_queue_push_tail(&events->queue, g_memdup2(&loss, sizeof loss));
            events->lost_until_ns = clock_now_ns();
        }
        events->readings[cpu].bytes = 0;
    }
}

static void read_buffers(ProcessEvents *events)
{
    events->read_ns = clock_now_ns();
    if (!events->buffer)
        return;
    guint sorted = events->queue.length;
    perf_buffer__consume(events->buffer);
    note_full_buffers(events);
    if (events->queue.length > sorted)
        g_queue_sort(&events->queue, by_time, NULL);
}

/* The old buffers go first, as both sets together may exceed the limit on locked memory. */
bool process_events_reopen(ProcessEvents *events, GError **error)
{
    read_buffers(events);
    g_clear_pointer(&events->buffer, perf_buffer__free);
    bool is_open = open_buffers(events, error);
    ProcessEvent loss = {.kind = PROCESS_EVENTS_LOST, .time_ns = clock_now_ns()};
    g_queue_push_tail(&events->queue, g_memdup2(&loss, sizeof loss));
    events->lost_until_ns = loss.time_ns;
    return is_open;
}

bool process_events_hold_exec(ProcessEvents *events, pid_t pid, uint64_t time_ns)
{
    if (time_ns > events->read_ns)
        read_buffers(events);
    for (const GList *link = events->queue.head; link; link = link->next) {
        const ProcessEvent *event = link->data;
        if (event->time_ns > time_ns)
            break;
        if (event->kind == PROCESS_EXECED && event->pid == pid)
            return true;
    }
    return false;
}

uint64_t process_events_lost_until(const ProcessEvents *events)
{
    return events->lost_until_ns;
}

bool process_events_hold_change(ProcessEvents *events, pid_t pid, const Mapping *mapping)
{
    read_buffers(events);
    for (const GList *link = events->queue.head; link; link = link->next) {
        const ProcessEvent *event = link->data;
        bool overlaps = event->mapping.start < mapping->end && mapping->start < event->mapping.end;
        if (event->pid == pid && (overlaps || event->kind == PROCESS_EXECED))
            return true;
    }
    return false;
}

void process_events_deliver(ProcessEvents *events, uint64_t time_ns)
{
    if (time_ns > events->read_ns)
        read_buffers(events);
    const ProcessEvent *next = NULL;
    while ((next = g_queue_peek_head(&events->queue)) && next->time_ns <= time_ns) {
        events->handler(next, events->context);
        free_event(g_queue_pop_head(&events->queue));
    }
}
