#include "capture/sampler.h"

#include "base/clock.h"
#include "base/messages.h"
#include "capture/event_sources.h"
#include "system/host/btf.h"
#include "system/host/refusals.h"

#include <bpf/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

/* The ring holds a second of typical samples, and the copied stacks of a burst of new processes. */
#define TYPICAL_SAMPLE_BYTES 2048
#define BURST_SAMPLE_BYTES 8192
#define MIN_RING_BYTES (2 << 20)
#define MAX_BURST_BYTES (4 << 20)
#define MAX_RING_BYTES (64 << 20)

/* For each event but the CPU's, a container may have as many samples as this many busy CPUs. */
#define EVENT_RATE_IN_CPUS 2

/* More CPUs run more code. But a cache larger than needed costs TLB misses. */
#define CACHED_RULES_PER_CPU 8192
#define MAX_CACHED_RULES (1 << 18)

#define MAX_VERDICTS 16384
#define MAX_DESCENDANTS 32768

struct Sampler {
    SamplerConfig config;
    struct sampler_bpf *bpf;
    struct ring_buffer *ring;
    const EventSource *sources[EVENT_COUNT]; /* NULL if not asked for, or stopped */
    EventContext contexts[EVENT_COUNT];
    UnwindTables tables;
    uint64_t drain_started_ns;
    RingBacklog backlog;
    GHashTable *verdicts;                    /* by id, on each cgroup that is known */
    Losses unannounced_samples[EVENT_COUNT]; /* taken from the BPF map of that name */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sampler, sampler_free)

/* Its warnings include the verifier's log. */
static int log_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
    if (level != LIBBPF_WARN || !is_verbose)
        return 0;
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    for (char *rest = g_strchomp(text); rest;)
        print_verbose("%s", strsep(&rest, "\n"));
    return 0;
}

/* Not the possible CPUs, of which a virtual machine may have a hundred times more. */
static unsigned online_cpus(void)
{
    return sysconf(_SC_NPROCESSORS_ONLN);
}

static bool has_other_events(const SamplerConfig *config)
{
    return config->events & ~EVENT_BIT(EVENT_CPU);
}

static void configure_ring(struct sampler_bpf *bpf, const SamplerConfig *config)
{
    uint64_t per_second = (uint64_t)online_cpus() * config->frequency_hz;
    uint64_t burst = MIN(per_second * BURST_SAMPLE_BYTES, MAX_BURST_BYTES);
    uint64_t wanted = MAX(per_second * TYPICAL_SAMPLE_BYTES, burst);
    uint64_t least = has_other_events(config) ? MAX_BURST_BYTES : MIN_RING_BYTES;
    bpf->rodata->ring_room = 1U << g_bit_storage(CLAMP(wanted, least, MAX_RING_BYTES) - 1);
    bpf_map__set_max_entries(bpf->maps.samples, bpf->rodata->ring_room << has_other_events(config));
}

/* Whether a program or map belongs to an event that is not asked for. */
static bool is_unwanted(const char *name, EventSet events)
{
    g_autofree char *prefix = g_strndup(name, strcspn(name, "_"));
    return EVENT_BIT(event_named(prefix)) & ALL_EVENTS & ~events;
}

static void configure_events(struct sampler_bpf *bpf, const SamplerConfig *config)
{
    struct bpf_program *program = NULL;
    bpf_object__for_each_program(program, bpf->obj) bpf_program__set_autoload(
        program, !is_unwanted(bpf_program__name(program), config->events));
    struct bpf_map *map = NULL;
    bpf_object__for_each_map(map, bpf->obj)
        bpf_map__set_autocreate(map, !is_unwanted(bpf_map__name(map), config->events));
    bpf_map__set_autocreate(bpf->maps.budgets, has_other_events(config));
    bpf_map__set_autocreate(bpf->maps.containers, has_other_events(config));
    bpf->rodata->sample_interval_ns = SECOND_NS / config->frequency_hz / EVENT_RATE_IN_CPUS;

    _Static_assert(EVENT_CPU == 0, "its workspaces are numbered as the CPUs are");
    uint32_t workspaces = 0;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        bpf->rodata->first_workspace[event] = workspaces;
        if (!(config->events & EVENT_BIT(event)))
            continue;
        workspaces += libbpf_num_possible_cpus() * (event == EVENT_CPU ? 1 : WORKSPACES_PER_CPU);
        if (event_source(event)->configure)
            event_source(event)->configure(bpf);
    }
    bpf_map__set_max_entries(bpf->maps.workspaces, workspaces);
}

