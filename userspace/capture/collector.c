#include "capture/collector.h"

#include "base/clock.h"
#include "capture/hotplug.h"
#include "capture/intake.h"
#include "capture/losses.h"
#include "capture/pace.h"
#include "capture/pid_watch.h"
#include "capture/sampler.h"
#include "capture/tracker.h"
#include "profile/model.h"
#include "profile/windows.h"
#include "runtime/hotspot/preload.h"
#include "runtime/native/kallsyms.h"

#include <glib-unix.h>

#define NAME_REVIEW_MS 500
#define SWEEP_MS 1000
_Static_assert(NAME_REVIEW_MS + SLOWEST_TICK_MS <= 1000, "a name is to be found within a second");

#define MAX_PREPARATION_NS (5 * SECOND_NS)
#define PREPARATION_PASSES 2 /* a file is read alone, and then with its debug files */
#define MAX_HOLD_NS (20 * SECOND_NS)
#define MAX_FINAL_HOLD_NS (5 * SECOND_NS)
#define QUIET_CGROUP_LIFE_NS (UINT64_C(2) << ANNOUNCEMENT_ROUND_BITS)

enum {
    SOURCE_TICK,
    SOURCE_SAMPLES,
    SOURCE_EVENTS,
    SOURCE_COUNT,
};

struct Collector {
    Recording *recording;
    GPtrArray *warnings;
    const char *command;
    Selection *selection;
    PidWatch *pid_watch;
    Sampler *sampler;
    ProcessEvents *events;
    Hotplug hotplug;
    Symbolizer *symbolizer;
    ProcessServices services;
    Groups *groups;
    Tracker *tracker;
    Intake *intake;
    guint sources[SOURCE_COUNT];
    Pace pace;
    uint64_t ticked_ms;
    bool modules_changed;
    GQueue unplaced;                           /* the modules whose rows wait for room */
    uint64_t start_ns;                         /* of the recording, or its open window */
    uint64_t earlier_losses[LOSS_CAUSE_COUNT]; /* of BPF, before that */
    uint64_t samples_of_forgotten_cgroups;
};

static gboolean on_readable(int fd, GIOCondition condition, void *context);

static void watch_events(Collector *collector)
{
    g_clear_handle_id(&collector->sources[SOURCE_EVENTS], g_source_remove);
    int fd = process_events_fd(collector->events);
    if (fd >= 0)
        collector->sources[SOURCE_EVENTS] = g_unix_fd_add(fd, G_IO_IN, on_readable, collector);
}

static void follow_cpus(Collector *collector)
{
    if (!hotplug_follow(&collector->hotplug))
        return;
    watch_events(collector);
    collector->pace.cpus = sysconf(_SC_NPROCESSORS_ONLN);
}

/* /proc shows the present, which may be a later program than the one that was sampled. */
static bool was_read_after_exec(Collector *collector, Process *process)
{
    if (process->read_ns &&
        !process_events_hold_exec(collector->events, process->pid, process->read_ns))
        process->read_ns = 0;
    return process->read_ns != 0;
}

static void add_sample(Collector *collector, const struct sample_record *record, const Group *group)
{
    Process *process =
        tracker_sampled(collector->tracker, (pid_t)record->pid, record->time_ns, group);
    if (was_read_after_exec(collector, process))
        intake_add_unwalked(collector->intake, record, group->profile, WALK_CODE_REPLACED);
    else
        intake_add(collector->intake, record, process, group->profile);
    Pace *pace = &collector->pace;
    pace->samples++;
    if (process->java)
        pace->restless_at_ns = MAX(pace->restless_at_ns, java_process_restless_ns(process->java));
}

static void on_sample(const struct sample_record *record, void *context)
{
    Collector *collector = context;
    follow_cpus(collector);
    process_events_deliver(collector->events, record->time_ns);
    const CgroupOwner *owner =
        tenants_owner_of_cgroup(selection_tenants(collector->selection), record->cgroup_id);
    if (!owner) {
        collector->samples_of_forgotten_cgroups++;
        return;
    }
    Group *group = groups_get(collector->groups, owner);
    groups_note_sample(collector->groups, group);
    share_begin_work(group->share);
    if (hotplug_hides_events(&collector->hotplug, record->time_ns))
        intake_add_unwalked(collector->intake, record, group->profile, WALK_CPUS_CHANGED);
    else if (share_has_time(group->share))
        add_sample(collector, record, group);
    else
        intake_add_unwalked(collector->intake, record, group->profile, WALK_OVER_SHARE);
    share_end_sample(group->share);
}

