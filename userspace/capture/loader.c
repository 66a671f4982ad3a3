/* Fits the BPF object to the host, the targets and the events, and loads it into the kernel. */
#include "capture/event_sources.h"

#include "base/clock.h"
#include "base/messages.h"
#include "system/host/checks.h"

#include <bpf/bpf.h>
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

static bool has_other_events(const CollectorOptions *options)
{
    return options->events & ~EVENT_BIT(EVENT_CPU);
}

static void configure_ring(struct sampler_bpf *bpf, const CollectorOptions *options)
{
    uint64_t per_second = (uint64_t)online_cpus() * options->frequency_hz;
    uint64_t burst = MIN(per_second * BURST_SAMPLE_BYTES, MAX_BURST_BYTES);
    uint64_t wanted = MAX(per_second * TYPICAL_SAMPLE_BYTES, burst);
    uint64_t least = has_other_events(options) ? MAX_BURST_BYTES : MIN_RING_BYTES;
    bpf->rodata->ring_room = 1U << g_bit_storage(CLAMP(wanted, least, MAX_RING_BYTES) - 1);
    bpf_map__set_max_entries(bpf->maps.samples,
                             bpf->rodata->ring_room << has_other_events(options));
}

/* Whether a program or map belongs to an event that is not asked for. */
static bool is_unwanted(const char *name, EventSet events)
{
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (g_str_has_prefix(name, EVENTS[event].name) && name[strlen(EVENTS[event].name)] == '_')
            return !(events & EVENT_BIT(event));
    }
    return false;
}

static void configure_events(struct sampler_bpf *bpf, const CollectorOptions *options)
{
    EventSet sources = sampler_sources_of(options->events);
    for (struct bpf_program *program = NULL;
         (program = bpf_object__next_program(bpf->obj, program));)
        bpf_program__set_autoload(program, !is_unwanted(bpf_program__name(program), sources));
    bool lists_threads = options->lists_threads || sources & EVENT_BIT(EVENT_WALL);
    bpf_program__set_autoload(bpf->progs.list_threads, lists_threads);
    bpf_program__set_autoload(bpf->progs.look_at_thread, lists_threads);
    if (options->lists_threads)
        bpf_program__set_autoload(bpf->progs.cpu_tick, false); /* see loader_load_tick() */
    for (struct bpf_map *map = NULL; (map = bpf_object__next_map(bpf->obj, map));)
        bpf_map__set_autocreate(map, !is_unwanted(bpf_map__name(map), sources));
    bpf_map__set_autocreate(bpf->maps.budgets, has_other_events(options));
    bpf_map__set_autocreate(bpf->maps.containers, has_other_events(options));
    bpf->rodata->sample_interval_ns = SECOND_NS / options->frequency_hz / EVENT_RATE_IN_CPUS;

    _Static_assert(EVENT_CPU == 0, "its workspaces are numbered as the CPUs are");
    uint32_t workspaces = 0;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        bpf->rodata->first_workspace[event] = workspaces;
        if (!(sources & EVENT_BIT(event)))
            continue;
        workspaces += libbpf_num_possible_cpus() * (event == EVENT_CPU ? 1 : WORKSPACES_PER_CPU);
        if (event_source(event)->configure)
            event_source(event)->configure(bpf, options->frequency_hz);
    }
    bpf_map__set_max_entries(bpf->maps.workspaces, MAX(workspaces, 1));
}

static void list_what_is_loaded(const struct bpf_object *object)
{
    for (struct bpf_program *program = NULL;
         (program = bpf_object__next_program(object, program));) {
        if (bpf_program__autoload(program))
            print_verbose("loaded BPF program %s: %zu instructions", bpf_program__name(program),
                          bpf_program__insn_cnt(program));
    }
    for (struct bpf_map *map = NULL; (map = bpf_object__next_map(object, map));) {
        if (bpf_map__autocreate(map))
            print_verbose("created BPF map %s: %u entries of %u bytes", bpf_map__name(map),
                          bpf_map__max_entries(map), bpf_map__value_size(map) ?: 1);
    }
}

static void configure_selection(struct sampler_bpf *bpf, const Targets *targets,
                                const CgroupTree *cgroups)
{
    bpf->rodata->has_cpuacct = cgroups->has_cpuacct;
    bpf->rodata->manager_hierarchy_id = cgroups->manager_hierarchy_id;
    bpf->rodata->select_by_pid = targets->pids->len > 0;
    bpf->rodata->select_by_cgroup = cgroups->selected_ids->len > 0;
    bpf->rodata->select_by_name = targets_go_by_name(targets);
    bpf->rodata->command_pid = targets->command_pid;
    bpf_map__set_max_entries(bpf->maps.selected_pids, MAX(targets->pids->len, 1));
    bpf_map__set_max_entries(bpf->maps.selected_cgroups, MAX(cgroups->selected_ids->len, 1));
    bpf_map__set_max_entries(bpf->maps.name_verdicts,
                             bpf->rodata->select_by_name ? MAX_VERDICTS : 1);
    bpf_map__set_max_entries(bpf->maps.descendants, targets->command_pid ? MAX_DESCENDANTS : 1);
    bpf_program__set_autoload(bpf->progs.note_descendant, targets->command_pid);
    bpf_program__set_autoload(bpf->progs.forget_descendant, targets->command_pid);
}

