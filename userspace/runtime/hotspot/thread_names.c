/*
 * A name is read some time after its sample, and may have changed in between. So a sample gets a
 * name only if its thread had that one both before and after it, or if it is the thread's first.
 * Reading a name takes some 25 reads of the JVM's memory. Seeing that the thread still points to
 * the same string takes two, and serves all of its samples up to that moment.
 */
#include "runtime/hotspot/thread_names.h"

#include "base/aging_table.h"
#include "base/clock.h"
#include "runtime/hotspot/thread_status.h"

#include <string.h>

#define RETRY_NS (10 * MILLISECOND_NS) /* after a collection was in the way */
#define MAX_WAIT_NS (5 * SECOND_NS)

/*
 * A thread that is renamed twice within this time gets no name until it keeps one for as long.
 * Such names are those of requests or tasks, and a profile would have thousands.
 */
#define SETTLING_NS (60 * SECOND_NS)

typedef struct {
    char *name;    /* NULL if it is no Java thread, or has ended */
    uint64_t slot; /* outside the heap; it points to the java.lang.Thread */
    uint64_t string;
    bool is_own_work; /* the thread has made it itself, and not long ago */
} Reading;

typedef struct {
    uint64_t thread_pointer;
    uint64_t met_ns;
    char kernel_name[TASK_NAME_SIZE]; /* in the last sample that got the name */
    Reading last;
    uint64_t from_ns, until_ns; /* the thread had the name throughout */
    char *earlier_name;
    uint64_t earlier_from_ns, earlier_until_ns;
    uint64_t renamed_ns; /* when that was found, or 0 */
    uint64_t read_ns;    /* when no collection was in the way last, or 0 */
    uint64_t retry_ns;
} KnownThread;

struct ThreadNames {
    const Jvm *jvm;
    AgingTable *by_tid; /* of KnownThread */
};

static size_t known_size(const void *known)
{
    return sizeof(KnownThread) + MAX_STRING_CHARACTERS;
}

