/* What the collector does while it runs: for each sample, and at each tick of its timer. */
#include "base/clock.h"
#include "capture/collector_state.h"

#include <glib-unix.h>

#define NAME_REVIEW_MS 500
#define SWEEP_MS 1000
_Static_assert(NAME_REVIEW_MS + SLOWEST_TICK_MS <= 1000, "a name is to be found within a second");

#define MAX_HOLD_NS (20 * SECOND_NS)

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

/*
 * If the process called exec between the sample and the reading of /proc, that showed another
 * program. The exec is then still queued, or its event was lost.
 */
static bool may_precede_exec(ProcessEvents *events, Process *process, uint64_t sample_ns)
{
    if (process->read_ns) {
        if (process_events_hold_exec(events, process->space.pid, process->read_ns))
            return true;
        if (process->read_unknown_program)
            process->sure_from_ns = MIN(process->read_ns, process_events_lost_until(events));
        process->read_ns = 0;
    }
    return sample_ns < process->sure_from_ns;
}

static void add_sample(Collector *collector, const struct sample_record *record,
                       Container *container)
{
    Process *process =
        tracker_sampled(collector->tracker, (pid_t)record->pid, record->time_ns, container);
    if (may_precede_exec(collector->events, process, record->time_ns))
        intake_add_unwalked(&collector->intake, record, container, WALK_CODE_REPLACED);
    else
        intake_add(&collector->intake, record, process);
    Pace *pace = &collector->pace;
    pace->samples++;
    pace->restless_at_ns = MAX(pace->restless_at_ns, process->space.restless_ns);
}

void main_loop_take_sample(const struct sample_record *record, void *context)
{
    Collector *collector = context;
    follow_cpus(collector);
    process_events_deliver(collector->events, record->time_ns);
    Container *container =
        containers_by_cgroup(collector->selection->containers, record->cgroup_id);
    if (!container) {
        collector->samples_of_forgotten_cgroups[record->event]++;
        return;
    }
    profiles_note_sample(&collector->profiles, container);
    Share *share = container_share(container, record->event);
    share_begin_work(share);
    if (hotplug_hides_events(&collector->hotplug, record->time_ns))
        intake_add_unwalked(&collector->intake, record, container, WALK_CPUS_CHANGED);
    else if (share_has_time(share))
        add_sample(collector, record, container);
    else
        intake_add_unwalked(&collector->intake, record, container, WALK_OVER_SHARE);
    share_end_sample(share);
}

/* Samples and events are taken in order of time, so that each sample meets its own mappings. */
void main_loop_catch_up(Collector *collector)
{
    follow_cpus(collector);
    uint64_t now = clock_now_ns();
    tracker_refresh(collector->tracker, collector->modules_have_changed);
    collector->modules_have_changed = false;
    intake_retry(&collector->intake, now - MIN(now, MAX_HOLD_NS));
    sampler_drain(collector->sampler);
    process_events_deliver(collector->events, now);
}

static gboolean on_readable(int fd, GIOCondition condition, void *context)
{
    main_loop_catch_up(context);
    return G_SOURCE_CONTINUE;
}

static void review_selection(Collector *collector)
{
    sampler_follow_selected_cgroups(collector->sampler);
    Containers *containers = collector->selection->containers;
    if (containers_expect_names(containers))
        containers_review_names(containers);
}

static gboolean on_tick(void *context);

static void schedule_tick(Collector *collector)
{
    uint64_t now = clock_now_ns();
    if (collector->intake.held.length)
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
    main_loop_catch_up(collector);
    sampler_recycle_tables(collector->sampler);
    collector->ticked_ms += collector->pace.tick_ms;
    if (tick_ends_period(collector, NAME_REVIEW_MS))
        review_selection(collector);
    if (tick_ends_period(collector, SWEEP_MS)) {
        uint64_t now = clock_now_ns();
        if (collector->services.runtimes.stage == STAGE_SAMPLING)
            profiles_update_quotas(&collector->profiles);
        if (collector->services.runtimes.stage == STAGE_SAMPLING && collector->intake.sweep)
            sweep_if_due(collector->intake.sweep);
        tracker_sweep(collector->tracker);
        module_rows_sweep(collector, now);
    }
    schedule_tick(collector);
    return G_SOURCE_REMOVE;
}

void main_loop_start(Collector *collector)
{
    collector->pace.restless_at_ns = clock_now_ns();
    schedule_tick(collector);
    collector->sources[SOURCE_SAMPLES] =
        g_unix_fd_add(sampler_fd(collector->sampler), G_IO_IN, on_readable, collector);
    watch_events(collector);
}
