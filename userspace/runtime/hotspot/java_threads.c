#include "runtime/hotspot/java_threads.h"

#include "base/clock.h"
#include "runtime/hotspot/thread_status.h"

#define LIST_ATTEMPTS 4
#define OWNERS_INTERVAL_NS 20000 /* for each thread: several times what listing it takes */

#define MAX_READING_NS (10 * SECOND_NS) /* a true JVM's threads take 0.1 ms each */

/* For collections to end, in all. One in a stopped JVM never does. */
#define MAX_NAPS 1000
#define NAP_US 1000

static void clear_object(void *object)
{
    g_clear_pointer(&((JavaObject *)object)->class_name, g_free);
}

static void free_thread(void *data)
{
    JavaThread *thread = data;
    g_free(thread->name);
    clear_object(&thread->awaited);
    g_array_unref(thread->held);
    lock_owners_release(thread->owners);
    g_free(thread);
}

/* In jstack's words. */
static void name_state(JavaThread *thread, uint32_t bits)
{
    if (!(bits & STATUS_ALIVE))
        thread->state = bits & STATUS_TERMINATED ? "TERMINATED" : "NEW";
    else if (bits & STATUS_WAITING)
        thread->state = bits & STATUS_TIMED ? "TIMED_WAITING" : "WAITING";
    else
        thread->state = bits & STATUS_BLOCKED ? "BLOCKED" : "RUNNABLE";

    if (bits & (STATUS_BLOCKED | STATUS_IN_OBJECT_WAIT))
        thread->detail = "on object monitor";
    else if (bits & (STATUS_PARKED | STATUS_SLEEPING))
        thread->detail = bits & STATUS_PARKED ? "parking" : "sleeping";
}

/* Sets all that comes from its java.lang.Thread. */
static void look_at_thread(const Jvm *jvm, struct heap_reader *reader, const ThreadStatus *status,
                           JavaThread *thread)
{
    const JavaFields *fields = &jvm->fields;
    uint64_t name = object_in_field(reader, status->own_object, fields->name);
    thread->name = look_at_string(jvm, reader, name);
    thread->id = heap_word(reader, status->own_object + fields->id);
    thread->priority = (int)heap_number(reader, status->holder + fields->priority, sizeof(int));
    thread->is_daemon = heap_number(reader, status->holder + fields->is_daemon, sizeof(bool));
    if (status->running_object != status->own_object)
        thread->mounted_id = heap_word(reader, status->running_object + fields->id);
    name_state(thread, status->bits);
}

static JavaThread *find_thread(const GPtrArray *threads, uint32_t own_tid)
{
    for (guint i = 0; own_tid && i < threads->len; i++) {
        JavaThread *thread = threads->pdata[i];
        if (thread->own_tid == own_tid)
            return thread;
    }
    return NULL;
}

static JavaObject awaited_object(const Jvm *jvm, const ThreadStatus *status)
{
    return (JavaObject){
        .address = status->awaited_object,
        .class_name = awaited_class_name(jvm, &status->awaited),
        .monitor = status->awaited.monitor,
        .is_synchronizer = status->awaited.kind == AWAITS_SYNCHRONIZER,
    };
}

static bool holds(const JavaThread *owner, uint64_t monitor, uint64_t object)
{
    for (guint i = 0; i < owner->held->len; i++) {
        const JavaObject *held = &g_array_index(owner->held, JavaObject, i);
        if (held->monitor == monitor && (monitor || held->address == object))
            return true;
    }
    return false;
}

static void note_held(const Jvm *jvm, const JavaThread *owner, const ThreadStatus *waiter)
{
    if (holds(owner, waiter->awaited.monitor, waiter->awaited_object))
        return;
    JavaObject lock = awaited_object(jvm, waiter);
    g_array_append_val(owner->held, lock);
}

typedef enum {
    READ_DONE,
    READ_NO_JAVA_THREAD, /* not yet, no longer, or none that can be read soon */
    READ_DISTURBED,
} ReadOutcome;

/* Changes the thread only if it is done. */
static ReadOutcome read_thread(const Jvm *jvm, const GPtrArray *threads, JavaThread *thread)
{
    struct heap_reader reader = heap_reader_of(jvm);
    ThreadStatus status = {0};
    JavaThread seen = {0};
    while (needs_look(&reader)) {
        g_free(seen.name);
        seen = (JavaThread){.address = thread->address,
                            .own_tid = thread->own_tid,
                            .held = thread->held,
                            .owners = thread->owners};
        status = look_at_status(jvm, &reader, thread->owners, thread->address);
        if (status.own_object)
            look_at_thread(jvm, &reader, &status, &seen);
    }
    if (!reader.is_certain || !seen.name ||
        jvm_thread_own_tid(jvm, thread->address) != thread->own_tid) {
        g_free(seen.name);
        return is_worth_another_try(&reader) ? READ_DISTURBED : READ_NO_JAVA_THREAD;
    }
    seen.wait = status.wait;
    seen.awaited = awaited_object(jvm, &status);
    seen.owner = find_thread(threads, status.owner_own_tid);
    if (seen.owner)
        note_held(jvm, seen.owner, &status);
    g_free(thread->name);
    clear_object(&thread->awaited);
    *thread = seen;
    return READ_DONE;
}

