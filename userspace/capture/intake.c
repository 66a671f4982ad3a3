#include "capture/intake.h"

#include "base/clock.h"

typedef struct {
    const struct sample_record *record; /* a copy, if the sample is held */
    Process *process;                   /* NULL if its user frames are left out */
    Container *container;
    Share *share;
    uint64_t awaited_address; /* where its walk stopped last */
    uint64_t filed_until_ns;  /* of its wait, by the sweep */
    Memory *still_memory;     /* in which its thread stands still, or NULL */
} Arrival;

static Arrival arrival_of(const Intake *intake, const struct sample_record *record,
                          Process *process, Container *container)
{
    return (Arrival){
        .record = record,
        .process = process,
        .container = container,
        .share = container_share(container, record->event),
        .awaited_address = record_user_stack(record).end_address,
        .filed_until_ns = record->wait.since_ns ? sweep_filed_until(intake->sweep, record) : 0,
    };
}

static Sample name_stack(Intake *intake, const Arrival *arrival, const UserStack *stack)
{
    const struct sample_record *record = arrival->record;
    const Process *process = arrival->process;
    const KernelFrames *kernel = intake->symbolizer->kernel;
    Sample sample = {
        .time_ns = record->time_ns - MIN(record->time_ns, intake->start_ns),
        .weight = record->weight,
        .pid = record->pid,
        .tid = record->tid,
        .process = record->process_name,
        .thread = record->thread_name,
    };
    symbolizer_name(intake->symbolizer, record, stack, process ? process->runtimes : NULL,
                    arrival->share, &sample);
    if (record->event == EVENT_WALL && kernel)
        sample.frame_count = kernel_frames_drop_scheduler(kernel, record, (FrameId *)sample.frames,
                                                          sample.frame_count);
    return sample;
}

NamedWait intake_explain_wait(Intake *intake, const struct sample_record *record, Process *process,
                              const Sample *named)
{
    State state =
        record->event == EVENT_HOLDER ? STATE_LOCK : reasons_state(intake->reasons, named, record);
    bool has_class = process && state == STATE_LOCK && record->awaited.klass;
    return (NamedWait){.sample = *named,
                       .state = state,
                       .lock_class = has_class ? process_awaited_class(process, record) : NULL};
}

static void file_wait(Intake *intake, const Arrival *arrival, NamedWait named)
{
    named.container = arrival->container;
    filing_add_record(&intake->filing, &named, arrival->record, arrival->filed_until_ns);
}

static void record_stack(Intake *intake, const Arrival *arrival, const UserStack *stack)
{
    const struct sample_record *record = arrival->record;
    Sample sample = name_stack(intake, arrival, stack);
    if (record->event == EVENT_HOLDER) {
        if (!reasons_releases_lock(intake->reasons, &sample, &record->awaited))
            return;
        sample.frame_count -= record->kernel_frame_count; /* they only wake the waiter */
        sample = releases_blame(intake->releases, record, &sample, arrival->filed_until_ns);
    }
    if (record->wait.since_ns)
        file_wait(intake, arrival, intake_explain_wait(intake, record, arrival->process, &sample));
    else
        profiles_add_sample(intake->profiles, arrival->container, record->event, &sample);
    if (record->event == EVENT_CPU && intake->profiles->events & EVENT_BIT(EVENT_WALL))
        filing_add_running(&intake->filing, arrival->container, &sample);
}