static void on_cgroup(uint64_t id, const char *path, void *context)
{
    tenants_add_cgroup(selection_tenants(((Collector *)context)->selection), id, path);
}

static void on_verdict(uint64_t cgroup_id, bool is_selected, void *context)
{
    sampler_set_verdict(((Collector *)context)->sampler, cgroup_id, is_selected);
}

static void on_cgroup_remade(uint64_t old_id, uint64_t new_id, void *context)
{
    sampler_reselect_cgroup(((Collector *)context)->sampler, old_id, new_id);
}

static void on_process_event(const ProcessEvent *event, void *context)
{
    tracker_apply(((Collector *)context)->tracker, event);
}

static void on_pid_gone(pid_t pid, void *context)
{
    sampler_unselect_pid(((Collector *)context)->sampler, pid);
}

static void on_module_loaded(Module *module, void *context)
{
    Collector *collector = context;
    if (module->state == MODULE_READY &&
        !unwind_tables_add_module(collector->services.tables, module)) {
        g_queue_push_tail(&collector->unplaced, module);
        rare_warnings_add(&collector->services.warnings,
                          "the unwind tables are full: stacks end at files that do not fit, until "
                          "others are dropped");
    }
    collector->modules_changed = true;
}

static void on_module_warning(const char *text, void *context)
{
    rare_warnings_add(&((Collector *)context)->services.warnings, text);
}

static void place_waiting_rows(Collector *collector)
{
    for (guint left = collector->unplaced.length; left > 0; left--) {
        Module *module = g_queue_pop_head(&collector->unplaced);
        if (unwind_tables_add_module(collector->services.tables, module))
            collector->modules_changed = true;
        else
            g_queue_push_tail(&collector->unplaced, module);
    }
}

/* Whether a file that is mapped waits for room that those unused since then would give it. */
static bool unused_rows_are_in_the_way(const Collector *collector, uint64_t since_ns)
{
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(struct arena_span));
    uint32_t room = unwind_tables_room_without(collector->services.tables, spans);
    module_cache_list_unused_rows(collector->services.modules, since_ns, spans);
    uint32_t more_room = unwind_tables_room_without(collector->services.tables, spans);
    for (const GList *link = collector->unplaced.head; link; link = link->next) {
        const Module *module = link->data;
        guint rows = module->digest->rows->len;
        if (module->used_ns >= since_ns && rows > room && rows <= more_room)
            return true;
    }
    return false;
}

static void on_module_dropped(Module *module, void *context)
{
    Collector *collector = context;
    g_queue_remove(&collector->unplaced, module);
    unwind_tables_drop_module(collector->services.tables, module);
    symbolizer_forget_module(collector->symbolizer, module);
}

/* Samples and events are taken in order of time, so that each sample meets its own mappings. */
static void catch_up(Collector *collector)
{
    follow_cpus(collector);
    uint64_t now = clock_now_ns();
    tracker_refresh(collector->tracker, collector->modules_changed);
    collector->modules_changed = false;
    intake_retry(collector->intake, now - MIN(now, MAX_HOLD_NS));
    sampler_drain(collector->sampler);
    process_events_deliver(collector->events, now);
}

static gboolean on_readable(int fd, GIOCondition condition, void *context)
{
    catch_up(context);
    return G_SOURCE_CONTINUE;
}

static void review_selection(Collector *collector)
{
    cgroup_tree_follow_selected(selection_cgroups(collector->selection), on_cgroup_remade,
                                collector);
    Tenants *tenants = selection_tenants(collector->selection);
    if (tenants_expect_names(tenants))
        tenants_review_names(tenants);
}

static gboolean on_tick(void *context);

static void schedule_tick(Collector *collector)
{
    uint64_t now = clock_now_ns();
    if (intake_is_holding(collector->intake))
        collector->pace.restless_at_ns = now;
    collector->sources[SOURCE_TICK] =
        g_timeout_add(pace_next_tick(&collector->pace, now), on_tick, collector);
}

static bool tick_ends_period(const Collector *collector, unsigned period_ms)
{
    return collector->ticked_ms % period_ms < collector->pace.tick_ms;
}