static bool load(struct sampler_bpf *bpf, const CollectorOptions *options, GError **error)
{
    bpf->rodata->uses_built_in_btf = !options->btf_path && btf_is_built_in();
    configure_events(bpf, options);

    configure_ring(bpf, options);
    guint rules = online_cpus() * CACHED_RULES_PER_CPU;
    bpf->rodata->rule_cache_bits = g_bit_storage(MIN(rules, MAX_CACHED_RULES) - 1);
    bpf_map__set_max_entries(bpf->maps.rule_cache, 1U << bpf->rodata->rule_cache_bits);

    if (sampler_bpf__load(bpf) == 0) {
        list_what_is_loaded(bpf->obj);
        return true;
    }
    if (errno == EPERM)
        return finding_passes(refusal_of_bpf(), error);
    if (errno == EINVAL && options->btf_path) /* it lacks a member that the sampler reads */
        return finding_passes(btf_refuse_foreign(options->btf_path), error);
    return fail_errno(error, "the kernel refused the BPF program (--verbose shows why)");
}

static bool describes_this_thread(const struct calibration *calibration)
{
    return calibration->btf_fits && calibration->user_registers_offset &&
           calibration->visible_pid == (uint32_t)getpid() &&
           calibration->thread_pointer == (uintptr_t)__builtin_thread_pointer();
}

/* Another kernel's BTF would load too, and give wrong pids and names. */
static bool calibrate(const struct sampler_bpf *bpf, const char *btf_path, GError **error)
{
    if (!bpf->rodata->uses_built_in_btf)
        g_usleep(1000); /* arm64 saves the thread pointer only when a task leaves its CPU */
    LIBBPF_OPTS(bpf_test_run_opts, options);
    if (bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.calibrate), &options) < 0)
        return fail_errno(error, "cannot run the BPF program");
    if (!bpf->rodata->uses_built_in_btf && !describes_this_thread(&bpf->bss->calibration))
        return finding_passes(btf_refuse_foreign(btf_path), error);
    return bpf->bss->calibration.user_registers_offset ||
           fail(error, "cannot find where this kernel saves user registers");
}

static bool fill_selection(const struct bpf_map *map, const GArray *keys)
{
    for (size_t i = 0; i < keys->len; i++) {
        const char *key = keys->data + i * bpf_map__key_size(map);
        if (bpf_map_update_elem(bpf_map__fd(map), key, &(uint8_t){1}, BPF_ANY) < 0)
            return false;
    }
    return true;
}

static bool follow_descendants(struct sampler_bpf *bpf)
{
    return (bpf->links.forget_descendant = bpf_program__attach(bpf->progs.forget_descendant)) &&
           (bpf->links.note_descendant = bpf_program__attach(bpf->progs.note_descendant));
}

/* The skeleton owns the links. A kernel for a single CPU has no tracepoint for hotplug. */
static bool follow_cpus_and_targets(struct sampler_bpf *bpf, const Selection *selection,
                                    GError **error)
{
    bpf->links.count_hotplug_step = bpf_program__attach(bpf->progs.count_hotplug_step);
    if (!bpf->links.count_hotplug_step && errno != ENOENT)
        return fail_errno(error, "cannot watch for new CPUs");
    return (fill_selection(bpf->maps.selected_pids, selection->targets->pids) &&
            fill_selection(bpf->maps.selected_cgroups, selection->cgroups->selected_ids) &&
            (!bpf->rodata->command_pid || follow_descendants(bpf))) ||
           fail_errno(error, "cannot select the targets");
}

struct sampler_bpf *loader_load(const CollectorOptions *options, const Selection *selection,
                                GError **error)
{
    libbpf_set_print(log_libbpf);
    LIBBPF_OPTS(bpf_object_open_opts, how, .btf_custom_path = options->btf_path);
    struct sampler_bpf *bpf = sampler_bpf__open_opts(&how);
    if (!bpf) {
        fail_errno(error, "cannot open the BPF program");
        return NULL;
    }
    configure_selection(bpf, selection->targets, selection->cgroups);
    if (load(bpf, options, error) && calibrate(bpf, options->btf_path, error) &&
        follow_cpus_and_targets(bpf, selection, error))
        return bpf;
    sampler_bpf__destroy(bpf);
    return NULL;
}

static bool share_maps(const struct bpf_object *from, struct bpf_object *to)
{
    const struct bpf_map *given = NULL;
    for (struct bpf_map *map = NULL; (map = bpf_object__next_map(to, map));) {
        given = bpf_object__next_map(from, given);
        if (!bpf_map__autocreate(given))
            bpf_map__set_autocreate(map, false);
        else if (bpf_map__reuse_fd(map, bpf_map__fd(given)) < 0)
            return false;
    }
    return true;
}

/* libbpf loads an object only once, so this is a second. Its constants are among the maps. */
struct sampler_bpf *loader_load_tick(struct sampler_bpf *bpf, GError **error)
{
    struct sampler_bpf *late = sampler_bpf__open();
    for (struct bpf_program *program = NULL;
         late && (program = bpf_object__next_program(late->obj, program));)
        bpf_program__set_autoload(program, program == late->progs.cpu_tick);
    if (late && share_maps(bpf->obj, late->obj) && bpf_object__load(late->obj) == 0) {
        bpf->progs.cpu_tick = late->progs.cpu_tick;
        return late;
    }
    fail_errno(error, "the kernel refused the BPF program (--verbose shows why)");
    sampler_bpf__destroy(late);
    return NULL;
}
