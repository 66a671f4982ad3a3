/* Stamps a walk's interpreted frames. That takes nine reads, so a stamp is kept for its epoch. */
#pragma once

#include "bpf/method_stamp.h"
#include "bpf/walk/hotspot/code_blob.h"
#include "bpf/walk/rule_cache.h"
#include "bpf/walk_environment.bpf.h"

#define STAMPS_PER_CALL 64

_Static_assert(STAMPED_NAME_BYTES <= MAX_BLOB_HEADER, "no room for a name");

/* 0 if it cannot be read, which makes the next read fail too. */
WALK_INLINE __u64 read_number(struct walk *walk, __u64 address, __u32 size)
{
    __u64 number = 0;
    read_memory(walk, address, &number, size);
    return number;
}

WALK_INLINE __u32 read_epoch(struct walk *walk)
{
    __u32 counter = 0;
    __u64 address = walk->jvm.safepoint_counter;
    bool is_counted = address && read_memory(walk, address, &counter, sizeof counter);
    return is_counted ? counter | EPOCH_COUNTED : EPOCH_UNCOUNTED;
}

/* Mixes a Symbol into the workspace's stamp. */
WALK_FUNCTION stamp_symbol(walk_ref ref, __u64 symbol)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct method_fields *fields = &walk->jvm.method;
    __u8 *text = walk->blob_header;
    __u64 length = read_number(walk, symbol + fields->symbol_length, sizeof(__u16));
    __u64 size = length < STAMPED_NAME_BYTES ? length : STAMPED_NAME_BYTES;
    KEEP_FOR_VERIFIER(size);
    if (size == 0 || size > STAMPED_NAME_BYTES ||
        !read_memory(walk, symbol + fields->symbol_body + length - size, text, size))
        return false;
    *(unaligned_word *)(text + size) = 0;

    __u64 hash = stamp_mix(workspace_of(walk)->stamp, length);
    for (__u32 at = 0; at < STAMPED_NAME_BYTES && at < size; at += WORD)
        hash = stamp_mix(hash, *(const unaligned_word *)(text + at));
    workspace_of(walk)->stamp = hash;
    return true;
}

WALK_FUNCTION read_stamp(walk_ref ref, __u64 method)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return NO_STAMP;
    const struct method_fields *fields = &walk->jvm.method;
    __u64 const_method = read_number(walk, method + fields->const_method, WORD);
    __u64 size = fields->const_method_size;
    KEEP_FOR_VERIFIER(size);
    if (size > MAX_BLOB_HEADER || !read_memory(walk, const_method, walk->blob_header, size))
        return NO_STAMP;
    __u64 pool = header_word(walk, fields->constants);
    __u16 name_index = header_word(walk, fields->name_index);
    workspace_of(walk)->stamp = stamp_begin(const_method, header_word(walk, fields->code_size));

    __u64 holder = read_number(walk, pool + fields->pool_holder, WORD);
    __u64 method_name = read_number(walk, pool + fields->pool_size + name_index * WORD, WORD);
    __u64 class_name = read_number(walk, holder + fields->class_name, WORD);
    if (!stamp_symbol(ref, class_name) || !stamp_symbol(ref, method_name))
        return NO_STAMP;
    return stamp_finish(workspace_of(walk)->stamp);
}

/* Stamps share the rule cache, under addresses that no user code has. */
WALK_FUNCTION find_stamp(walk_ref ref, __u64 method)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return NO_STAMP;
    __u32 epoch = walk->sample.epoch;
    if (epoch != EPOCH_UNCOUNTED && recall_rule(walk, ~method) &&
        walk->found.rule.compile_id == epoch)
        return walk->found.rule.distance;

    __u32 stamp = read_stamp(ref, method);
    walk->found.rule = (struct frame_rule){.compile_id = epoch, .distance = stamp};
    if (epoch != EPOCH_UNCOUNTED && stamp != NO_STAMP)
        remember_rule(walk, ~method);
    return stamp;
}

/* Returns whether there are more frames. */
WALK_FUNCTION stamp_frames_from(walk_ref ref, __u32 first)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
#pragma GCC unroll 1
    for (int i = 0; i < STAMPS_PER_CALL; i++) {
        __u64 index = first + i;
        KEEP_FOR_VERIFIER(index);
        if (index >= walk->sample.user_frame_count)
            return false;
        struct raw_frame *frame = &walk->frames[index % MAX_USER_FRAMES];
        if (frame->kind == RAW_INTERPRETED)
            frame->blob_offset = find_stamp(ref, frame->address);
    }
    return true;
}

WALK_INLINE void stamp_interpreted_frames(walk_ref ref, struct walk *walk)
{
    if (!walk->jvm.code_cache.end || !walk->jvm.method.const_method_size)
        return;
    for (__u32 first = 0; first < MAX_USER_FRAMES && stamp_frames_from(ref, first);)
        first += STAMPS_PER_CALL;
}
