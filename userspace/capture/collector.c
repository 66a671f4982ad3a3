#include "base/clock.h"
#include "capture/collector_state.h"
#include "runtime/hotspot/preload.h"
#include "runtime/native/kallsyms.h"

#define MAX_PREPARATION_NS (5 * SECOND_NS)
#define PREPARATION_PASSES 2 /* a file is read alone, and then with its debug files */
#define MAX_FINAL_HOLD_NS (5 * SECOND_NS)

static void on_verdict(uint64_t cgroup_id, const Container *container, void *context)
{
    const Collector *collector = context;
    sampler_set_verdict(collector->sampler, cgroup_id, !container->refusal);
    if (collector->has_other_events)
        sampler_set_container(
            collector->sampler, cgroup_id,
            containers_outermost_cgroup(collector->selection->containers, container, cgroup_id));
}

/* BPF may have dropped its verdict on a cgroup that is known, so it gets one in any case. */
static void on_cgroup(uint64_t id, const char *path, void *context)
{
    Collector *collector = context;
    on_verdict(id, containers_at(collector->selection->containers, id, path), collector);
}

static void on_process_event(const ProcessEvent *event, void *context)
{
    tracker_apply(((Collector *)context)->tracker, event);
}

static void on_pid_gone(pid_t pid, void *context)
{
    sampler_unselect_pid(((Collector *)context)->sampler, pid);
}

static bool open_kernel_side(Collector *collector, const CollectorOptions *options, GError **error)
{
    const Targets *targets = &options->targets;
    if (!(collector->selection = selection_new(targets, error)) ||
        !(collector->pid_watch = pid_watch_new(targets->pids, on_pid_gone, collector, error)))
        return false;

    const CgroupTree *cgroups = collector->selection->cgroups;
    SamplerConfig config = {
        .events = options->events,
        .frequency_hz = options->frequency_hz,
        .btf_path = options->btf_path,
        .cgroup_layout = cgroup_tree_layout(cgroups),
        .pids = targets->pids,
        .cgroup_ids = cgroup_tree_selected_ids(cgroups),
        .command_pid = targets->command_pid,
        .selects_by_name = targets_go_by_name(targets),
        .on_sample = main_loop_take_sample,
        .on_cgroup = on_cgroup,
        .context = collector,
    };
    return (collector->sampler = sampler_new(&config, error)) &&
           (collector->events = process_events_new(on_process_event, collector, error));
}

EventSet collector_available_events(void)
{
    return sampler_available_events();
}

Collector *collector_new(const CollectorOptions *options, Recording *recording, GPtrArray *warnings,
                         GError **error)
{
    g_autoptr(Collector) collector = g_new0(Collector, 1);
    if (!open_kernel_side(collector, options, error))
        return NULL;

    collector->recording = recording;
    collector->warnings = warnings;
    collector->hotplug =
        (Hotplug){.sampler = collector->sampler, .events = collector->events, .warnings = warnings};
    collector->has_other_events = options->events & ~EVENT_BIT(EVENT_CPU);
    collector->command = options->command;
    collector->pace = (Pace){.frequency_hz = options->frequency_hz,
                             .cpus = sysconf(_SC_NPROCESSORS_ONLN),
                             .runs_command = options->command != NULL};
    recording_facts(recording)->frequency_hz = options->frequency_hz;
    collector->symbolizer = symbolizer_new(recording);
    if (symbolizer_lacks_kernel_names(collector->symbolizer))
        g_ptr_array_add(warnings, kallsyms_warning("/proc"));
    collector->module_rows =
        (ModuleRows){.services = &collector->services, .symbolizer = collector->symbolizer};
    ModuleHooks hooks = module_rows_hooks(&collector->module_rows);
    collector->services = (ProcessServices){
        .tables = sampler_tables(collector->sampler),
        .events = collector->events,
        .modules = module_cache_new(&hooks, options->max_memory_bytes),
        .warnings = {.warnings = warnings},
        .runtimes = {.recording = recording,
                     .helper_mode = options->helper_mode,
                     .keep_perf_map = options->keep_perf_map,
                     .warnings = warnings},
    };
    Containers *containers = collector->selection->containers;
    containers->backlog = sampler_backlog(collector->sampler);
    containers->on_verdict = on_verdict;
    containers->context = collector;
    collector->profiles =
        (Profiles){recording, options->events, containers->cgroups, g_ptr_array_new()};
    collector->tracker =
        tracker_new(&collector->services, collector->selection, &collector->profiles);
    collector->intake = intake_new(collector->symbolizer, collector->services.tables->arena);
    return g_steal_pointer(&collector);
}

