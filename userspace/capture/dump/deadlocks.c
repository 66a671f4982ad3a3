/*
 * Threads are read one after another, so a cycle of owners may never have existed all at once. It
 * is a deadlock if it is read again while none of its threads runs.
 */
#include "capture/collector_state.h"
#include "capture/dump/reading.h"

/* A thread that waits for a monitor wakes now and then, to check it. Collections take longer. */
#define MAX_PAUSES 500
#define PAUSE_US 2000

static ThreadReading *member(const JvmReading *jvm, const GPtrArray *cycle, guint index)
{
    const DumpedThread *dumped = cycle->pdata[index % cycle->len];
    return jvm_reading_thread(jvm, dumped->own_tid);
}

/* False if one of them ran meanwhile, or a collection was in the way. */
static bool read_at_once(const JvmReading *jvm, const GPtrArray *cycle, Collector *collector)
{
    for (guint i = 0; i < cycle->len; i++)
        thread_reading_look_again(member(jvm, cycle, i), collector);
    for (guint i = 0; i < cycle->len; i++) {
        g_auto(StillReader) reader = {.collector = collector};
        ThreadReading *thread = member(jvm, cycle, i);
        thread_reading_renew_java(thread);
        if (!thread->has_java || thread_reading_take_still(thread, &reader, false) != STILL_READ)
            return false;
    }
    for (guint i = 0; i < cycle->len; i++) {
        if (!thread_has_stood_still(collector->sampler, &member(jvm, cycle, i)->listed->thread))
            return false;
    }
    return true;
}

static bool is_closed(const JvmReading *jvm, const GPtrArray *cycle)
{
    for (guint i = 0; i < cycle->len; i++) {
        if (member(jvm, cycle, i)->dumped->owner != member(jvm, cycle, i + 1)->dumped)
            return false;
    }
    return true;
}

/* False if it stays closed, and is never read at once. */
static bool settle(const JvmReading *jvm, const GPtrArray *cycle, Collector *collector,
                   int *pauses_left)
{
    while (!read_at_once(jvm, cycle, collector) && is_closed(jvm, cycle)) {
        if (--*pauses_left < 0)
            return false;
        g_usleep(PAUSE_US);
    }
    return true;
}

bool jvm_reading_find_deadlocks(JvmReading *jvm, Collector *collector)
{
    g_autoptr(GPtrArray) cycles = dumped_jvm_find_cycles(jvm->dumped);
    int pauses_left = MAX_PAUSES;
    bool is_certain = true;
    for (guint i = 0; i < cycles->len; i++) {
        GPtrArray *cycle = cycles->pdata[i];
        if (!settle(jvm, cycle, collector, &pauses_left))
            is_certain = false;
        else if (is_closed(jvm, cycle))
            g_ptr_array_add(jvm->dumped->deadlocks, g_ptr_array_ref(cycle));
        else
            print_verbose("process %d: a cycle of %u threads was gone at a second look",
                          jvm->dumped->pid, cycle->len);
    }
    return is_certain;
}