static void free_known(void *data)
{
    g_autofree KnownThread *known = data;
    g_free(known->last.name);
    g_free(known->earlier_name);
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

/* A thread's creator makes its first name. The main thread, which has none, makes its own. */
static bool is_own_work(const Jvm *jvm, uint64_t thread, uint64_t string, const char *name)
{
    uint64_t buffer = thread + jvm->layout.tlab.place;
    return !g_str_equal(name, "main") &&
           string >= vm_read(jvm->memory, buffer, jvm->layout.tlab_start) &&
           string < vm_read(jvm->memory, buffer, jvm->layout.tlab_top);
}

/* Returns false if a collection is in the way. */
static bool read_name(const Jvm *jvm, const struct sample_record *sample, Reading *reading)
{
    uint64_t thread = find_sampled_thread(jvm, sample);
    struct heap_reader reader = heap_reader_of(jvm);
    g_autofree char *name = NULL;
    uint64_t string = 0;
    while (thread && needs_look(&reader)) {
        string = object_in_field(&reader, thread_object_of(&reader, thread), jvm->fields.name);
        g_free(name);
        name = look_at_string(jvm, &reader, string);
    }
    if (!reader.is_certain || !name)
        return !(thread && is_worth_another_try(&reader)) && !memory_is_paused(jvm->memory);

    uint64_t member = thread + jvm->java.thread_object;
    uint64_t slot = jvm->java.has_handles ? memory_pointer(jvm->memory, member) : member;
    bool is_own = is_own_work(jvm, thread, string, name);
    /* The thread may have ended meanwhile, and another have taken its memory. */
    if (jvm_thread_own_tid(jvm, thread) == sample->own_tid)
        *reading = (Reading){g_steal_pointer(&name), slot, string, is_own};
    return reading->name || !memory_is_paused(jvm->memory);
}

/* A collection can only make this false, so it needs no look. */
static bool has_same_string(const Jvm *jvm, const Reading *last)
{
    struct heap_reader reader = heap_reader_of(jvm);
    uint64_t object = resolve_reference(&reader, heap_word(&reader, last->slot));
    return object_in_field(&reader, object, jvm->fields.name) == last->string;
}

static bool stands_still(const struct sample_record *sample)
{
    return sample->epoch == EPOCH_OF_STILL_THREAD;
}

static void note_rename(KnownThread *known, uint64_t from_ns, uint64_t now_ns)
{
    bool is_restless =
        known->renamed_ns && now_ns < MAX(known->renamed_ns, known->from_ns) + SETTLING_NS;
    g_free(known->earlier_name);
    known->earlier_name = g_steal_pointer(&known->last.name);
    known->earlier_from_ns = known->from_ns;
    known->earlier_until_ns = known->until_ns;
    known->from_ns = is_restless ? now_ns + SETTLING_NS : from_ns;
    known->renamed_ns = now_ns;
}

static void take_reading(KnownThread *known, const struct sample_record *sample, Reading reading,
                         uint64_t now_ns)
{
    uint64_t from_ns = stands_still(sample) ? sample->time_ns : now_ns;
    if (!known->last.name)
        known->from_ns = reading.is_own_work ? from_ns : 0;
    else if (!g_str_equal(reading.name, known->last.name))
        note_rename(known, from_ns, now_ns);
    g_free(known->last.name);
    known->last = reading;
    known->until_ns = now_ns;
}

static void read_again(const Jvm *jvm, KnownThread *known, const struct sample_record *sample,
                       uint64_t now_ns)
{
    Reading reading = {0};
    if (!read_name(jvm, sample, &reading)) {
        known->retry_ns = now_ns + RETRY_NS;
        return;
    }
    known->read_ns = now_ns;
    if (reading.name)
        take_reading(known, sample, reading, now_ns);
}

static bool is_due(const KnownThread *known, const struct sample_record *sample, uint64_t now_ns)
{
    if (now_ns < known->retry_ns || now_ns < known->from_ns)
        return false;
    if (!known->read_ns)
        return true;
    if (known->last.name || stands_still(sample))
        return sample->time_ns > MAX(known->until_ns, known->read_ns);
    /* It may yet become a Java thread, but that is less likely the older it is. */
    return sample->time_ns > known->read_ns + MIN(known->read_ns - known->met_ns, MAX_WAIT_NS);
}

static KnownThread *find_thread(ThreadNames *names, const struct sample_record *sample,
                                uint64_t now_ns)
{
    aging_table_age(names->by_tid, now_ns);
    KnownThread *known = aging_table_find(names->by_tid, sample->own_tid);
    if (!known || known->thread_pointer != sample->thread_pointer) {
        known = g_new(KnownThread, 1);
        *known = (KnownThread){.thread_pointer = sample->thread_pointer, .met_ns = now_ns};
        aging_table_put(names->by_tid, sample->own_tid, known);
    }
    if (!is_due(known, sample, now_ns))
        return known;
    /* In time, another string could come to be at that address. */
    if (known->last.name && now_ns < known->read_ns + SETTLING_NS &&
        has_same_string(names->jvm, &known->last))
        known->until_ns = now_ns;
    else
        read_again(names->jvm, known, sample, now_ns);
    return known;
}

/* HotSpot gives the kernel a name's start, or from JDK 26 its two ends with ".." between. */
static bool is_short_for(const char *kernel_name, const char *name)
{
    g_autofree char *start = g_strndup(kernel_name, TASK_NAME_SIZE - 1);
    if (strncmp(name, start, TASK_NAME_SIZE - 1) == 0)
        return true;
    const char *dots = strstr(start, "..");
    return dots && strncmp(name, start, dots - start) == 0 && g_str_has_suffix(name, dots + 2);
}

/* Where no read came after the sample, or it found a new name, the kernel's name may decide. */
static const char *name_at(KnownThread *known, const struct sample_record *sample)
{
    const char *name = known->last.name;
    const char *earlier = known->earlier_name;
    const char *kernel_name = sample->thread_name;
    if (!name)
        return NULL;
    if (sample->time_ns < known->from_ns) {
        bool had_earlier =
            earlier && sample->time_ns >= known->earlier_from_ns &&
            (sample->time_ns <= known->earlier_until_ns ||
             (sample->time_ns < known->renamed_ns && is_short_for(kernel_name, earlier) &&
              !is_short_for(kernel_name, name)));
        return had_earlier ? earlier : NULL;
    }
    if (strncmp(known->kernel_name, kernel_name, TASK_NAME_SIZE) == 0)
        return name;
    /* If the two names went together so far, the thread had another between two reads. */
    if (!is_short_for(kernel_name, name) &&
        (sample->time_ns > known->until_ns || is_short_for(known->kernel_name, name)))
        return NULL;
    memcpy(known->kernel_name, kernel_name, TASK_NAME_SIZE);
    return name;
}

const char *thread_names_find(ThreadNames *names, const struct sample_record *sample,
                              uint64_t now_ns)
{
    const char *name = name_at(find_thread(names, sample, now_ns), sample);
    return name && *name ? name : NULL;
}

bool thread_names_are_worth_waiting_for(ThreadNames *names, const struct sample_record *sample,
                                        uint64_t now_ns)
{
    const KnownThread *known = find_thread(names, sample, now_ns);
    if (stands_still(sample))
        return now_ns < known->retry_ns;
    return !known->read_ns && now_ns < known->met_ns + MAX_WAIT_NS;
}
