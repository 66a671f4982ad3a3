/* What a Java thread waits for, within a look (bpf/java_reader.h). */
#pragma once

#include "bpf/java_heap.h"

/*
 * The `klass` of struct awaited is more than an address. Its top bits are a stamp of the name,
 * which tells the class from one that takes its memory after it is unloaded.
 */
#define KLASS_STAMP 0xffff000000000000ULL
#define KLASS_ITSELF 1ULL /* the object is that class's java.lang.Class, and no instance of it */
#define KLASS_ADDRESS(klass) ((klass) & ~(KLASS_STAMP | KLASS_ITSELF))

#define MAX_PTHREAD_DISTANCE 8192 /* from the thread pointer; less than any thread's stack */

/* The HotSpot Thread that has this thread pointer, or 0. It need not be a JavaThread. */
HEAP_INLINE __u64 thread_at_pointer(const struct heap_reader *reader, __u64 pointer)
{
    const struct java_layout *layout = reader->layout;
    if (!layout->thread_slot || !pointer)
        return 0;
    __u64 thread = peek(reader, pointer + layout->thread_slot, WORD);
    __u64 os_thread = peek(reader, thread + layout->os_thread, WORD);
    __u64 pthread = peek(reader, os_thread + layout->pthread_id, WORD);
    return pointer - pthread < MAX_PTHREAD_DISTANCE ? thread : 0;
}

/* Its java.lang.Thread. Only that of a live JavaThread points back at it, so any other gives 0. */
HEAP_FUNCTION __u64 thread_object_of(struct heap_reader *reader, __u64 thread)
{
    const struct java_layout *layout = reader->layout;
    __u64 object = object_in_member(reader, thread + layout->thread_object);
    return object && heap_word(reader, object + layout->java_thread) == thread ? object : 0;
}

/* The virtual thread that is mounted on it, or else its own object. */
HEAP_INLINE __u64 running_object_of(struct heap_reader *reader, __u64 thread, __u64 own_object)
{
    __u64 offset = reader->layout->running_object;
    return offset ? object_in_member(reader, thread + offset) : own_object;
}

/* The class right below Object that this one is or extends. */
HEAP_INLINE __u64 root_class_of(const struct heap_reader *reader, __u64 klass)
{
    return peek(reader, KLASS_ADDRESS(klass) + reader->layout->root_class, WORD);
}

HEAP_INLINE bool is_synchronizer(const struct heap_reader *reader, __u64 klass)
{
    const __u64 *roots = reader->layout->synchronizer_roots;
    __u64 hash = hash_symbol(reader, class_symbol(reader, root_class_of(reader, klass)));
    return hash == roots[0] || hash == roots[1];
}

/* 0 if it has no name. */
HEAP_INLINE __u64 stamp_class(const struct heap_reader *reader, __u64 klass)
{
    __u64 symbol = class_symbol(reader, klass);
    __u64 hash = klass == KLASS_ADDRESS(klass) ? hash_symbol(reader, symbol) : 0;
    return hash ? klass | (stamp_mix(hash, symbol) & KLASS_STAMP) : 0;
}

HEAP_FUNCTION void note_awaited_class(struct heap_reader *reader, __u64 object,
                                      struct awaited *awaited)
{
    const struct java_layout *layout = reader->layout;
    __u64 klass = class_of(reader, object);
    __u64 mirrored =
        klass == layout->class_class ? heap_word(reader, object + layout->mirrored_class) : 0;
    __u64 stamped = stamp_class(reader, mirrored ?: klass);
    awaited->klass = stamped && mirrored ? stamped | KLASS_ITSELF : stamped;
}

/* These two fill in *awaited, and return the object. */
HEAP_INLINE __u64 look_at_monitor(struct heap_reader *reader, __u64 monitor,
                                  struct awaited *awaited)
{
    *awaited = (struct awaited){.kind = AWAITS_MONITOR, .monitor = monitor};
    __u64 object = object_in_member(reader, monitor + reader->layout->monitor_object);
    note_awaited_class(reader, object, awaited);
    return object;
}

HEAP_INLINE __u64 look_at_blocker(struct heap_reader *reader, __u64 running_object,
                                  struct awaited *awaited)
{
    *awaited = (struct awaited){0};
    __u64 blocker = object_in_field(reader, running_object, reader->layout->park_blocker);
    if (!blocker)
        return 0;
    awaited->blocker = blocker;
    note_awaited_class(reader, blocker, awaited);
    if (awaited->klass) {
        bool is_lock = !(awaited->klass & KLASS_ITSELF) && is_synchronizer(reader, awaited->klass);
        awaited->kind = is_lock ? AWAITS_SYNCHRONIZER : AWAITS_OTHER;
    }
    return blocker;
}

HEAP_INLINE void look_at_wait(struct heap_reader *reader, __u64 thread, struct awaited *awaited)
{
    *awaited = (struct awaited){0};
    __u64 own_object = thread_object_of(reader, thread);
    if (!own_object)
        return;
    __u64 monitor = heap_word(reader, thread + reader->layout->pending_monitor);
    if (monitor)
        look_at_monitor(reader, monitor, awaited);
    else
        look_at_blocker(reader, running_object_of(reader, thread, own_object), awaited);
}

/* After a look that is not certain. A monitor lies outside the heap. */
HEAP_INLINE void keep_only_monitor(struct awaited *awaited)
{
    __u64 monitor = awaited->monitor;
    *awaited =
        (struct awaited){.monitor = monitor, .kind = monitor ? AWAITS_MONITOR : AWAITS_UNKNOWN};
}
