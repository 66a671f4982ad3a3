#include "capture/sampler.h"

#include "base/clock.h"
#include "capture/event_sources.h"

#include <bpf/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

#define PARTS_OF_WALL (EVENT_BIT(EVENT_LOCK) | EVENT_BIT(EVENT_HOLDER))

struct Sampler {
    SampleHandler on_sample;
    void *context;
    struct sampler_bpf *bpf;
    struct sampler_bpf *late_tick; /* or NULL */
    struct ring_buffer *ring;
    const EventSource *sources[EVENT_COUNT]; /* NULL if not asked for, or stopped */
    EventContext contexts[EVENT_COUNT];
    UnwindTables tables;
    uint64_t drain_started_ns;
    RingBacklog backlog;
    Containers *containers;
    Losses unannounced_samples[EVENT_COUNT]; /* taken from the BPF map of that name */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sampler, sampler_free)

/* BPF caches its verdicts on cgroups until this number changes. */
static void void_verdicts(Sampler *sampler)
{
    __atomic_add_fetch(&sampler->bpf->bss->selection_round, 1, __ATOMIC_RELEASE);
}

/* For other events than the CPU's, all cgroups of a container share one budget. */
static void join_budget(const Sampler *sampler, uint64_t cgroup_id, const Container *container)
{
    uint64_t outermost = containers_outermost_cgroup(sampler->containers, container, cgroup_id);
    int map_fd = bpf_map__fd(sampler->bpf->maps.containers);
    bpf_map_update_elem(map_fd, &cgroup_id, &outermost, BPF_ANY);
    if (outermost)
        bpf_map_update_elem(map_fd, &outermost, &outermost, BPF_ANY);
}

static void on_verdict(uint64_t cgroup_id, const Container *container, void *context)
{
    Sampler *sampler = context;
    if (bpf_map__autocreate(sampler->bpf->maps.containers))
        join_budget(sampler, cgroup_id, container);
    if (!sampler->bpf->rodata->select_by_name)
        return;
    bpf_map_update_elem(bpf_map__fd(sampler->bpf->maps.name_verdicts), &cgroup_id,
                        &(bool){!container->refusal}, BPF_ANY);
    void_verdicts(sampler);
}

static void add_cgroup(Sampler *sampler, const struct cgroup_record *record)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *name = record->names; name < record->names + record->size;
         name += strlen(name) + 1) {
        if (*name) /* the host's root has no name */
            g_string_prepend_c(g_string_prepend(path, name), '/');
    }
    /* BPF may have dropped its verdict on a cgroup that is known, so it gets one in any case. */
    on_verdict(record->id,
               containers_at(sampler->containers, record->id, path->len ? path->str : "/"),
               sampler);
}

/* Stops at a sample taken during the drain, so that a flood cannot keep the collector in it. */
static int on_record(void *data, void *bytes, size_t size)
{
    Sampler *sampler = data;
    const struct sample_record *record = bytes;
    if (record->event != EVENT_CPU) /* both types of record begin alike */
        sampler->bpf->bss->others_taken_bytes += BPF_RINGBUF_HDR_SZ + size;
    if (record->type == RECORD_CGROUP) {
        add_cgroup(sampler, bytes);
        return 0;
    }
    sampler->backlog.taken_until_ns = record->time_ns;
    sampler->on_sample(record, sampler->context);
    return record->time_ns > sampler->drain_started_ns ? -EAGAIN : 0;
}

/* The ring's first two pages begin with its two positions. libbpf shows them only from 1.3 on. */
static bool watch_backlog(Sampler *sampler)
{
    const struct bpf_map *ring = sampler->bpf->maps.samples;
    const char *pages = mmap(NULL, 2 * getpagesize(), PROT_READ, MAP_SHARED, bpf_map__fd(ring), 0);
    if (pages == MAP_FAILED)
        return false;
    sampler->backlog = (RingBacklog){
        .taken_bytes = (const uint64_t *)pages,
        .sent_bytes = (const uint64_t *)(pages + getpagesize()),
        .crowded_bytes = bpf_map__max_entries(ring) - sampler->bpf->rodata->ring_room / 2,
    };
    return true;
}