static void list_what_is_loaded(const struct bpf_object *object)
{
    struct bpf_program *program = NULL;
    bpf_object__for_each_program(program, object)
    {
        if (bpf_program__autoload(program))
            print_verbose("loaded BPF program %s: %zu instructions", bpf_program__name(program),
                          bpf_program__insn_cnt(program));
    }
    struct bpf_map *map = NULL;
    bpf_object__for_each_map(map, object)
    {
        if (bpf_map__autocreate(map))
            print_verbose("created BPF map %s: %u entries of %u bytes", bpf_map__name(map),
                          bpf_map__max_entries(map), bpf_map__value_size(map) ?: 1);
    }
}

static guint length_of(const GArray *keys)
{
    return keys ? keys->len : 0;
}

static void configure_selection(struct sampler_bpf *bpf, const SamplerConfig *config)
{
    bpf->rodata->has_cpuacct = config->cgroup_layout.has_cpuacct;
    bpf->rodata->manager_hierarchy_id = config->cgroup_layout.manager_hierarchy_id;
    bpf->rodata->select_by_pid = length_of(config->pids) > 0;
    bpf->rodata->select_by_cgroup = length_of(config->cgroup_ids) > 0;
    bpf->rodata->select_by_name = config->selects_by_name;
    bpf->rodata->command_pid = config->command_pid;
    bpf_map__set_max_entries(bpf->maps.selected_pids, MAX(length_of(config->pids), 1));
    bpf_map__set_max_entries(bpf->maps.selected_cgroups, MAX(length_of(config->cgroup_ids), 1));
    bpf_map__set_max_entries(bpf->maps.name_verdicts, config->selects_by_name ? MAX_VERDICTS : 1);
    bpf_map__set_max_entries(bpf->maps.descendants, config->command_pid ? MAX_DESCENDANTS : 1);
    bpf_program__set_autoload(bpf->progs.note_descendant, config->command_pid);
    bpf_program__set_autoload(bpf->progs.forget_descendant, config->command_pid);
}

static bool load(Sampler *sampler, GError **error)
{
    const SamplerConfig *config = &sampler->config;
    libbpf_set_print(log_libbpf);
    LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = config->btf_path);
    struct sampler_bpf *bpf = sampler->bpf = sampler_bpf__open_opts(&options);
    if (!bpf)
        return fail_errno(error, "cannot open the BPF program");
    bpf->rodata->uses_built_in_btf = !config->btf_path && btf_is_built_in();
    configure_events(bpf, config);
    configure_selection(bpf, config);
    configure_ring(bpf, config);
    guint rules = online_cpus() * CACHED_RULES_PER_CPU;
    bpf->rodata->rule_cache_bits = g_bit_storage(MIN(rules, MAX_CACHED_RULES) - 1);
    bpf_map__set_max_entries(bpf->maps.rule_cache, 1U << bpf->rodata->rule_cache_bits);

    if (sampler_bpf__load(bpf) == 0) {
        list_what_is_loaded(bpf->obj);
        return true;
    }
    if (errno == EPERM)
        return finding_passes(refusal_of_bpf(), error);
    if (errno == EINVAL && config->btf_path) /* it lacks a member that the sampler reads */
        return finding_passes(btf_refuse_foreign(config->btf_path), error);
    return fail_errno(error, "the kernel refused the BPF program (--verbose shows why)");
}

static bool describes_this_thread(const struct calibration *calibration)
{
    return calibration->btf_fits && calibration->user_registers_offset &&
           calibration->visible_pid == (uint32_t)getpid() &&
           calibration->thread_pointer == (uintptr_t)__builtin_thread_pointer();
}