void collector_free(Collector *collector)
{
    for (int i = 0; i < SOURCE_COUNT; i++)
        g_clear_handle_id(&collector->sources[i], g_source_remove);
    g_clear_pointer(&collector->intake, intake_free);
    g_clear_pointer(&collector->tracker, tracker_free);

    g_clear_pointer(&collector->services.modules, module_cache_free);
    rare_warnings_clear(&collector->services.warnings);
    g_clear_pointer(&collector->profiles.containers, g_ptr_array_unref);
    g_clear_pointer(&collector->symbolizer, symbolizer_free);
    g_clear_pointer(&collector->events, process_events_free);
    g_clear_pointer(&collector->sampler, sampler_free);
    g_clear_pointer(&collector->pid_watch, pid_watch_free);
    g_clear_pointer(&collector->selection, selection_free);
    g_free(collector);
}

static void wait_for_modules(Collector *collector, uint64_t deadline_ns)
{
    while (module_cache_is_loading(collector->services.modules) && clock_now_ns() < deadline_ns) {
        g_main_context_iteration(NULL, true);
        main_loop_catch_up(collector);
    }
}

static void prepare_running_jvms(Collector *collector)
{
    tracker_scan(collector->tracker);
    process_events_deliver(collector->events, clock_now_ns());
    uint64_t deadline_ns = clock_now_ns() + MAX_PREPARATION_NS;
    for (int pass = 0; pass < PREPARATION_PASSES; pass++) {
        tracker_prepare_running(collector->tracker);
        wait_for_modules(collector, deadline_ns);
    }
}

static void prepare_for_command(Collector *collector)
{
    Container *own = selection_container_of(collector->selection, getpid(), NULL);
    profiles_add(&collector->profiles, own);
    g_autoptr(GPtrArray) libraries = preload_find_libraries(collector->command);
    uint64_t deadline_ns = clock_now_ns() + MAX_PREPARATION_NS;
    for (int pass = 0; pass < PREPARATION_PASSES; pass++) {
        preload_request(collector->services.modules, libraries, own->share);
        wait_for_modules(collector, deadline_ns);
    }
}

static void stop_helpers(Collector *collector)
{
    collector->services.runtimes.stage = STAGE_ENDING;
    tracker_stop_runtimes(collector->tracker);
    while (tracker_runtimes_are_busy(collector->tracker))
        g_main_context_iteration(NULL, true);
}

bool collector_start(Collector *collector, GError **error)
{
    main_loop_start(collector);
    prepare_running_jvms(collector);
    if (collector->command)
        prepare_for_command(collector);
    collector->services.runtimes.stage = STAGE_SAMPLING;

    window_begin(collector, clock_now_ns());
    if (sampler_start(collector->sampler, error))
        return true;
    stop_helpers(collector);
    return false;
}

GPtrArray *collector_explain_misses(const Collector *collector)
{
    return selection_explain_misses(collector->selection);
}

bool collector_found_targets(const Collector *collector)
{
    return collector->selection->scan_found_some;
}

bool collector_targets_are_gone(const Collector *collector)
{
    return pid_watch_all_gone(collector->pid_watch);
}

void collector_finish(Collector *collector)
{
    window_note_duration(collector);
    sampler_stop(collector->sampler);
    collector->services.runtimes.stage = STAGE_ENDING;
    main_loop_catch_up(collector);
    profiles_finish_quotas(&collector->profiles);
    uint64_t deadline = clock_now_ns() + MAX_FINAL_HOLD_NS;
    while (intake_is_holding(collector->intake) && clock_now_ns() < deadline)
        g_main_context_iteration(NULL, true);
    intake_retry(collector->intake, UINT64_MAX);
    stop_helpers(collector);
    window_finish(collector);
}

MapUse collector_map_use(const Collector *collector)
{
    return sampler_map_use(collector->sampler);
}
