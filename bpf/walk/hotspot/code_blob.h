/* Finds and reads the CodeBlob that holds an address of HotSpot's code cache. */
#pragma once

#include "bpf/walk/hotspot/confirmations.h"

#define SEGMENT_FREE 0xff

/* Interrupts are off during a walk, and a fake JVM can make each of its look-ups the longest. */
#define MAX_HOPS_PER_WALK (4 * MAX_USER_FRAMES)

/* The first eight characters of a blob's name, as a little-endian word. */
#define NAME_WORD(s)                                                                               \
    ((__u64)(s)[0] | (__u64)(s)[1] << 8 | (__u64)(s)[2] << 16 | (__u64)(s)[3] << 24 |              \
     (__u64)(s)[4] << 32 | (__u64)(s)[5] << 40 | (__u64)(s)[6] << 48 | (__u64)(s)[7] << 56)

WALK_INLINE enum blob_kind blob_kind_of(__u64 name_word)
{
    if (name_word == NAME_WORD("nmethod") || name_word == NAME_WORD("native nmethod"))
        return BLOB_NMETHOD;
    if (name_word == NAME_WORD("vtable chunks") || name_word == NAME_WORD("InlineCacheBuffer"))
        return BLOB_FRAMELESS;
    if (name_word == NAME_WORD("I2C/C2I adapters"))
        return BLOB_ADAPTER;
    if (name_word == NAME_WORD("MethodHandles adapters"))
        return BLOB_HANDLE_ADAPTER;
    if (name_word == NAME_WORD("DeoptimizationBlob") || name_word == NAME_WORD("UncommonTrapBlob"))
        return BLOB_DEOPTIMIZER;
    if (name_word == NAME_WORD("upcall_stub"))
        return BLOB_UPCALL;
    return name_word == NAME_WORD("SafepointBlob") ? BLOB_SAFEPOINT : BLOB_STUB;
}

/* Leaves the address of the HeapBlock that holds `address` in walk->blob.range.start. */
WALK_FUNCTION find_block(walk_ref ref, __u64 address, __u64 heap_start, __u64 segment_map)
{
    struct walk *walk = walk_of(ref);
    if (!walk || walk->segment_hops >= MAX_HOPS_PER_WALK)
        return false;
    __u32 bits = walk->jvm.segment_bits & 31;
    __u64 segment = (address - heap_start) >> bits;
    for (int hop = 0; hop < MAX_SEGMENT_HOPS; hop++) {
        __u8 back = 0;
        walk->segment_hops++;
        if (!read_memory(walk, segment_map + segment, &back, 1) || back == SEGMENT_FREE)
            return false;
        if (back == 0) {
            walk->blob.range.start = heap_start + (segment << bits);
            return true;
        }
        segment -= back;
    }
    return false;
}

WALK_INLINE bool find_block_in_any_heap(walk_ref ref, struct walk *walk, __u64 address)
{
    for (int i = 0; i < MAX_CODE_HEAPS; i++) {
        const struct code_heap *heap = &walk->jvm.heaps[i];
        if (contains(&heap->reserved, address))
            return find_block(ref, address, heap->reserved.start, heap->segment_map);
    }
    return false;
}

WALK_INLINE __u64 header_word(const struct walk *walk, __u64 offset)
{
    KEEP_FOR_VERIFIER(offset);
    return *(const unaligned_word *)&walk->blob_header[offset % MAX_BLOB_HEADER];
}

/* Shifts, not branches: the verifier would follow every combination of field sizes. */
WALK_INLINE __s64 blob_number(const struct walk *walk, struct blob_field field)
{
    __u32 unused_bits = (64 - 8 * field.size) & 63;
    __u64 word = header_word(walk, walk->jvm.block_header_size + field.offset);
    return (__s64)(word << unused_bits) >> unused_bits;
}

WALK_INLINE __u64 blob_address(const struct walk *walk, struct blob_field field)
{
    __u64 is_offset = 1 - field.size / WORD;
    return blob_number(walk, field) + is_offset * walk->blob.range.start;
}

