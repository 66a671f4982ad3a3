/*
 * Gets past native code that cannot be walked. When Java calls out, the JVM notes the calling frame
 * in the thread's JavaFrameAnchor. When native code calls back, that moves to a JavaCallWrapper,
 * or to the frame of an upcall stub.
 */
#pragma once

#include "bpf/walk/hotspot/return_address.h"

/* The slot was only inferred from other threads, so the JavaThread must own this very stack. */
WALK_INLINE __u64 current_java_thread(struct walk *walk)
{
    const struct anchor_layout *layout = &walk->jvm.anchors;
    __u64 pointer = thread_pointer(walk);
    __u64 thread = 0;
    __u64 base = 0;
    __u64 size = 0;
    bool read = pointer && layout->thread_slot &&
                read_memory(walk, pointer + layout->thread_slot, &thread, WORD) &&
                read_memory(walk, thread + layout->stack_base, &base, WORD) &&
                read_memory(walk, thread + layout->stack_size, &size, WORD);
    return read && base - registers_of(walk)->sp < size ? thread : 0;
}

WALK_INLINE void take_thread_anchor(struct walk *walk)
{
    const struct anchor_layout *layout = &walk->jvm.anchors;
    struct java_anchor *anchor = &walk->sample.cursor.anchor;
    __u64 thread = current_java_thread(walk);
    __u64 address = thread + layout->in_thread;
    if (!thread || !read_memory(walk, address + layout->sp, &anchor->sp, WORD) ||
        !read_memory(walk, address + layout->fp, &anchor->fp, WORD) ||
        !read_memory(walk, address + layout->pc, &anchor->pc, WORD))
        anchor->sp = 0;
}

WALK_INLINE bool read_anchor_on_stack(struct walk *walk, __u64 address)
{
    const struct anchor_layout *layout = &walk->jvm.anchors;
    struct java_anchor *anchor = &walk->sample.cursor.anchor;
    return read_stack(walk, address + layout->sp, &anchor->sp) &&
           read_stack(walk, address + layout->fp, &anchor->fp) &&
           read_stack(walk, address + layout->pc, &anchor->pc);
}

WALK_INLINE void take_wrapper_anchor(struct walk *walk, __u64 call_stub_fp)
{
    __u64 wrapper = 0;
    if (!read_stack(walk, call_stub_fp - CALL_STUB_WRAPPER_SLOT * WORD, &wrapper) ||
        !read_anchor_on_stack(walk, wrapper + walk->jvm.anchors.in_wrapper))
        walk->sample.cursor.anchor.sp = 0;
}

/* The cursor is at an upcall stub that has called Java, and its blob was the last to be read. */
WALK_INLINE void take_upcall_anchor(struct walk *walk)
{
    struct blob_field offset = walk->jvm.upcall_data;
    walk->sample.cursor.anchor_source = ANCHOR_IN_CURSOR;
    if (!offset.size ||
        !read_anchor_on_stack(walk, registers_of(walk)->sp + blob_number(walk, offset)))
        walk->sample.cursor.anchor.sp = 0;
}

/* Makes the cursor's anchor that of the nearest Java frame which the walk has yet to reach. */
WALK_FUNCTION update_anchor(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return 0;
    struct walk_cursor *cursor = &walk->sample.cursor;
    __u64 source = cursor->anchor_source;
    cursor->anchor_source = ANCHOR_IN_CURSOR;
    if (source == ANCHOR_IN_THREAD)
        take_thread_anchor(walk);
    else if (source != ANCHOR_IN_CURSOR)
        take_wrapper_anchor(walk, source);
    return 0;
}

/*
 * An anchor need not have a pc, and one that it has may be anywhere in the calling code. On x86-64
 * the return address is always below its sp; on arm64, only if it has no pc.
 */
WALK_INLINE bool enter_anchored_frame(walk_ref ref, struct walk *walk)
{
    struct java_anchor *anchor = &walk->sample.cursor.anchor;
    __u64 pc = HAS_LINK_REGISTER ? anchor->pc : 0;
    if (anchor->sp < registers_of(walk)->sp + (HAS_LINK_REGISTER ? 0 : WORD) ||
        (!pc && !read_return_address(walk, anchor->sp - WORD, &pc)) || !find_blob(ref, pc) ||
        (anchor->pc && !contains(&walk->blob.range, anchor->pc)))
        return false;
    emit(walk, RAW_NATIVE_GAP, 0, 0, 0);
    bool goes_on = enter_caller(walk, pc, anchor->sp, anchor->fp);
    if (HAS_LINK_REGISTER && walk->blob.kind == BLOB_NMETHOD)
        resume_without_call(walk);
    return goes_on;
}

/* Called when a step has failed. Returns true if the walk can go on, from a Java frame. */
WALK_FUNCTION resume_at_anchor(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk || walk->sample.end == WALK_WHOLE || !walk->jvm.code_cache.end ||
        !walk->jvm.anchors.in_thread || walk->sample.cursor.called_java ||
        contains(&walk->jvm.code_cache, registers_of(walk)->pc))
        return false;
    update_anchor(ref); /* also for a pending walk: the thread will have moved on by then */
    /* Any other end may mean that the frames so far are wrong. */
    if (walk->sample.end != WALK_NO_UNWIND_RULE || !enter_anchored_frame(ref, walk))
        return false;
    walk->sample.end = WALK_TOO_DEEP;
    return true;
}
