#include "capture/intake.h"

#include "base/clock.h"

typedef struct {
    const struct sample_record *record; /* a copy, if the sample is held */
    Process *process;                   /* NULL if its user frames are left out */
    Container *container;
    Share *share;
    uint64_t awaited_address; /* where its walk stopped last */
} Arrival;

static void record_stack(Intake *intake, const Arrival *arrival, const UserStack *stack)
{
    const struct sample_record *record = arrival->record;
    const Process *process = arrival->process;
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
    profiles_add_sample(intake->profiles, arrival->container, record->event, &sample);
}

/* Returns false if the walk must wait for a table, which it does only if it `may_wait`. */
static bool finish_walk(Intake *intake, Arrival *arrival, bool may_wait)
{
    while (share_has_time(arrival->share)) {
        CodeState code = process_request_code(arrival->process, arrival->awaited_address);
        if (code == CODE_LOADING && may_wait)
            return false;
        WalkedProcess walked = process_for_walker(arrival->process, arrival->record);
        UserStack stack = host_walker_resume(intake->walker, arrival->record, &walked);
        if (walked.memory && !process_for_walker(arrival->process, arrival->record).memory)
            continue; /* the JVM may have freed code under the walk */
        if (stack.end == WALK_PENDING && stack.end_address != arrival->awaited_address) {
            arrival->awaited_address = stack.end_address;
            continue;
        }
        if (stack.end == WALK_PENDING && code == CODE_UNMAPPED)
            stack.end = WALK_NO_MAPPING;
        if (!cut_at_replaced_code(arrival->process, arrival->record, &stack, may_wait))
            return false;
        record_stack(intake, arrival, &stack);
        return true;
    }
    if (!may_wait)
        record_stack(intake, arrival, &(UserStack){.end = WALK_OVER_SHARE});
    return !may_wait;
}

static bool try_to_finish(Intake *intake, Arrival *arrival, bool may_wait)
{
    const struct sample_record *record = arrival->record;
    UserStack stack = record_user_stack(record);
    if (!cut_at_replaced_code(arrival->process, record, &stack, may_wait))
        return false;
    for (const Runtime *each = arrival->process->runtimes; each && may_wait; each = each->next) {
        if (each->naming_lag_ns && record->time_ns + each->naming_lag_ns >= clock_now_ns())
            return false;
    }
    if (stack.end == WALK_PENDING)
        return finish_walk(intake, arrival, may_wait);
    record_stack(intake, arrival, &stack);
    return true;
}

void intake_add(Intake *intake, const struct sample_record *record, Process *process)
{
    Arrival arrival = {record, process, process->container,
                       container_share(process->container, record->event),
                       record_user_stack(record).end_address};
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
    record_stack(intake, &(Arrival){.record = record, .container = container},
                 &(UserStack){.end = cause});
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