/* Another kernel's BTF would load too, and give wrong pids and names. */
static bool calibrate(Sampler *sampler, GError **error)
{
    const struct sampler_bpf *bpf = sampler->bpf;
    if (!bpf->rodata->uses_built_in_btf)
        g_usleep(1000); /* arm64 saves the thread pointer only when a task leaves its CPU */
    LIBBPF_OPTS(bpf_test_run_opts, options);
    if (bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.calibrate), &options) < 0)
        return fail_errno(error, "cannot run the BPF program");
    if (!bpf->rodata->uses_built_in_btf && !describes_this_thread(&bpf->bss->calibration))
        return finding_passes(btf_refuse_foreign(sampler->config.btf_path), error);
    return bpf->bss->calibration.user_registers_offset ||
           fail(error, "cannot find where this kernel saves user registers");
}

static bool fill_selection(const struct bpf_map *map, const GArray *keys, GError **error)
{
    const uint8_t selected = 1;
    size_t key_size = bpf_map__key_size(map);
    for (guint i = 0; i < length_of(keys); i++) {
        if (bpf_map_update_elem(bpf_map__fd(map), keys->data + i * key_size, &selected, BPF_ANY) <
            0)
            return fail_errno(error, "cannot select the targets");
    }
    return true;
}

/* The skeleton owns these links. */
static bool follow_descendants(struct sampler_bpf *bpf, GError **error)
{
    bpf->links.forget_descendant = bpf_program__attach(bpf->progs.forget_descendant);
    if (bpf->links.forget_descendant)
        bpf->links.note_descendant = bpf_program__attach(bpf->progs.note_descendant);
    return bpf->links.note_descendant || fail_errno(error, "cannot select the targets");
}

/* A kernel for a single CPU has no such tracepoint. */
static bool watch_hotplug(struct sampler_bpf *bpf, GError **error)
{
    bpf->links.count_hotplug_step = bpf_program__attach(bpf->progs.count_hotplug_step);
    return bpf->links.count_hotplug_step || errno == ENOENT ||
           fail_errno(error, "cannot watch for new CPUs");
}

static void hand_over_cgroup(const Sampler *sampler, const struct cgroup_record *record)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *name = record->names; name < record->names + record->size;
         name += strlen(name) + 1) {
        if (*name) /* the host's root has no name */
            g_string_prepend_c(g_string_prepend(path, name), '/');
    }
    sampler->config.on_cgroup(record->id, path->len ? path->str : "/", sampler->config.context);
}

/* Stops at a sample taken during the drain, so that a flood cannot keep the collector in it. */
static int on_record(void *data, void *bytes, size_t size)
{
    Sampler *sampler = data;
    const struct sample_record *record = bytes;
    if (record->event != EVENT_CPU) /* both types of record begin alike */
        sampler->bpf->bss->others_taken_bytes += BPF_RINGBUF_HDR_SZ + size;
    if (record->type == RECORD_CGROUP) {
        hand_over_cgroup(sampler, bytes);
        return 0;
    }
    sampler->backlog.taken_until_ns = record->time_ns;
    sampler->config.on_sample(record, sampler->config.context);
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

static bool open_events(Sampler *sampler, GError **error)
{
    for (Event event = 0; event < EVENT_COUNT; event++) {
        const EventSource *source = event_source(event);
        if (!(sampler->config.events & EVENT_BIT(event)))
            continue;
        sampler->contexts[event] = (EventContext){sampler->bpf, sampler->config.frequency_hz, NULL};
        sampler->sources[event] = source;
        if (source->open && !source->open(&sampler->contexts[event], error))
            return false;
    }
    return true;
}

EventSet sampler_available_events(void)
{
    EventSet events = 0;
    for (Event event = 0; event < EVENT_COUNT; event++)
        events |= event_source(event) ? EVENT_BIT(event) : 0;
    return events;
}

Sampler *sampler_new(const SamplerConfig *config, GError **error)
{
    g_autoptr(Sampler) sampler = g_new0(Sampler, 1);
    sampler->config = *config;
    sampler->verdicts = g_hash_table_new(NULL, NULL);
    if (!load(sampler, error) || !calibrate(sampler, error) ||
        !watch_hotplug(sampler->bpf, error) || !open_events(sampler, error))
        return NULL;

    struct sampler_bpf *bpf = sampler->bpf;
    if (!fill_selection(bpf->maps.selected_pids, config->pids, error) ||
        !fill_selection(bpf->maps.selected_cgroups, config->cgroup_ids, error) ||
        (config->command_pid && !follow_descendants(bpf, error)))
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
        .round = &bpf->bss->processes_round,
    };
    return g_steal_pointer(&sampler);
}

