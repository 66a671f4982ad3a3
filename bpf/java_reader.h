/*
 * Reads a JVM's heap while it runs. Like the walker, this is plain C for both BPF
 * (bpf/awaited.bpf.h) and the host (runtime/hotspot/java_objects.h).
 *
 * A collector may move an object between any two reads, and reuse its memory. So reads are grouped
 * in a look, which starts outside the heap and keeps no address from an earlier one:
 *
 *     struct heap_reader reader = {layout, memory};
 *     while (needs_look(&reader))
 *         result = ...;
 *     if (reader.is_certain)
 *         ...
 *
 * A look counts only if no pause for a collection overlapped it. ZGC and Shenandoah also move
 * objects between pauses, so there it must also have read exactly what the look before it read.
 */
#pragma once

#include "bpf/java_layout.h"
#include "bpf/method_stamp.h"

#include <stdbool.h>

#define HEAP_INLINE static inline __attribute__((always_inline))
#ifdef __bpf__
#define HEAP_FUNCTION static __attribute__((noinline))
#else
#define HEAP_FUNCTION static inline
#endif

#define MAX_LOOKS 3
#define IN_PAUSE (~0ULL)

struct heap_reader {
    const struct java_layout *layout;
    void *memory;      /* the host's */
    __u64 collections; /* when the look began, or IN_PAUSE */
    __u64 trail;       /* a hash of all that the look has read */
    __u64 last_trail;
    __u64 looks;
    bool is_lost; /* the look met an object that is on its way to another place */
    bool is_certain;
};

/* Each environment has its own. */
HEAP_INLINE bool read_jvm(const struct heap_reader *reader, __u64 address, void *to, __u32 size);

/* 0 if it cannot be read, which makes the next read fail too. */
HEAP_INLINE __u64 peek(const struct heap_reader *reader, __u64 address, __u32 size)
{
    __u64 number = 0;
    return read_jvm(reader, address, &number, size) ? number : 0;
}

HEAP_INLINE __u64 add_to_trail(struct heap_reader *reader, __u64 number)
{
    reader->trail = stamp_mix(reader->trail, number);
    return number;
}

HEAP_INLINE __u64 heap_number(struct heap_reader *reader, __u64 address, __u32 size)
{
    return add_to_trail(reader, peek(reader, address, size));
}

HEAP_INLINE __u64 heap_word(struct heap_reader *reader, __u64 address)
{
    return heap_number(reader, address, WORD);
}

HEAP_INLINE __u64 count_collections(const struct heap_reader *reader)
{
    __u64 count = peek(reader, reader->layout->collection_count, sizeof(__u32));
    return peek(reader, reader->layout->is_collecting, sizeof(bool)) ? IN_PAUSE : count;
}

/* There is always a first look, since what it finds outside the heap may be of use. */
HEAP_FUNCTION bool needs_look(struct heap_reader *reader)
{
    __u64 collections = count_collections(reader);
    if (reader->looks) {
        bool is_repeated = reader->looks > 1 && reader->trail == reader->last_trail;
        reader->is_certain = collections != IN_PAUSE && collections == reader->collections &&
                             !reader->is_lost &&
                             (reader->layout->collector == COLLECTOR_PAUSING || is_repeated);
        if (reader->is_certain || collections == IN_PAUSE || reader->looks == MAX_LOOKS)
            return false;
    }
    reader->collections = collections;
    reader->last_trail = reader->trail;
    reader->trail = 0;
    reader->is_lost = false;
    reader->looks++;
    return true;
}
