#include "runtime/hotspot/thread_status.h"

/* A thread that is notified is BLOCKED from then on, though it has not woken yet. */
static JavaWait classify_wait(uint32_t bits, uint64_t pending, uint64_t waiting)
{
    if (waiting && (pending || bits & STATUS_BLOCKED))
        return JAVA_WAIT_RELOCK;
    if (pending)
        return JAVA_WAIT_ENTER;
    if (waiting && bits & STATUS_IN_OBJECT_WAIT)
        return JAVA_WAIT_NOTIFY;
    return bits & STATUS_PARKED ? JAVA_WAIT_PARK : JAVA_WAIT_NONE;
}

ThreadStatus look_at_status(const Jvm *jvm, struct heap_reader *reader, LockOwners *owners,
                            uint64_t thread)
{
    const JavaFields *fields = &jvm->fields;
    uint64_t own_object = thread_object_of(reader, thread);
    ThreadStatus status = {.own_object = own_object};
    if (!own_object)
        return status;
    status.holder =
        fields->holder ? object_in_field(reader, own_object, fields->holder) : own_object;
    status.running_object = running_object_of(reader, thread, own_object);
    status.bits = heap_number(reader, status.holder + fields->status, sizeof status.bits);

    uint64_t pending = heap_word(reader, thread + jvm->java.pending_monitor);
    uint64_t waiting = heap_word(reader, thread + jvm->layout.waiting_monitor.place);
    status.wait = classify_wait(status.bits, pending, waiting);
    if (status.wait == JAVA_WAIT_PARK)
        status.awaited_object = look_at_blocker(reader, status.running_object, &status.awaited);
    else if (status.wait != JAVA_WAIT_NONE)
        status.awaited_object = look_at_monitor(reader, pending ?: waiting, &status.awaited);
    if (status.wait == JAVA_WAIT_PARK && !status.awaited_object)
        status.wait = JAVA_WAIT_NONE;

    if (status.wait != JAVA_WAIT_NOTIFY)
        status.owner_own_tid =
            look_for_owner(owners, reader, &status.awaited, status.awaited_object);
    /* A monitor can be entered again, so its owner waits no more. */
    if (status.awaited.monitor && status.owner_own_tid &&
        status.owner_own_tid == jvm_thread_own_tid(jvm, thread))
        status.owner_own_tid = 0;
    return status;
}

/* A thread's memory goes to the next that starts, so only its tid tells them apart. */
uint64_t find_sampled_thread(const Jvm *jvm, const struct sample_record *sample)
{
    struct heap_reader reader = heap_reader_of(jvm);
    uint64_t thread = thread_at_pointer(&reader, sample->thread_pointer);
    return thread && jvm_thread_own_tid(jvm, thread) == sample->own_tid ? thread : 0;
}
