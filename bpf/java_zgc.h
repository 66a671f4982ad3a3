/*
 * Turns ZGC's references into addresses. A reference has a colour, which tells whether its object
 * may have moved since it was written. The JVM mends it only at its next use or the next marking,
 * so most of an idle thread's are stale. A forwarding table then tells where the object went.
 */
#pragma once

#include "bpf/java_reader.h"

#define Z_GRANULE_BITS 21
/* A table is at most half full. The host goes further, since it would ask again in vain. */
#ifdef __bpf__
#define Z_MAX_PROBES 12
#else
#define Z_MAX_PROBES 64
#endif
#define Z_FROM_INDEX_SHIFT 46
#define Z_PAGE_IS_RELOCATED 1 /* in JDK 11's page table */

/* With generations, the colour is in the low 16 bits. */
#define Z_COLOUR_BITS 16
#define Z_REMAPPED_SHIFT 12
#define Z_REMEMBERED_BITS 0x30

/* The one by which ZGC places a table's entries. */
HEAP_INLINE __u32 z_hash(__u32 key)
{
    key = ~key + (key << 15);
    key ^= key >> 12;
    key *= 5;
    key ^= key >> 4;
    key *= 2057;
    return key ^ key >> 16;
}

HEAP_INLINE __u64 z_granule_word(struct heap_reader *reader, __u64 table, __u64 address)
{
    __u64 granule = (address & reader->layout->z.offset_mask) >> Z_GRANULE_BITS;
    return table ? heap_word(reader, table + granule * WORD) : 0;
}

/* Where the object at `address` is now, given its page's ZForwarding or 0. */
HEAP_FUNCTION __u64 z_forward(struct heap_reader *reader, __u64 forwarding, __u64 address)
{
    const struct z_layout *z = &reader->layout->z;
    if (!forwarding)
        return address;
    __u64 index = ((address & z->offset_mask) - heap_word(reader, forwarding + z->page_start)) >>
                  (heap_word(reader, forwarding + z->alignment_shift) & 63);
    __u64 mask = heap_word(reader, forwarding + z->entry_count) - 1;
    __u64 first = z_hash(index);
#pragma GCC unroll 1
    for (__u64 probe = 0; probe < Z_MAX_PROBES; probe++) {
        __u64 entry = heap_word(reader, forwarding + z->entries + ((first + probe) & mask) * WORD);
        if (!entry)
            break;
        if (entry >> Z_FROM_INDEX_SHIFT == index)
            return (address & ~z->offset_mask) | (entry >> 1 & z->offset_mask);
    }
    reader->is_lost = true;
    return 0;
}

/* Above the offset is a bit for each of two markings, and one for "remapped". Each maps the heap.
 */
HEAP_INLINE __u64 z_resolve(struct heap_reader *reader, __u64 reference)
{
    const struct z_layout *z = &reader->layout->z;
    __u64 good = heap_word(reader, z->good_mask);
    __u64 remapped = (z->offset_mask + 1) << 2;
    __u64 address = (reference & z->offset_mask) | good;
    if (reference & (good | remapped))
        return address;
    if (z_granule_word(reader, z->page_table, address) & Z_PAGE_IS_RELOCATED) {
        reader->is_lost = true;
        return 0;
    }
    return z_forward(reader, z_granule_word(reader, z->forwardings[Z_YOUNG], address), address);
}

/* One of the four "remapped" bits differs from the others: x86-64 sets it, and arm64 clears it. */
HEAP_INLINE __u64 z_remapped_bits(__u64 reference)
{
    return reference >> Z_REMAPPED_SHIFT & 0xf;
}

/*
 * That bit's number. Its low bit flips when the young generation begins to move, and its high bit
 * when the old one does. On x86-64 the address begins right above it, so it is the lowest.
 */
HEAP_INLINE __u64 z_phase(__u64 reference, bool is_inverted)
{
    __u64 bits = z_remapped_bits(is_inverted ? ~reference : reference);
    return bits & 1 ? 0 : bits & 2 ? 1 : bits & 4 ? 2 : 3;
}

HEAP_INLINE __u64 z_resolve_generational(struct heap_reader *reader, __u64 reference)
{
    const struct z_layout *z = &reader->layout->z;
    if (!(reference >> Z_COLOUR_BITS))
        return 0;
    __u64 good = heap_word(reader, z->good_mask);
    bool is_inverted = z_remapped_bits(good) & (z_remapped_bits(good) - 1);
    __u64 phase = z_phase(reference, is_inverted);
    __u64 address = reference >> (is_inverted ? Z_COLOUR_BITS : Z_REMAPPED_SHIFT + 1 + phase);
    __u64 stale = phase ^ z_phase(good, is_inverted);

    /* If both are stale, both "remembered" bits mark a reference between two old objects. */
    if (stale == (1 << Z_YOUNG | 1 << Z_OLD) &&
        (reference & Z_REMEMBERED_BITS) == Z_REMEMBERED_BITS)
        stale = 1 << Z_OLD;
    __u64 forwarding = 0;
    if (stale & 1 << Z_YOUNG)
        forwarding = z_granule_word(reader, z->forwardings[Z_YOUNG], address);
    if (!forwarding && stale & 1 << Z_OLD)
        forwarding = z_granule_word(reader, z->forwardings[Z_OLD], address);
    return z_forward(reader, forwarding, address);
}
