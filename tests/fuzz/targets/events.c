/* perf's records of processes. The kernel frames them, and a process chooses much of the rest. */

#include "system/process/events.h"
#include "base/clock.h"
#include "tests/fuzz/fuzz.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>

/* The input is an array of these. */
typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, size, offset; /* of a mapping; a task's record has its tid in the first */
    uint8_t identity[32];
    char path[16];
    uint64_t time_ns;
} Record;

/* The next four functions stand in for libbpf's reader. */
struct perf_buffer {
    perf_buffer_event_fn on_record;
    void *context;
    const uint8_t *data;
    size_t size;
};

static struct perf_buffer buffer;

int bpf_map_create(enum bpf_map_type map_type, const char *map_name, __u32 key_size,
                   __u32 value_size, __u32 max_entries, const struct bpf_map_create_opts *opts)
{
    return fuzz_file("", 0);
}

struct perf_buffer *perf_buffer__new_raw(int map_fd, size_t page_cnt, struct perf_event_attr *attr,
                                         perf_buffer_event_fn event_cb, void *ctx,
                                         const struct perf_buffer_raw_opts *opts)
{
    buffer.on_record = event_cb;
    buffer.context = ctx;
    return &buffer;
}

int perf_buffer__consume(struct perf_buffer *pb)
{
    for (size_t at = 0; at + sizeof(Record) <= pb->size; at += sizeof(Record)) {
        Record record;
        memcpy(&record, pb->data + at, sizeof record);
        record.header.size = sizeof record;
        record.path[sizeof record.path - 1] = '\0';
        pb->on_record(pb->context, 0, &record.header);
    }
    return 0;
}

void perf_buffer__free(struct perf_buffer *pb)
{
}

typedef struct {
    uint64_t last_ns;
    Mappings *mappings;
} Seen;

static void on_event(const ProcessEvent *event, void *context)
{
    Seen *seen = context;
    g_assert(event->time_ns >= seen->last_ns && event->time_ns <= clock_now_ns());
    g_assert(event->pid > 0 || event->kind == PROCESS_EVENTS_LOST);
    seen->last_ns = event->time_ns;
    if (event->kind != PROCESS_MAPPED)
        return;
    if (mappings_next_replaced(seen->mappings, &event->mapping, NULL))
        fuzz_reached_depth();
    mappings_insert(seen->mappings, &event->mapping);
}

static void run(const uint8_t *data, size_t size)
{
    buffer = (struct perf_buffer){.data = data, .size = size};
    g_autoptr(Mappings) mappings = mappings_new();
    Seen seen = {.mappings = mappings};
    ProcessEvents *events = process_events_new(on_event, &seen, NULL);
    process_events_deliver(events, clock_now_ns());
    process_events_free(events);
    for (guint i = 1; i < mappings->len; i++)
        g_assert(mappings_at(mappings, i - 1)->end <= mappings_at(mappings, i)->start);
}

static void write_seeds(void)
{
    const Record records[] = {
        {{.type = PERF_RECORD_FORK}, 7, 1, .start = 7, .time_ns = 1},
        {{.type = PERF_RECORD_COMM, .misc = PERF_RECORD_MISC_COMM_EXEC}, 7, 7, .time_ns = 2},
        {{.type = PERF_RECORD_MMAP2}, 7, 7, 0x2000, 0x1000, .path = "//anon", .time_ns = 4},
        {{.type = PERF_RECORD_MMAP2}, 7, 7, 0x1000, 0x3000, .path = "/a (deleted)", .time_ns = 3},
        {{.type = PERF_RECORD_LOST}, .time_ns = 5},
        {{.type = PERF_RECORD_EXIT}, 7, 1, .start = 7, .time_ns = 6},
    };
    fuzz_seed(records, sizeof records);
}

FUZZ_TARGET(events, .ci_runs = 15000, .is_image = true)