WALK_INLINE void decode_blob(struct walk *walk)
{
    const struct jvm_entry *jvm = &walk->jvm;
    struct blob *blob = &walk->blob;
    blob->range.start += jvm->block_header_size;
    blob->range.end = blob_address(walk, jvm->size);
    blob->name = blob_number(walk, jvm->name);
    blob->block_length = header_word(walk, 0);
    blob->frame_words = blob_number(walk, jvm->frame_size);
    blob->code_begin = blob_address(walk, jvm->code_begin);
    blob->frame_complete = blob->code_begin + blob_number(walk, jvm->frame_complete);
    blob->compile_id = blob_number(walk, jvm->compile_id);
    blob->original_pc_offset = blob_number(walk, jvm->original_pc);
    blob->stubs_begin = blob_address(walk, jvm->stubs_begin);
    blob->deopt_handler = blob_address(walk, jvm->deopt_handler);
    blob->deopt_mh_handler =
        jvm->deopt_mh_handler.size ? blob_address(walk, jvm->deopt_mh_handler) : 0;
}

/* Reads the header of the block at `block`, with that of the blob in it. False if it is free. */
WALK_INLINE bool read_block_header(struct walk *walk, __u64 block, __u64 blob_bytes)
{
    __u64 size = walk->jvm.block_header_size + blob_bytes;
    KEEP_FOR_VERIFIER(size);
    return size <= MAX_BLOB_HEADER && read_memory(walk, block, walk->blob_header, size) &&
           (__u8)header_word(walk, walk->jvm.block_used_offset) == true;
}

/* Names are no guide once kinds are exported: an AOT cache and new releases change them. */
WALK_INLINE bool find_blob_kind(struct walk *walk)
{
    if (walk->jvm.kind.size) {
        __u64 number = blob_number(walk, walk->jvm.kind);
        KEEP_FOR_VERIFIER(number);
        walk->blob.kind = walk->jvm.kinds[number % MAX_HOTSPOT_BLOB_KINDS];
        return true;
    }
    __u64 name_word = NAME_WORD("nmethod");
    bool is_known = walk->blob.name && walk->blob.name == walk->jvm.nmethod_name;
    if (!is_known && !read_memory(walk, walk->blob.name, &name_word, sizeof name_word))
        return false;
    if (name_word == NAME_WORD("nmethod"))
        walk->jvm.nmethod_name = walk->blob.name;
    walk->blob.kind = blob_kind_of(name_word);
    return true;
}

/* Leaves the blob in walk->blob. */
WALK_FUNCTION find_blob(walk_ref ref, __u64 address)
{
    struct walk *walk = walk_of(ref);
    if (!walk || !find_block_in_any_heap(ref, walk, address) ||
        !read_block_header(walk, walk->blob.range.start, walk->jvm.nmethod_size))
        return false;

    decode_blob(walk);
    return contains(&walk->blob.range, address) && find_blob_kind(walk);
}

/*
 * Tells whether the nmethod at `blob` is still the rule's. Its compile id alone is no proof, since
 * a freed header stays intact while other code fills the rest of its block. So the block must be in
 * use too. The end of an earlier blob can overwrite that flag and spare the id, but it then also
 * overwrites the block's length, which the rule keeps.
 */
WALK_INLINE bool nmethod_is_alive(struct walk *walk, __u64 blob, const struct frame_rule *rule)
{
    __u32 compile_id = rule->compile_id;
    if (is_confirmed(walk, compile_id))
        return true;
    struct blob_field id = walk->jvm.compile_id;
    if (!read_block_header(walk, blob - walk->jvm.block_header_size, id.offset + sizeof(__u32)) ||
        (__u8)header_word(walk, 0) != rule->unwind.fp_slot ||
        (__u32)header_word(walk, walk->jvm.block_header_size + id.offset) != compile_id)
        return false;
    confirm(walk, compile_id, walk->confirmed.walk_round);
    return true;
}

WALK_INLINE bool is_adapter(const struct blob *blob)
{
    return blob->kind == BLOB_ADAPTER || blob->kind == BLOB_HANDLE_ADAPTER;
}

WALK_INLINE bool is_deopt_handler(const struct blob *blob, __u64 pc)
{
    return pc == blob->deopt_handler || pc == blob->deopt_mh_handler;
}