/* Returns false if the walk must wait for a table, which it does only if it `may_wait`. */
static bool finish_walk(Intake *intake, Arrival *arrival, bool may_wait, UserStack *stack)
{
    while (share_has_time(arrival->share)) {
        CodeState code = process_request_code(arrival->process, arrival->awaited_address);
        if (code == CODE_LOADING && may_wait)
            return false;
        WalkedProcess walked = process_for_walker(arrival->process, arrival->record);
        bool reads_late = walked.memory && !arrival->still_memory;
        walked.memory = arrival->still_memory ?: walked.memory;
        *stack = host_walker_resume(intake->walker, arrival->record, &walked);
        if (reads_late && !process_for_walker(arrival->process, arrival->record).memory)
            continue; /* the JVM may have freed code under the walk */
        if (stack->end == WALK_PENDING && stack->end_address != arrival->awaited_address) {
            arrival->awaited_address = stack->end_address;
            continue;
        }
        if (stack->end == WALK_PENDING && code == CODE_UNMAPPED)
            stack->end = WALK_NO_MAPPING;
        return cut_at_replaced_code(arrival->process, arrival->record, stack, may_wait);
    }
    *stack = (UserStack){.end = WALK_OVER_SHARE};
    return !may_wait;
}

/* Likewise. The stack is valid until the next walk. */
static bool find_stack(Intake *intake, Arrival *arrival, bool may_wait, UserStack *stack)
{
    const struct sample_record *record = arrival->record;
    /* This comes first, as the thread may end while its sample is held. */
    bool lacks_name = may_wait && process_thread_name_is_coming(arrival->process, record);
    *stack = record_user_stack(record);
    if (!cut_at_replaced_code(arrival->process, record, stack, may_wait))
        return false;
    for (const Runtime *each = arrival->process->runtimes; each && may_wait; each = each->next) {
        uint64_t since_ns = arrival->still_memory ? 0 : record->time_ns;
        if (each->naming_lag_ns && since_ns + each->naming_lag_ns >= clock_now_ns())
            return false;
    }
    if (stack->end != WALK_PENDING)
        return !lacks_name;
    /* The walk may be what makes its process known as a JVM. */
    return finish_walk(intake, arrival, may_wait, stack) &&
           !(may_wait && process_thread_name_is_coming(arrival->process, record));
}

static bool try_to_finish(Intake *intake, Arrival *arrival, bool may_wait)
{
    UserStack stack;
    if (!find_stack(intake, arrival, may_wait, &stack))
        return false;
    record_stack(intake, arrival, &stack);
    return true;
}

bool intake_name_still(Intake *intake, const struct sample_record *record, Process *process,
                       Memory *memory, bool may_wait, Sample *named)
{
    Arrival arrival = arrival_of(intake, record, process, process->container);
    arrival.still_memory = memory;
    UserStack stack;
    if (!find_stack(intake, &arrival, may_wait, &stack))
        return false;
    *named = name_stack(intake, &arrival, &stack);
    return true;
}

void intake_add(Intake *intake, const struct sample_record *record, Process *process)
{
    Arrival arrival = arrival_of(intake, record, process, process->container);
    const NamedWait *known = record->wait.since_ns ? sweep_recall(intake->sweep, record) : NULL;
    if (known) {
        file_wait(intake, &arrival, *known);
        return;
    }
    size_t size = record_size(record);
    process->cpu_samples += record->event == EVENT_CPU;
    if (try_to_finish(intake, &arrival, share_may_hold(arrival.share, size)))
        return;
    arrival.record = g_memdup2(record, size);
    g_queue_push_tail(&intake->held, g_memdup2(&arrival, sizeof arrival));
    share_hold(arrival.share, size);
    process->held_samples++;
}

void intake_add_unwalked(Intake *intake, const struct sample_record *record, Container *container,
                         enum walk_end cause)
{
    Arrival arrival = arrival_of(intake, record, NULL, container);
    record_stack(intake, &arrival, &(UserStack){.end = cause});
}

void intake_retry(Intake *intake, uint64_t give_up_ns)
{
    for (guint left = intake->held.length; left > 0; left--) {
        Arrival *arrival = g_queue_pop_head(&intake->held);
        share_begin_work(arrival->share);
        bool finished = try_to_finish(intake, arrival, arrival->record->time_ns >= give_up_ns);
        share_end_work(arrival->share);
        if (!finished) {
            g_queue_push_tail(&intake->held, arrival);
            continue;
        }
        share_release(arrival->share, record_size(arrival->record));
        arrival->process->held_samples--;
        g_free((void *)arrival->record);
        g_free(arrival);
    }
}