/* Threads that start or end meanwhile may cut a list short. */
static GArray *list_all_threads(const Jvm *jvm)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(GArray) threads = jvm_list_threads(jvm, MAX_JAVA_THREADS);
        if (attempt == LIST_ATTEMPTS ||
            threads->len == vm_read(jvm->memory, 0, jvm->layout.thread_count))
            return g_steal_pointer(&threads);
    }
}

static GPtrArray *new_threads(const Jvm *jvm)
{
    g_autoptr(GArray) addresses = list_all_threads(jvm);
    g_autoptr(LockOwners) owners = lock_owners_new(jvm, OWNERS_INTERVAL_NS);
    GPtrArray *threads = g_ptr_array_new_with_free_func(free_thread);
    g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
    bool is_newest_first = !jvm->layout.thread_array.size;
    for (guint i = 0; i < addresses->len; i++) {
        uint64_t address =
            g_array_index(addresses, uint64_t, is_newest_first ? addresses->len - 1 - i : i);
        JavaThread thread = {.address = address, .own_tid = jvm_thread_own_tid(jvm, address)};
        /* A list that changes as it is read can have a thread twice. */
        if (!thread.own_tid || !g_hash_table_add(tids, GUINT_TO_POINTER(thread.own_tid)))
            continue;
        thread.owners = g_rc_box_acquire(owners);
        thread.held = g_array_new(false, false, sizeof(JavaObject));
        g_array_set_clear_func(thread.held, clear_object);
        g_ptr_array_add(threads, g_memdup2(&thread, sizeof thread));
    }
    return threads;
}

GPtrArray *java_threads_read(const Jvm *jvm)
{
    GPtrArray *threads = new_threads(jvm);
    uint64_t deadline_ns = clock_now_ns() + MAX_READING_NS;
    int naps = 0;
    for (guint i = 0; jvm_has_readable_objects(jvm) && i < threads->len; i++) {
        JavaThread *thread = threads->pdata[i];
        while (clock_now_ns() < deadline_ns &&
               read_thread(jvm, threads, thread) == READ_DISTURBED && naps++ < MAX_NAPS)
            g_usleep(NAP_US);
    }
    return threads;
}

bool java_threads_are_all(const Jvm *jvm, const GPtrArray *threads)
{
    uint64_t count = vm_read(jvm->memory, 0, jvm->layout.thread_count);
    return count <= MAX_JAVA_THREADS && count <= threads->len + threads->len / 4;
}

/* A lock is known to be held only through a thread that waits for it, so one is asked for each. */
static void review_held(const Jvm *jvm, const GPtrArray *threads, JavaThread *owner)
{
    g_array_set_size(owner->held, 0);
    for (guint i = 0; i < threads->len; i++) {
        const JavaThread *waiter = threads->pdata[i];
        if (waiter->owner != owner ||
            holds(owner, waiter->awaited.monitor, waiter->awaited.address))
            continue;
        struct heap_reader reader = heap_reader_of(jvm);
        ThreadStatus status = {0};
        while (needs_look(&reader))
            status = look_at_status(jvm, &reader, owner->owners, waiter->address);
        if (reader.is_certain && status.owner_own_tid == owner->own_tid)
            note_held(jvm, owner, &status);
    }
}

bool java_thread_read_again(const Jvm *jvm, const GPtrArray *threads, JavaThread *thread)
{
    if (!jvm_has_readable_objects(jvm) || read_thread(jvm, threads, thread) != READ_DONE)
        return false;
    if (thread->held->len)
        review_held(jvm, threads, thread);
    return true;
}

bool jvm_is_in_pause(const Jvm *jvm)
{
    struct heap_reader reader = heap_reader_of(jvm);
    return jvm_has_readable_objects(jvm) && count_collections(&reader) == IN_PAUSE;
}

/* The scheduler's first thread starts with the first virtual one, and initialises its class. */
bool jvm_has_virtual_threads(const Jvm *jvm)
{
    const HotspotLayout *layout = &jvm->layout;
    if (!jvm->java.running_object)
        return false;
    uint64_t worker = class_find_subclass(jvm, vm_read(jvm->memory, 0, layout->thread_class),
                                          "java/util/concurrent/ForkJoinWorkerThread");
    uint64_t carrier = class_find_subclass(jvm, worker, "jdk/internal/misc/CarrierThread");
    return carrier && memory_number(jvm->memory, carrier + layout->class_state.place, 1) ==
                          layout->initialised;
}
