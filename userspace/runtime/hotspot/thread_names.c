/*
 * A name is read some time after its sample, and may have changed in between. Reading it for each
 * sample would cost too much. So it is read again when the kernel's name changes, and else at
 * intervals that grow while it stays the same. A new name counts from when it was read.
 */
#include "runtime/hotspot/thread_names.h"

#include "base/aging_table.h"
#include "base/clock.h"
#include "runtime/hotspot/thread_status.h"

#include <string.h>

/* The longest interval is the larger of these, which comes to 40 reads a second in a JVM. */
#define MAX_INTERVAL_NS SECOND_NS
#define MAX_INTERVAL_PER_THREAD_NS (25 * MILLISECOND_NS)

#define RETRY_NS (10 * MILLISECOND_NS) /* after a collection was in the way */
#define MAX_WAIT_NS SECOND_NS

/* A thread that is renamed twice within this time gets no name until it keeps one for as long. */
#define SETTLING_NS (60 * SECOND_NS)

typedef struct {
    uint64_t thread_pointer;
    char kernel_name[TASK_NAME_SIZE]; /* in the sample that led to the last read */
    bool is_read;                     /* no collection was in the way, at least once */
    char *name;                       /* NULL if it is no Java thread */
    uint64_t since_ns;                /* when that name was first read */
    uint64_t renamed_ns;              /* likewise, or 0 if it is the first */
    uint64_t valid_from_ns;           /* for samples */
    uint64_t due_ns;                  /* a later sample has it read again */
} KnownThread;

struct ThreadNames {
    const Jvm *jvm;
    AgingTable *by_tid; /* of KnownThread */
};

static size_t known_size(const void *known)
{
    return sizeof(KnownThread) + MAX_STRING_CHARACTERS;
}

static void free_known(void *known)
{
    g_free(((KnownThread *)known)->name);
    g_free(known);
}

static const AgingRules AGING = {2 * SETTLING_NS, 4 << 20, known_size, free_known};

ThreadNames *thread_names_new(const Jvm *jvm)
{
    return g_memdup2(&(ThreadNames){jvm, aging_table_new(&AGING)}, sizeof(ThreadNames));
}

void thread_names_free(ThreadNames *names)
{
    aging_table_free(names->by_tid);
    g_free(names);
}

/* A thread's creator makes its first name. One that it made itself, just now, may be a passing one.
 */
static bool has_just_allocated(const Jvm *jvm, uint64_t thread, uint64_t object)
{
    uint64_t buffer = thread + jvm->layout.tlab.place;
    return object >= vm_read(jvm->memory, buffer, jvm->layout.tlab_start) &&
           object < vm_read(jvm->memory, buffer, jvm->layout.tlab_top);
}

typedef struct {
    char *name;
    bool is_fresh;
} Reading;

/* Returns false if a collection is in the way. */
static bool read_name(const Jvm *jvm, const struct sample_record *sample, Reading *reading)
{
    uint64_t thread = find_sampled_thread(jvm, sample);
    if (!thread)
        return !memory_is_paused(jvm->memory);
    struct heap_reader reader = heap_reader_of(jvm);
    g_autofree char *name = NULL;
    uint64_t string = 0;
    while (needs_look(&reader)) {
        string = object_in_field(&reader, thread_object_of(&reader, thread), jvm->fields.name);
        g_free(name);
        name = look_at_string(jvm, &reader, string);
    }
    /* The thread may have ended meanwhile, and another have taken its memory. */
    if (reader.is_certain && name && jvm_thread_own_tid(jvm, thread) == sample->own_tid)
        *reading = (Reading){g_steal_pointer(&name), has_just_allocated(jvm, thread, string)};
    return reader.is_certain;
}

static void take_name(KnownThread *known, const struct sample_record *sample, Reading reading,
                      uint64_t now_ns)
{
    bool is_renamed = known->name;
    bool is_restless = known->renamed_ns && now_ns < known->renamed_ns + SETTLING_NS;
    bool was_there = !is_renamed && (!reading.is_fresh || sample->epoch == EPOCH_OF_STILL_THREAD);
    g_free(known->name);
    known->name = reading.name;
    known->since_ns = now_ns;
    known->renamed_ns = is_renamed ? now_ns : 0;
    known->valid_from_ns = was_there ? 0 : now_ns + (is_restless ? SETTLING_NS : 0);
}

static uint64_t next_interval(const Jvm *jvm, const KnownThread *known, uint64_t now_ns)
{
    uint64_t interval_ns = known->valid_from_ns > now_ns ? SETTLING_NS : now_ns - known->since_ns;
    if (interval_ns <= MAX_INTERVAL_NS)
        return interval_ns;
    uint64_t threads = vm_read_at_most(jvm->memory, 0, jvm->layout.thread_count, MAX_JAVA_THREADS);
    return MIN(interval_ns, MAX(MAX_INTERVAL_NS, threads * MAX_INTERVAL_PER_THREAD_NS));
}

/* What cannot be read, as of a thread that has ended, stays as it was last known. */
static void refresh(const Jvm *jvm, KnownThread *known, const struct sample_record *sample,
                    uint64_t now_ns)
{
    Reading reading = {0};
    memcpy(known->kernel_name, sample->thread_name, TASK_NAME_SIZE);
    if (!read_name(jvm, sample, &reading)) {
        known->due_ns = now_ns + RETRY_NS;
        return;
    }
    if (reading.name && g_strcmp0(reading.name, known->name) != 0)
        take_name(known, sample, reading, now_ns);
    else
        g_free(reading.name);
    known->is_read = true;
    known->due_ns = now_ns + next_interval(jvm, known, now_ns);
}

static const KnownThread *find_thread(ThreadNames *names, const struct sample_record *sample,
                                      uint64_t now_ns)
{
    aging_table_age(names->by_tid, now_ns);
    KnownThread *known = aging_table_find(names->by_tid, sample->own_tid);
    if (!known || known->thread_pointer != sample->thread_pointer) {
        known = g_new(KnownThread, 1);
        *known = (KnownThread){.thread_pointer = sample->thread_pointer, .since_ns = now_ns};
        aging_table_put(names->by_tid, sample->own_tid, known);
    }
    bool is_due = (known->is_read ? sample->time_ns : now_ns) >= known->due_ns;
    bool has_other_name = strncmp(known->kernel_name, sample->thread_name, TASK_NAME_SIZE) != 0;
    if (is_due || (has_other_name && known->valid_from_ns <= now_ns))
        refresh(names->jvm, known, sample, now_ns);
    return known;
}

const char *thread_names_find(ThreadNames *names, const struct sample_record *sample,
                              uint64_t now_ns)
{
    const KnownThread *known = find_thread(names, sample, now_ns);
    return known->name && *known->name && sample->time_ns >= known->valid_from_ns ? known->name
                                                                                  : NULL;
}

bool thread_names_are_worth_waiting_for(ThreadNames *names, const struct sample_record *sample,
                                        uint64_t now_ns)
{
    const KnownThread *known = find_thread(names, sample, now_ns);
    return !known->is_read && now_ns < known->since_ns + MAX_WAIT_NS;
}
