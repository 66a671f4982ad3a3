/* References and classes of Java objects, within a look (bpf/java_reader.h). 0 is null. */
#pragma once

#include "bpf/java_zgc.h"

#define MARK_FORWARDED 3 /* both lock bits; the rest is the address of the object's copy */
#define MARK_CLASS_SHIFT 42
#define HASHED_NAME_BYTES 64 /* of a longer name, the last ones count */

HEAP_INLINE __u64 expand(const struct compression *compression, __u64 narrow)
{
    return narrow ? compression->base + (narrow << (compression->shift & 63)) : 0;
}

/* The address at which the object is now. */
HEAP_FUNCTION __u64 resolve_reference(struct heap_reader *reader, __u64 reference)
{
    enum collector_kind collector = reader->layout->collector;
    if (!reference || collector == COLLECTOR_PAUSING)
        return reference;
    if (collector == COLLECTOR_Z)
        return z_resolve(reader, reference);
    if (collector == COLLECTOR_GENERATIONAL_Z)
        return z_resolve_generational(reader, reference);
    /* The rest of a mark changes with each locking, so it stays out of the trail. */
    __u64 mark = peek(reader, reference, WORD);
    bool has_moved = (mark & MARK_FORWARDED) == MARK_FORWARDED && mark != MARK_FORWARDED;
    return add_to_trail(reader, has_moved ? mark - MARK_FORWARDED : reference);
}

HEAP_INLINE __u64 object_in_field(struct heap_reader *reader, __u64 object, __u64 offset)
{
    const struct java_layout *layout = reader->layout;
    if (!object)
        return 0;
    __u64 reference =
        layout->has_narrow_references
            ? expand(&layout->references, heap_number(reader, object + offset, sizeof(__u32)))
            : heap_word(reader, object + offset);
    return resolve_reference(reader, reference);
}

/* The object that a member of a JavaThread or an ObjectMonitor stands for. */
HEAP_INLINE __u64 object_in_member(struct heap_reader *reader, __u64 member)
{
    __u64 word = heap_word(reader, member);
    return resolve_reference(reader, reader->layout->has_handles ? heap_word(reader, word) : word);
}

HEAP_FUNCTION __u64 class_of(struct heap_reader *reader, __u64 object)
{
    const struct java_layout *layout = reader->layout;
    if (!object)
        return 0;
    if (layout->header == HEADER_WIDE)
        return heap_word(reader, object + WORD);
    if (layout->header == HEADER_NARROW)
        return expand(&layout->classes, heap_number(reader, object + WORD, sizeof(__u32)));
    __u64 mark = peek(reader, object, WORD);
    if ((mark & MARK_FORWARDED) == MARK_FORWARDED)
        reader->is_lost = true;
    return expand(&layout->classes, add_to_trail(reader, mark >> MARK_CLASS_SHIFT));
}

/* `end` has the last bytes of the name, and zeros after them. */
HEAP_INLINE __u64 hash_name(const __u64 end[HASHED_NAME_BYTES / WORD], __u64 length)
{
    __u64 hash = length;
    for (int i = 0; i < HASHED_NAME_BYTES / WORD; i++)
        hash = stamp_mix(hash, end[i]);
    return hash;
}

/* 0 if it cannot be read. */
HEAP_FUNCTION __u64 hash_symbol(const struct heap_reader *reader, __u64 symbol)
{
    const struct java_layout *layout = reader->layout;
    __u64 end[HASHED_NAME_BYTES / WORD] = {0};
    __u64 length = peek(reader, symbol + layout->symbol_length, sizeof(__u16));
    __u64 size = length < HASHED_NAME_BYTES ? length : HASHED_NAME_BYTES;
    __asm__ volatile("" : "+r"(size)); /* the verifier must see the check below */
    if (size == 0 || size > HASHED_NAME_BYTES ||
        !read_jvm(reader, symbol + layout->symbol_body + length - size, end, size))
        return 0;
    return hash_name(end, length);
}

HEAP_INLINE __u64 class_symbol(const struct heap_reader *reader, __u64 klass)
{
    return peek(reader, klass + reader->layout->class_name, WORD);
}
