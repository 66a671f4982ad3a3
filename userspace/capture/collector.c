#include "base/clock.h"
#include "capture/collector_state.h"
#include "runtime/hotspot/preload.h"
#include "runtime/native/kallsyms.h"

#include <glib-unix.h>
#include <sys/pidfd.h>

#define MAX_PREPARATION_NS (5 * SECOND_NS)
#define PREPARATION_PASSES 2 /* a file is read alone, and then with its debug files */
#define MAX_FINAL_HOLD_NS (5 * SECOND_NS)

typedef struct {
    Collector *collector;
    pid_t pid;
    int fd;
    guint source;
} WatchedPid;

static void on_process_event(const ProcessEvent *event, void *context)
{
    tracker_apply(((Collector *)context)->tracker, event);
}

static gboolean on_pid_end(int fd, GIOCondition condition, void *data)
{
    WatchedPid *watched = data;
    watched->source = 0;
    watched->collector->ended_pids++;
    sampler_unselect_pid(watched->collector->sampler, watched->pid);
    return G_SOURCE_REMOVE;
}

static void unwatch(void *data)
{
    g_autofree WatchedPid *watched = data;
    g_clear_handle_id(&watched->source, g_source_remove);
    close(watched->fd);
}

static bool watch_pids(Collector *collector, const GArray *pids, GError **error)
{
    collector->watched_pids = g_ptr_array_new_with_free_func(unwatch);
    for (guint i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        int fd = pidfd_open(pid, 0);
        if (fd < 0)
            return fail_errno(error, "cannot watch process %d", pid);
        WatchedPid *watched = g_new(WatchedPid, 1);
        *watched =
            (WatchedPid){collector, pid, fd, g_unix_fd_add(fd, G_IO_IN, on_pid_end, watched)};
        g_ptr_array_add(collector->watched_pids, watched);
    }
    return true;
}

static bool open_kernel_side(Collector *collector, const CollectorOptions *options, GError **error)
{
    return (collector->selection = selection_new(&options->targets, error)) &&
           watch_pids(collector, options->targets.pids, error) &&
           (collector->sampler = sampler_new(options, collector->selection, main_loop_take_sample,
                                             collector, error)) &&
           (collector->events = process_events_new(on_process_event, collector, error));
}

static void prepare_for_waits(Collector *collector)
{
    Intake *intake = &collector->intake;
    intake->sweep = sweep_new(collector);
    intake->releases = releases_new();
    intake->filing = (Filing){.profiles = &collector->profiles,
                              .end_ns = UINT64_MAX,
                              .window_ns = &intake->start_ns,
                              .frames = g_array_new(false, false, sizeof(FrameId))};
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

    collector->command = options->command;
    collector->pace = (Pace){.frequency_hz = options->frequency_hz,
                             .cpus = sysconf(_SC_NPROCESSORS_ONLN),
                             .runs_command = options->command != NULL};
    recording->facts.frequency_hz = options->frequency_hz;
    recording->facts.sampled_events = options->events;
    bool names_kernel = !options->lists_threads; /* a dump shows only Java frames */
    collector->symbolizer = symbolizer_new(recording, names_kernel);
    if (names_kernel && !collector->symbolizer->kernel)
        g_ptr_array_add(warnings, kallsyms_warning("/proc"));

    ModuleHooks hooks = module_rows_hooks(collector);
    collector->services = (ProcessServices){
        .tables = sampler_tables(collector->sampler),
        .events = collector->events,
        .modules = module_cache_new(&hooks, options->max_memory_bytes),
        .warnings = {.warnings = warnings},
        .runtimes = {.recording = recording,
                     .helper_mode = options->helper_mode,
                     .keep_perf_map = options->keep_perf_map,
                     .fine_inlining = options->fine_inlining,
                     .samples_waits =
                         options->events & (EVENT_BIT(EVENT_WALL) | EVENT_BIT(EVENT_LOCK)),
                     .is_for_dump = options->lists_threads,
                     .warnings = warnings},
    };

    collector->profiles = (Profiles){recording, options->events, collector->selection->cgroups,
                                     .containers = g_ptr_array_new()};
    collector->tracker =
        tracker_new(&collector->services, collector->selection, &collector->profiles);
    collector->intake = (Intake){&collector->profiles, collector->symbolizer,
                                 .walker = host_walker_new(collector->services.tables->arena),
                                 .reasons = reasons_new(recording)};
    if (sampler_sources_of(options->events) & EVENT_BIT(EVENT_WALL))
        prepare_for_waits(collector);
    return g_steal_pointer(&collector);
}

