/*
 * Threads are read one after another, so a cycle of owners may never have existed all at once. It
 * is a deadlock if it is read again while none of its threads runs.
 */
#include "capture/collector_state.h"
#include "capture/dump/reading.h"

/* A thread that waits for a monitor wakes now and then, to check it. */
#define ATTEMPTS 50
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

static bool is_deadlock(const JvmReading *jvm, const GPtrArray *cycle, Collector *collector,
                        int *attempts_left)
{
    while (!read_at_once(jvm, cycle, collector)) {
        if (!is_closed(jvm, cycle) || --*attempts_left < 0)
            return false;
        g_usleep(PAUSE_US);
    }
    return is_closed(jvm, cycle);
}

void jvm_reading_find_deadlocks(JvmReading *jvm, Collector *collector)
{
    g_autoptr(GPtrArray) cycles = dumped_jvm_find_cycles(jvm->dumped);
    int attempts_left = ATTEMPTS + (int)cycles->len;
    for (guint i = 0; i < cycles->len; i++) {
        if (is_deadlock(jvm, cycles->pdata[i], collector, &attempts_left))
            g_ptr_array_add(jvm->dumped->deadlocks, g_ptr_array_ref(cycles->pdata[i]));
    }
}