static bool open_events(Sampler *sampler, const CollectorOptions *options, GError **error)
{
    for (Event event = 0; event < EVENT_COUNT; event++) {
        const EventSource *source = event_source(event);
        if (!(sampler_sources_of(options->events) & EVENT_BIT(event)))
            continue;
        sampler->contexts[event] = (EventContext){sampler->bpf, options->frequency_hz, NULL};
        sampler->sources[event] = source;
        if (source->open && !source->open(&sampler->contexts[event], error))
            return false;
    }
    return true;
}

EventSet sampler_available_events(void)
{
    EventSet events = PARTS_OF_WALL;
    for (Event event = 0; event < EVENT_COUNT; event++)
        events |= event_source(event) ? EVENT_BIT(event) : 0;
    return events;
}

EventSet sampler_sources_of(EventSet events)
{
    return (events & ~PARTS_OF_WALL) | (events & PARTS_OF_WALL ? EVENT_BIT(EVENT_WALL) : 0) |
           (events & EVENT_BIT(EVENT_WALL) ? EVENT_BIT(EVENT_CPU) : 0);
}

Sampler *sampler_new(const CollectorOptions *options, Selection *selection, SampleHandler on_sample,
                     void *context, GError **error)
{
    g_autoptr(Sampler) sampler = g_new0(Sampler, 1);
    sampler->on_sample = on_sample;
    sampler->context = context;
    Containers *containers = sampler->containers = selection->containers;
    containers->backlog = &sampler->backlog;
    containers->on_verdict = on_verdict;
    containers->context = sampler;
    struct sampler_bpf *bpf = sampler->bpf = loader_load(options, selection, error);
    if (!bpf || !open_events(sampler, options, error))
        return NULL;
    sampler->ring = ring_buffer__new(bpf_map__fd(bpf->maps.samples), on_record, sampler, NULL);
    if (!sampler->ring || !watch_backlog(sampler)) {
        fail_errno(error, "cannot map the sample buffer");
        return NULL;
    }
    sampler->tables = (UnwindTables){
        .arena = arena_new(bpf_map__fd(bpf->maps.arena)),
        .processes_fd = bpf_map__fd(bpf->maps.processes),
        .jvms_fd = bpf_map__fd(bpf->maps.jvms),
        .java_layouts_fd =
            bpf_map__autocreate(bpf->maps.wall_jvms) ? bpf_map__fd(bpf->maps.wall_jvms) : -1,
        .round = &bpf->bss->processes_round,
    };
    return g_steal_pointer(&sampler);
}

void sampler_free(Sampler *sampler)
{
    sampler_stop(sampler, ALL_EVENTS);
    g_clear_pointer(&sampler->tables.arena, arena_free);
    if (sampler->backlog.taken_bytes)
        munmap((void *)sampler->backlog.taken_bytes, 2 * getpagesize());
    ring_buffer__free(sampler->ring);
    sampler_bpf__destroy(sampler->late_tick);
    sampler_bpf__destroy(sampler->bpf);
    g_free(sampler);
}

struct sampler_bpf *sampler_programs(const Sampler *sampler)
{
    return sampler->bpf;
}

const UnwindTables *sampler_tables(const Sampler *sampler)
{
    return &sampler->tables;
}

bool sampler_start(Sampler *sampler, GError **error)
{
    if (sampler->sources[EVENT_CPU] && !bpf_program__autoload(sampler->bpf->progs.cpu_tick) &&
        !(sampler->late_tick = loader_load_tick(sampler->bpf, error)))
        return false;
    sampler->bpf->bss->drained_ns = clock_now_ns();
    for (Event event = 0; event < EVENT_COUNT; event++) {
        const EventSource *source = sampler->sources[event];
        if (source && !source->attach(&sampler->contexts[event], error))
            return false;
    }
    return true;
}

void sampler_stop(Sampler *sampler, EventSet sources)
{
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (sampler->sources[event] && sources & EVENT_BIT(event))
            g_steal_pointer(&sampler->sources[event])->detach(&sampler->contexts[event]);
    }
}

void sampler_recycle_tables(Sampler *sampler)
{
    if (__atomic_load_n(&sampler->bpf->bss->unfinished_walks, __ATOMIC_ACQUIRE) == 0)
        arena_recycle(sampler->tables.arena);
}

uint32_t sampler_hotplug_steps(const Sampler *sampler)
{
    return __atomic_load_n(&sampler->bpf->bss->hotplug_steps, __ATOMIC_ACQUIRE);
}