void collector_free(Collector *collector)
{
    for (int i = 0; i < SOURCE_COUNT; i++)
        g_clear_handle_id(&collector->sources[i], g_source_remove);
    intake_retry(&collector->intake, UINT64_MAX);
    g_clear_pointer(&collector->intake.walker, host_walker_free);
    g_clear_pointer(&collector->intake.sweep, sweep_free);
    g_clear_pointer(&collector->intake.releases, releases_free);
    g_clear_pointer(&collector->intake.reasons, reasons_free);
    g_clear_pointer(&collector->intake.filing.frames, g_array_unref);
    g_clear_pointer(&collector->tracker, tracker_free);

    g_clear_pointer(&collector->services.modules, module_cache_free);
    rare_warnings_clear(&collector->services.warnings);
    g_clear_pointer(&collector->profiles.containers, g_ptr_array_unref);
    g_clear_pointer(&collector->symbolizer, symbolizer_free);
    g_clear_pointer(&collector->events, process_events_free);
    g_clear_pointer(&collector->sampler, sampler_free);
    g_clear_pointer(&collector->watched_pids, g_ptr_array_unref);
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

void collector_prepare(Collector *collector)
{
    main_loop_start(collector);
    prepare_running_jvms(collector);
    if (collector->command)
        prepare_for_command(collector);
    collector->services.runtimes.stage = STAGE_SAMPLING;
    window_begin(collector, clock_now_ns());
}

void collector_stop_runtimes(Collector *collector)
{
    collector->services.runtimes.stage = STAGE_ENDING;
    tracker_stop_runtimes(collector->tracker);
}

bool collector_start(Collector *collector, GError **error)
{
    collector_prepare(collector);
    Sweep *sweep = collector->intake.sweep;
    if (sampler_start(collector->sampler, error) && (!sweep || sweep_start(sweep, error)))
        return true;
    collector_stop_runtimes(collector);
    return false;
}

const Selection *collector_selection(const Collector *collector)
{
    return collector->selection;
}

bool collector_targets_are_gone(const Collector *collector)
{
    return collector->ended_pids > 0 && collector->ended_pids == collector->watched_pids->len;
}

/* The hooks stay meanwhile, for the threads that wake before they are walked. */
static void file_last_waits(Collector *collector)
{
    Sweep *sweep = collector->intake.sweep;
    uint64_t end_ns = collector->intake.filing.end_ns = clock_now_ns();
    while (!sweep_finish(sweep, end_ns, clock_now_ns() < end_ns + MAX_FINAL_HOLD_NS)) {
        g_main_context_iteration(NULL, true);
        wait_for_modules(collector, end_ns + MAX_FINAL_HOLD_NS);
    }
}

void collector_finish(Collector *collector)
{
    window_note_duration(collector);
    sampler_stop(collector->sampler, ALL_EVENTS & ~EVENT_BIT(EVENT_WALL));
    collector->services.runtimes.stage = STAGE_ENDING;
    if (collector->intake.sweep)
        file_last_waits(collector);
    sampler_stop(collector->sampler, ALL_EVENTS);
    main_loop_catch_up(collector);
    profiles_finish_quotas(&collector->profiles);
    uint64_t deadline = clock_now_ns() + MAX_FINAL_HOLD_NS;
    while (collector->intake.held.length && clock_now_ns() < deadline)
        g_main_context_iteration(NULL, true);
    intake_retry(&collector->intake, UINT64_MAX);
    tracker_stop_runtimes(collector->tracker);
    window_finish(collector);
}

MapUse collector_map_use(const Collector *collector)
{
    return sampler_map_use(collector->sampler);
}
