#include "capture/still_threads.h"

#include "base/fd.h"
#include "capture/collector_state.h"
#include "system/process/access.h"

void still_reader_clear(StillReader *reader)
{
    g_clear_pointer(&reader->memory, memory_free);
    reader->process = NULL;
}

Container *still_thread_container(Collector *collector, const struct thread_record *thread)
{
    Container *container =
        containers_by_cgroup(collector->selection->containers, thread->cgroup_id)
            ?: selection_container_of(collector->selection, (pid_t)thread->pid, NULL);
    return container && !container->refusal ? container : NULL;
}

/*
 * A block that was read for one thread is true for another too, if that has stood still since
 * before: its stack, and the code and the methods on it, cannot have changed.
 */
static Memory *memory_for(StillReader *reader, Process *process, uint64_t listed_ns)
{
    if (reader->process == process && reader->listed_ns == listed_ns)
        return reader->memory;
    still_reader_clear(reader);
    scoped_fd int proc_fd = proc_open(process->space.pid, NULL);
    reader->process = process;
    reader->listed_ns = listed_ns;
    reader->memory = proc_fd < 0 ? NULL : memory_open(&process->space.guard, proc_fd);
    if (reader->memory)
        memory_begin_snapshot(reader->memory, MAX_SNAPSHOT_BLOCK_BYTES);
    return reader->memory;
}

static StillOutcome read_thread(StillReader *reader, struct listed_thread *listed,
                                Container *container, bool may_wait, StillThread *found)
{
    Collector *collector = reader->collector;
    struct sample_record *record = &listed->sample;
    if (!thread_has_stood_still(collector->sampler, &listed->thread))
        return STILL_MOVED;
    Process *process =
        tracker_sampled(collector->tracker, (pid_t)record->pid, record->time_ns, container);
    *found = (StillThread){.process = process};
    Memory *memory =
        record->end == WALK_PENDING ? memory_for(reader, process, record->time_ns) : NULL;
    if (!intake_name_still(&collector->intake, record, process, memory, may_wait, &found->named))
        return STILL_LATER;
    if (!process_read_awaited(process, record, &record->awaited, &found->owner_own_tid) && may_wait)
        return STILL_LATER;
    if (may_wait && (guard_is_paused(&process->space.guard) ||
                     !share_has_time(container_share(container, record->event))))
        return STILL_LATER; /* frames or names may be missing for that reason alone */
    return thread_has_stood_still(collector->sampler, &listed->thread) ? STILL_READ : STILL_MOVED;
}

StillOutcome still_thread_read(StillReader *reader, struct listed_thread *listed,
                               Container *container, bool may_wait, StillThread *found)
{
    Share *share = container_share(container, listed->sample.event);
    profiles_note_sample(&reader->collector->profiles, container);
    share_begin_work(share);
    StillOutcome outcome = read_thread(reader, listed, container, may_wait, found);
    share_end_work(share);
    return outcome;
}