bool sampler_follow_cpus(Sampler *sampler, GError **error)
{
    for (Event event = 0; event < EVENT_COUNT; event++) {
        const EventSource *source = sampler->sources[event];
        if (source && source->follow_cpus && !source->follow_cpus(&sampler->contexts[event], error))
            return false;
    }
    return true;
}

void sampler_unselect_pid(Sampler *sampler, pid_t pid)
{
    bpf_map_delete_elem(bpf_map__fd(sampler->bpf->maps.selected_pids), &pid);
}

void sampler_follow_selected_cgroups(Sampler *sampler)
{
    const CgroupTree *tree = sampler->containers->cgroups;
    int map_fd = bpf_map__fd(sampler->bpf->maps.selected_cgroups);
    for (guint i = 0; i < tree->selected_ids->len; i++) {
        uint64_t *id = &g_array_index(tree->selected_ids, uint64_t, i);
        uint64_t new_id = cgroup_tree_id_at(tree, *id, tree->selected_paths->pdata[i]);
        if (!new_id || new_id == *id)
            continue;
        bpf_map_delete_elem(map_fd, id);
        *id = new_id;
        bpf_map_update_elem(map_fd, id, &(uint8_t){1}, BPF_ANY);
        void_verdicts(sampler);
    }
}

void sampler_forget_cgroup(Sampler *sampler, uint64_t cgroup_id)
{

    bpf_map_delete_elem(bpf_map__fd(sampler->bpf->maps.name_verdicts), &cgroup_id);
    void_verdicts(sampler);
}

int sampler_fd(const Sampler *sampler)
{
    return ring_buffer__epoll_fd(sampler->ring);
}

void sampler_drain(Sampler *sampler)
{
    sampler->drain_started_ns = clock_now_ns();
    sampler->bpf->bss->drained_ns = sampler->drain_started_ns;
    ring_buffer__consume(sampler->ring);
    sampler->backlog.taken_until_ns = sampler->drain_started_ns;
}

/* If the collector knows the cgroup, all that was wrong is that it fell behind. */
static void count_unannounced(Sampler *sampler, uint64_t key, uint64_t samples)
{
    uint64_t *lost = sampler->unannounced_samples[EVENT_OF_KEY(key)].by_cause;
    uint64_t cgroup_id = key ^ EVENT_KEY(0, EVENT_OF_KEY(key));
    const Container *container = containers_by_cgroup(sampler->containers, cgroup_id);
    if (!container)
        lost[LOSS_CGROUP_UNKNOWN] += samples;
    else if (!container->refusal)
        lost[LOSS_COLLECTOR_BEHIND] += samples;
}

static void take_unannounced_samples(Sampler *sampler)
{
    const struct bpf_map *map = sampler->bpf->maps.unannounced_samples;
    uint32_t entries = bpf_map__max_entries(map);
    g_autofree uint64_t *keys = g_new0(uint64_t, entries);
    g_autofree uint64_t *counts = g_new0(uint64_t, entries);
    uint64_t position = 0;
    bpf_map_lookup_and_delete_batch(bpf_map__fd(map), NULL, &position, keys, counts, &entries,
                                    NULL);
    for (uint32_t i = 0; i < entries; i++)
        count_unannounced(sampler, keys[i], counts[i]);
}

void sampler_count_losses(Sampler *sampler, Losses lost[EVENT_COUNT])
{
    take_unannounced_samples(sampler);
    memcpy(lost, sampler->unannounced_samples, sizeof sampler->unannounced_samples);
    for (Event event = 0; event < EVENT_COUNT; event++)
        lost[event].by_cause[LOSS_COLLECTOR_BEHIND] += sampler->bpf->bss->unsent_samples[event];
}

static uint64_t count_entries(const struct bpf_map *map)
{
    uint64_t count = 0;
    uint64_t key = 0; /* none is larger */
    while (count < bpf_map__max_entries(map) &&
           bpf_map_get_next_key(bpf_map__fd(map), count ? &key : NULL, &key) == 0)
        count++;
    return count;
}

MapUse sampler_map_use(const Sampler *sampler)
{
    const struct sampler_bpf *bpf = sampler->bpf;
    return (MapUse){
        .entries = count_entries(bpf->maps.processes) + count_entries(bpf->maps.jvms) +
                   count_entries(bpf->maps.name_verdicts),
        .table_bytes = arena_used_bytes(sampler->tables.arena),
    };
}