static gboolean on_tick(void *context)
{
    Collector *collector = context;
    catch_up(collector);
    arena_recycle(collector->services.tables->arena);
    collector->ticked_ms += collector->pace.tick_ms;
    if (tick_ends_period(collector, NAME_REVIEW_MS))
        review_selection(collector);
    if (tick_ends_period(collector, SWEEP_MS)) {
        uint64_t now = clock_now_ns();
        if (collector->services.runtimes.stage == STAGE_SAMPLING)
            groups_update_quotas(collector->groups);
        tracker_sweep(collector->tracker);
        if (collector->unplaced.length && unused_rows_are_in_the_way(collector, now))
            module_cache_drop_unused(collector->services.modules, now);
        module_cache_sweep(collector->services.modules, now);
        place_waiting_rows(collector);
    }
    schedule_tick(collector);
    return G_SOURCE_REMOVE;
}

static bool open_kernel_side(Collector *collector, const CollectorOptions *options, GError **error)
{
    const Targets *targets = &options->targets;
    if (!(collector->selection = selection_new(targets, error)) ||
        !(collector->pid_watch = pid_watch_new(targets->pids, on_pid_gone, collector, error)))
        return false;
    tenants_set_verdict_handler(selection_tenants(collector->selection), on_verdict, collector);
    const CgroupTree *cgroups = selection_cgroups(collector->selection);
    SamplerConfig config = {
        .frequency_hz = options->frequency_hz,
        .btf_path = options->btf_path,
        .cgroup_layout = cgroup_tree_layout(cgroups),
        .pids = targets->pids,
        .cgroup_ids = cgroup_tree_selected_ids(cgroups),
        .command_pid = targets->command_pid,
        .selects_by_name = targets_go_by_name(targets),
        .on_sample = on_sample,
        .on_cgroup = on_cgroup,
        .context = collector,
    };
    return (collector->sampler = sampler_new(&config, error)) &&
           (collector->events = process_events_new(on_process_event, collector, error));
}

