#include "runtime/hotspot/java_waits.h"

#include "base/aging_table.h"
#include "base/clock.h"
#include "runtime/hotspot/thread_status.h"

#include <string.h>

/* For each thread. Listing one takes a few microseconds, so this is under 1% of a core. */
#define OWNERS_INTERVAL_NS (MILLISECOND_NS / 2)

struct JavaWaits {
    const Jvm *jvm;
    LockOwners *owners;
    AgingTable *class_names; /* by stamped class */
};

static size_t name_size(const void *name)
{
    return strlen(name) + 1;
}

static const AgingRules AGING = {60 * SECOND_NS, 64 << 10, name_size, g_free};

JavaWaits *java_waits_new(const Jvm *jvm)
{
    JavaWaits waits = {jvm, lock_owners_new(jvm, OWNERS_INTERVAL_NS), aging_table_new(&AGING)};
    return g_memdup2(&waits, sizeof waits);
}

void java_waits_free(JavaWaits *waits)
{
    lock_owners_release(waits->owners);
    aging_table_free(waits->class_names);
    g_free(waits);
}

bool java_waits_read(JavaWaits *waits, const struct sample_record *sample, struct awaited *awaited,
                     uint32_t *owner_own_tid)
{
    const Jvm *jvm = waits->jvm;
    uint64_t thread = find_sampled_thread(jvm, sample);
    struct heap_reader reader = heap_reader_of(jvm);
    ThreadStatus status = {0};
    while (thread && needs_look(&reader))
        status = look_at_status(jvm, &reader, waits->owners, thread);
    *awaited = status.wait == JAVA_WAIT_NOTIFY ? (struct awaited){0} : status.awaited;
    *owner_own_tid = reader.is_certain ? status.owner_own_tid : 0;
    if (!reader.is_certain)
        keep_only_monitor(awaited);
    return !(thread && is_worth_another_try(&reader)) && !memory_is_paused(jvm->memory);
}

const char *java_waits_class_name(JavaWaits *waits, const struct sample_record *sample)
{
    if (!sample->awaited.klass)
        return NULL;
    aging_table_age(waits->class_names, sample->time_ns);
    char *name = aging_table_find(waits->class_names, sample->awaited.klass);
    if (!name && (name = awaited_class_name(waits->jvm, &sample->awaited)))
        aging_table_put(waits->class_names, sample->awaited.klass, name);
    return name;
}