void sampler_free(Sampler *sampler)
{
    sampler_stop(sampler);
    g_clear_pointer(&sampler->tables.arena, arena_free);
    if (sampler->backlog.taken_bytes)
        munmap((void *)sampler->backlog.taken_bytes, 2 * getpagesize());
    ring_buffer__free(sampler->ring);
    sampler_bpf__destroy(sampler->bpf);
    g_hash_table_unref(sampler->verdicts);
    g_free(sampler);
}

const UnwindTables *sampler_tables(const Sampler *sampler)
{
    return &sampler->tables;
}

const RingBacklog *sampler_backlog(const Sampler *sampler)
{
    return &sampler->backlog;
}

bool sampler_start(Sampler *sampler, GError **error)
{
    sampler->bpf->bss->drained_ns = clock_now_ns();
    for (Event event = 0; event < EVENT_COUNT; event++) {
        const EventSource *source = sampler->sources[event];
        if (source && !source->attach(&sampler->contexts[event], error))
            return false;
    }
    return true;
}

void sampler_stop(Sampler *sampler)
{
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (sampler->sources[event])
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

/* BPF caches its verdicts on cgroups until this number changes. */
static void void_verdicts(Sampler *sampler)
{
    __atomic_add_fetch(&sampler->bpf->bss->selection_round, 1, __ATOMIC_RELEASE);
}

void sampler_unselect_pid(Sampler *sampler, pid_t pid)
{
    bpf_map_delete_elem(bpf_map__fd(sampler->bpf->maps.selected_pids), &pid);
}

void sampler_reselect_cgroup(Sampler *sampler, uint64_t old_id, uint64_t new_id)
{
    int map_fd = bpf_map__fd(sampler->bpf->maps.selected_cgroups);
    bpf_map_delete_elem(map_fd, &old_id);
    bpf_map_update_elem(map_fd, &new_id, &(uint8_t){1}, BPF_ANY);
    void_verdicts(sampler);
}

void sampler_set_verdict(Sampler *sampler, uint64_t cgroup_id, bool is_selected)
{
    g_hash_table_insert(sampler->verdicts, GSIZE_TO_POINTER(cgroup_id),
                        GINT_TO_POINTER(is_selected));
    if (!sampler->config.selects_by_name)
        return;
    bpf_map_update_elem(bpf_map__fd(sampler->bpf->maps.name_verdicts), &cgroup_id, &is_selected,
                        BPF_ANY);
    void_verdicts(sampler);
}

void sampler_set_container(Sampler *sampler, uint64_t cgroup_id, uint64_t container_cgroup_id)
{
    int map_fd = bpf_map__fd(sampler->bpf->maps.containers);
    bpf_map_update_elem(map_fd, &cgroup_id, &container_cgroup_id, BPF_ANY);
    if (container_cgroup_id)
        bpf_map_update_elem(map_fd, &container_cgroup_id, &container_cgroup_id, BPF_ANY);
}

void sampler_forget_verdict(Sampler *sampler, uint64_t cgroup_id)
{
    g_hash_table_remove(sampler->verdicts, GSIZE_TO_POINTER(cgroup_id));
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
    void *is_selected = NULL;
    if (!g_hash_table_lookup_extended(sampler->verdicts, GSIZE_TO_POINTER(cgroup_id), NULL,
                                      &is_selected))
        lost[LOSS_CGROUP_UNKNOWN] += samples;
    else if (is_selected)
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
