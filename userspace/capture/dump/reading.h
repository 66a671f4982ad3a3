/*
 * Reads one thread into a dump. Nothing stops the thread, so its stack, state and locks are taken
 * only if the kernel says that it stood still from before the first of them until after the last.
 */
#pragma once

#include "capture/still_threads.h"
#include "profile/thread_dump.h"
#include "runtime/hotspot/java_threads.h"

typedef struct {
    ThreadDump *dump;
    DumpedJvm *dumped;
    Process *process;
    const Jvm *jvm;
    GPtrArray *java_threads;
    GPtrArray *threads;     /* of ThreadReading, in the order of dumped->threads */
    GHashTable *by_own_tid; /* the same */
    bool is_collecting;     /* as this round began, so that its heap cannot be read */
} JvmReading;

typedef struct {
    JvmReading *jvm;
    DumpedThread *dumped;
    JavaThread *java;
    struct listed_thread *listed; /* not owned */
    bool has_java;                /* `java` was read after `listed` */
    bool is_in_dump;              /* `dumped` is filled in */
    unsigned ticks;
} ThreadReading;

/* `listed` has the process's threads by their own tids. Only the JVM's list is read so far. */
JvmReading *jvm_reading_new(ThreadDump *dump, Process *process, const Jvm *jvm, GHashTable *listed);
void jvm_reading_free(JvmReading *jvm);

/* NULL if it has none. */
static inline ThreadReading *jvm_reading_thread(const JvmReading *jvm, uint32_t own_tid)
{
    return g_hash_table_lookup(jvm->by_own_tid, GUINT_TO_POINTER(own_tid));
}

/* Brings `listed` up to date, and the collector's mappings with it. */
void thread_reading_look_again(ThreadReading *thread, Collector *collector);

/* Brings `java` up to date, after that. */
void thread_reading_renew_java(ThreadReading *thread);

/* Changes the dump only if it returns STILL_READ. */
StillOutcome thread_reading_take_still(ThreadReading *thread, StillReader *reader, bool may_wait);

/* For a thread that stays on its CPU. */
void thread_reading_take_tick(ThreadReading *thread, const Profile *profile,
                              const StoredSample *tick);

/* For a thread that neither stood still nor met a tick. */
void thread_reading_give_up(ThreadReading *thread);

/* Takes out of the dump the threads that ended before they could be read. */
void jvm_reading_drop_ended(JvmReading *jvm);

/*
 * Adds to the dump each cycle of owners whose threads all stand still at once. Returns false if one
 * could be neither confirmed nor ruled out.
 */
bool jvm_reading_find_deadlocks(JvmReading *jvm, Collector *collector);
