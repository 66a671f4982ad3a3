/* The start and end of a recording, or of one of the agent's windows. */
#include "base/clock.h"
#include "base/messages.h"
#include "capture/collector_state.h"
#include "profile/recording.h"
#include "profile/windows.h"

#include <inttypes.h>

#define QUIET_CGROUP_LIFE_NS (UINT64_C(2) << ANNOUNCEMENT_ROUND_BITS)

static const char *const LOSS_WARNINGS[LOSS_CAUSE_COUNT] = {
    [LOSS_COLLECTOR_BEHIND] = "were lost, as the collector fell behind: lower --frequency",
    [LOSS_CGROUP_UNKNOWN] = ("were lost before the collector learned of their cgroup, so a "
                             "container may be missing: lower --frequency"),
    [LOSS_NO_MEMORY] =
        "were lost, as the recording had no memory left for them: raise its memory limit",
};

/* Each window asks the wall clock anew, and so follows its corrections. */
void window_begin(Collector *collector, uint64_t start_ns)
{
    int64_t start_us = clock_to_unix_us(start_ns);
    RecordingFacts *facts = &collector->recording->facts;
    facts->id = (uint64_t)g_random_int() << 32 | g_random_int() | 1;
    facts->start_unix_seconds = start_us / G_USEC_PER_SEC;
    facts->start_nanoseconds = start_us % G_USEC_PER_SEC * 1000;
    collector->intake.start_ns = start_ns;
}

/* `total` is since the start. A cause that the last window had too gets no new warning. */
static void note_losses(Collector *collector, Event event, const Losses *total)
{
    Losses *losses = &collector->recording->facts.losses[event];
    for (LossCause cause = 0; cause < LOSS_CAUSE_COUNT; cause++) {
        uint64_t lost = total->by_cause[cause] - collector->earlier_losses[event].by_cause[cause];
        if (lost && !losses->by_cause[cause])
            g_ptr_array_add(collector->warnings,
                            g_strdup_printf("%" PRIu64 " samples%s%s %s", lost,
                                            event == EVENT_CPU ? "" : " of ",
                                            event == EVENT_CPU ? "" : EVENTS[event].name,
                                            LOSS_WARNINGS[cause]));
        losses->by_cause[cause] = lost;
    }
    collector->earlier_losses[event] = *total;
}

static void add_losses(Losses *to, const Losses *from)
{
    for (LossCause cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        to->by_cause[cause] += from->by_cause[cause];
}

/* Without the samples that only memory refused. */
static void count_unfiled(Collector *collector, Losses totals[EVENT_COUNT])
{
    sampler_count_losses(collector->sampler, totals);
    for (Event event = 0; event < EVENT_COUNT; event++)
        totals[event].by_cause[LOSS_CGROUP_UNKNOWN] +=
            collector->samples_of_forgotten_cgroups[event];
    /* A lost wait may have been for a lock. A lost tick is missing from the wall time too. */
    add_losses(&totals[EVENT_LOCK], &totals[EVENT_WALL]);
    add_losses(&totals[EVENT_WALL], &totals[EVENT_CPU]);
}

static void count_losses(Collector *collector)
{
    Losses totals[EVENT_COUNT];
    count_unfiled(collector, totals);
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (!(collector->profiles.events & EVENT_BIT(event)))
            continue;
        totals[event].by_cause[LOSS_NO_MEMORY] = collector->recording->refused_counts[event];
        note_losses(collector, event, &totals[event]);
        collector->recording->facts.losses[event].unexplained =
            collector->profiles.overweight_samples[event];
        collector->profiles.overweight_samples[event] = 0;
    }
}

void window_note_duration(const Collector *collector)
{
    collector->recording->facts.duration_seconds =
        (double)(clock_now_ns() - collector->intake.start_ns) / SECOND_NS;
}

void window_finish(Collector *collector)
{
    containers_review_names(collector->selection->containers);
    profiles_finish(&collector->profiles, collector->warnings);
    count_losses(collector);
}

static void forget_cgroup(uint64_t cgroup_id, void *collector)
{
    sampler_forget_cgroup(((Collector *)collector)->sampler, cgroup_id);
}

static bool release_container(Container *container, void *collector)
{
    return profiles_remove(&((Collector *)collector)->profiles, container);
}

static void forget_ended_containers(Collector *collector)
{
    uint64_t taken_ns = collector->selection->containers->backlog->taken_until_ns;
    containers_forget_ended(collector->selection->containers,
                            taken_ns - MIN(taken_ns, QUIET_CGROUP_LIFE_NS),
                            &(Forgetting){forget_cgroup, release_container, collector});
}

static void forget_frames(Collector *collector)
{
    print_verbose("forgetting %u frames", collector->recording->frames->len);
    recording_forget_frames(collector->recording);
    symbolizer_forget_ids(collector->symbolizer);
    reasons_forget_ids(collector->intake.reasons);
    if (collector->intake.releases)
        releases_forget(collector->intake.releases);
}

Recording *collector_take_window(Collector *collector)
{
    if (collector->services.runtimes.stage == STAGE_SAMPLING) {
        main_loop_catch_up(collector);
        if (collector->intake.sweep)
            sweep_for_window(collector->intake.sweep);
        window_note_duration(collector);
        profiles_finish_quotas(&collector->profiles);
        window_finish(collector);
    }
    tracker_describe_runtimes(collector->tracker);
    Recording *window = recording_take_window(collector->recording);
    window_begin(collector, collector->intake.start_ns +
                                (uint64_t)(window->facts.duration_seconds * SECOND_NS));
    forget_ended_containers(collector);
    if (recording_is_cluttered(collector->recording, window))
        forget_frames(collector);
    return window;
}