EventSet collector_available_events(void)
{
    return EVENT_BIT(EVENT_CPU);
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
    recording_facts(recording)->frequency_hz = options->frequency_hz;
    collector->symbolizer = symbolizer_new(recording);
    if (symbolizer_lacks_kernel_names(collector->symbolizer))
        g_ptr_array_add(warnings, kallsyms_warning("/proc"));
    collector->services = (ProcessServices){
        .tables = sampler_tables(collector->sampler),
        .events = collector->events,
        .modules = module_cache_new(
            &(ModuleHooks){on_module_loaded, on_module_dropped, on_module_warning, collector},
            options->max_memory_bytes),
        .warnings = {.warnings = warnings},
        .runtimes = {.recording = recording,
                     .helper_mode = options->helper_mode,
                     .keep_perf_map = options->keep_perf_map,
                     .warnings = warnings},
    };
    collector->groups =
        groups_new(recording, collector->selection, sampler_backlog(collector->sampler));
    collector->tracker = tracker_new(&collector->services, collector->selection, collector->groups);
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
    g_clear_pointer(&collector->groups, groups_free);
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
        catch_up(collector);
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
    const CgroupOwner *owner = selection_owner_of_process(collector->selection, getpid(), NULL);
    Share *share = groups_get(collector->groups, owner)->share;
    g_autoptr(GPtrArray) libraries = preload_find_libraries(collector->command);
    uint64_t deadline_ns = clock_now_ns() + MAX_PREPARATION_NS;
    for (int pass = 0; pass < PREPARATION_PASSES; pass++) {
        preload_request(collector->services.modules, libraries, share);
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

/* Each window asks the wall clock anew, and so follows its corrections. */
static void begin_window(Collector *collector, uint64_t start_ns)
{
    int64_t start_us = clock_to_unix_us(start_ns);
    RecordingFacts *facts = recording_facts(collector->recording);
    facts->id = (uint64_t)g_random_int() << 32 | g_random_int() | 1;
    facts->start_unix_seconds = start_us / G_USEC_PER_SEC;
    facts->start_nanoseconds = start_us % G_USEC_PER_SEC * 1000;
    collector->start_ns = start_ns;
    intake_set_start(collector->intake, start_ns);
}

bool collector_start(Collector *collector, GError **error)
{
    collector->pace.restless_at_ns = clock_now_ns();
    schedule_tick(collector);
    collector->sources[SOURCE_SAMPLES] =
        g_unix_fd_add(sampler_fd(collector->sampler), G_IO_IN, on_readable, collector);
    watch_events(collector);
    prepare_running_jvms(collector);
    if (collector->command)
        prepare_for_command(collector);
    collector->services.runtimes.stage = STAGE_SAMPLING;

    begin_window(collector, clock_now_ns());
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
    return selection_scan_found_some(collector->selection);
}

bool collector_targets_are_gone(const Collector *collector)
{
    return pid_watch_all_gone(collector->pid_watch);
}

static void count_losses(Collector *collector)
{
    uint64_t total[LOSS_CAUSE_COUNT];
    sampler_count_losses(collector->sampler, total);
    total[LOSS_CGROUP_UNKNOWN] += collector->samples_of_forgotten_cgroups;
    total[LOSS_NO_MEMORY] = recording_refused_count(collector->recording, EVENT_CPU);
    uint64_t lost[LOSS_CAUSE_COUNT];
    for (LossCause cause = 0; cause < LOSS_CAUSE_COUNT; cause++) {
        lost[cause] = total[cause] - collector->earlier_losses[cause];
        collector->earlier_losses[cause] = total[cause];
    }
    RecordingFacts *facts = recording_facts(collector->recording);
    losses_warn(lost, facts->losses[EVENT_CPU].by_cause, collector->warnings);
    memcpy(facts->losses[EVENT_CPU].by_cause, lost, sizeof lost);
}

static void note_duration(const Collector *collector)
{
    recording_facts(collector->recording)->duration_seconds =
        (double)(clock_now_ns() - collector->start_ns) / SECOND_NS;
}

static void finish_profiles(Collector *collector)
{
    tenants_review_names(selection_tenants(collector->selection));
    groups_finish(collector->groups, collector->warnings);
    count_losses(collector);
}

void collector_finish(Collector *collector)
{
    note_duration(collector);
    sampler_stop(collector->sampler);
    collector->services.runtimes.stage = STAGE_ENDING;
    catch_up(collector);
    groups_finish_quotas(collector->groups);
    uint64_t deadline = clock_now_ns() + MAX_FINAL_HOLD_NS;
    while (intake_is_holding(collector->intake) && clock_now_ns() < deadline)
        g_main_context_iteration(NULL, true);
    intake_retry(collector->intake, UINT64_MAX);
    stop_helpers(collector);
    finish_profiles(collector);
}

typedef struct {
    Collector *collector;
    GHashTable *stalls_in_use;
} Tidying;

static void forget_cgroup(uint64_t cgroup_id, void *tidying)
{
    sampler_forget_verdict(((Tidying *)tidying)->collector->sampler, cgroup_id);
}

static bool release_owner(const CgroupOwner *owner, void *context)
{
    const Tidying *tidying = context;
    return groups_release(tidying->collector->groups, owner, tidying->stalls_in_use);
}

static void forget_ended_containers(Collector *collector)
{
    g_autoptr(GHashTable) stalls_in_use = tracker_stalls_in_use(collector->tracker);
    uint64_t taken_ns = sampler_backlog(collector->sampler)->taken_until_ns;
    tenants_forget_ended(
        selection_tenants(collector->selection), taken_ns - MIN(taken_ns, QUIET_CGROUP_LIFE_NS),
        &(Forgetting){forget_cgroup, release_owner, &(Tidying){collector, stalls_in_use}});
}

static void forget_frames(Collector *collector)
{
    g_debug("forgetting %zu frames", recording_frame_count(collector->recording));
    recording_forget_frames(collector->recording);
    symbolizer_forget_ids(collector->symbolizer);
    tracker_forget_frame_ids(collector->tracker);
}

Recording *collector_take_window(Collector *collector)
{
    if (collector->services.runtimes.stage == STAGE_SAMPLING) {
        catch_up(collector);
        note_duration(collector);
        groups_finish_quotas(collector->groups);
        finish_profiles(collector);
    }
    tracker_describe_runtimes(collector->tracker);
    Recording *window = recording_take_window(collector->recording);
    begin_window(collector, collector->start_ns +
                                (uint64_t)(recording_facts(window)->duration_seconds * SECOND_NS));
    forget_ended_containers(collector);
    if (recording_is_cluttered(collector->recording, window))
        forget_frames(collector);
    return window;
}

MapUse collector_map_use(const Collector *collector)
{
    return sampler_map_use(collector->sampler);
}
