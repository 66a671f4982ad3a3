/* What one Java thread is doing, within a look (bpf/java_reader.h). */
#pragma once

#include "runtime/hotspot/java_threads.h"
#include "runtime/hotspot/lock_owners.h"

/* Bits of java.lang.Thread's threadStatus, which are those of JVMTI. */
enum {
    STATUS_ALIVE = 0x1,
    STATUS_TERMINATED = 0x2,
    STATUS_TIMED = 0x20,
    STATUS_SLEEPING = 0x40,
    STATUS_WAITING = 0x80,
    STATUS_IN_OBJECT_WAIT = 0x100,
    STATUS_PARKED = 0x200,
    STATUS_BLOCKED = 0x400,
};

typedef struct {
    /* The java.lang.Thread, and the one with its other fields. All is 0 if it is no Java thread. */
    uint64_t own_object, holder;
    uint64_t running_object; /* its virtual thread, if one is mounted */
    uint32_t bits;
    JavaWait wait;
    struct awaited awaited; /* also of a monitor in whose wait() it is */
    uint64_t awaited_object;
    uint32_t owner_own_tid;
} ThreadStatus;

ThreadStatus look_at_status(const Jvm *jvm, struct heap_reader *reader, LockOwners *owners,
                            uint64_t thread);

/* The JavaThread, or other HotSpot Thread, that was sampled. 0 if it has ended or is none. */
uint64_t find_sampled_thread(const Jvm *jvm, const struct sample_record *sample);
