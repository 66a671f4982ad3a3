/*
 * Leaves HotSpot's x86-64 stubs. Most begin with `enter`, which is `push rbp; mov rbp, rsp`. One
 * that has not set fp leaves an older frame's there, and following that would skip callers
 * unnoticed. So each way to a frame's end needs evidence, and the strongest is tried first:
 *
 *   1. The code at the pc is making or removing the frame.
 *   2. A direct call to this blob has pushed the return address.
 *   3. The stub was jumped to or called through a pointer, and its kind tells its shape.
 *
 * Each ends_* function that returns true leaves the frame's end in walk->scan.
 */
#pragma once

#include "arch/adapter_frames.h"
#include "arch/stub_code.h"
#include "bpf/walk/hotspot/stub.h"

#define MAX_SCANNED_STUB_WORDS 96 /* SHA-256 with AVX2 saves fp above 70 words of its own */
#define MAX_FRAMELESS_STUB_BYTES 4096
#define CALL_STUB_REACH 256 /* bytes of its code, on each side of its call to Java */
#define CALL_STUB_SAVED_WORDS 12

WALK_INLINE bool ends_at(struct walk *walk, __u64 cfa, __u32 fp_slot)
{
    walk->scan.cfa = cfa;
    walk->scan.fp_slot = fp_slot;
    walk->scan.resumes = false;
    return true;
}

/* The JVM's native code calls only stubs that have no frame size. */
WALK_INLINE bool ends_at_caller(walk_ref ref, struct walk *walk, __u64 cfa, __u32 fp_slot)
{
    __u64 address = 0;
    if (!read_stack(walk, cfa - WORD, &address) ||
        (walk->current.frame_words && !contains(&walk->jvm.code_cache, address)))
        return false;
    return caller_at(ref, address) != CALLER_NONE && ends_at(walk, cfa, fp_slot);
}

/* For a place that is certain. C1's stubs write a throw's or a handler's address there. */
WALK_FUNCTION ends_at_caller_or_handler(walk_ref ref, __u64 cfa, __u32 fp_slot)
{
    struct walk *walk = walk_of(ref);
    __u64 address = 0;
    if (!walk)
        return false;
    if (ends_at_caller(ref, walk, cfa, fp_slot))
        return true;
    if ((__s32)walk->current.frame_words <= 0 || !read_stack(walk, cfa - WORD, &address) ||
        !find_blob(ref, address) || walk->blob.kind != BLOB_NMETHOD)
        return false;
    ends_at(walk, cfa, fp_slot);
    walk->scan.resumes = true;
    return true;
}

/* Returns the words from sp to the CFA at an edge of the frame, or -1 in the stub's body. */
WALK_INLINE int words_at_edge(const struct walk *walk, enum stub_progress progress)
{
    __s16 frame_words = (__s16)walk->current.frame_words;
    if (progress == STUB_RETURN_POPPED)
        return 0;
    if (progress == STUB_RETURN_ON_TOP)
        return 1;
    if (progress == STUB_FP_ON_TOP)
        return 2;
    if (progress == STUB_FP_UNSAVED && frame_words > 0)
        return frame_words;
    return progress == STUB_COPY_ON_TOP && frame_words > 0 ? frame_words + 1 : -1;
}

/* Tells whether the word below `cfa` is from a direct call to a stub that begins without enter. */
WALK_INLINE bool called_frameless_stub(walk_ref ref, struct walk *walk, __u64 cfa)
{
    return called_current_blob(ref, cfa) &&
           registers_of(walk)->pc - walk->call_target < MAX_FRAMELESS_STUB_BYTES &&
           !begins_with_enter(walk, walk->call_target);
}

/* Tells whether `fp` is that of a stub in this blob, which was called directly. */
WALK_INLINE bool ends_above_called_fp(walk_ref ref, struct walk *walk, __u64 fp)
{
    return fp - registers_of(walk)->sp <= MAX_STUB_FRAME &&
           called_current_blob(ref, fp + 2 * WORD) && ends_at(walk, fp + 2 * WORD, 2);
}

/* The word may be the return address, or the fp of a stub that needs its register, as SHA-2 does.
 */
WALK_FUNCTION ends_by_stack_word(walk_ref ref, __u32 index)
{
    struct walk *walk = walk_of(ref);
    __u64 word = 0;
    if (!walk)
        return false;
    __u64 address = registers_of(walk)->sp + index * WORD;
    if (!read_stack(walk, address, &word))
        return false;
    if (word - address <= MAX_SCANNED_STUB_WORDS * WORD)
        return ends_above_called_fp(ref, walk, word);
    bool is_whole = index && index + 1 == walk->current.frame_words;
    return contains(&walk->jvm.code_cache, word) &&
           called_frameless_stub(ref, walk, address + WORD) &&
           ends_at(walk, address + WORD, is_whole ? FP_BELOW_RETURN : FP_UNCHANGED);
}

WALK_FUNCTION ends_at_direct_call(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct registers *regs = registers_of(walk);
    if (called_frameless_stub(ref, walk, regs->sp + WORD))
        return ends_at(walk, regs->sp + WORD, FP_UNCHANGED);
    if (regs->fp - regs->sp > MAX_STUB_FRAME)
        return false;
    if (ends_above_called_fp(ref, walk, regs->fp))
        return true;
    if (called_frameless_stub(ref, walk, regs->fp + 3 * WORD)) /* the entry barrier pushes first */
        return ends_at(walk, regs->fp + 3 * WORD, 3);
    __u64 outer_fp = 0; /* AES-GCM with AVX-512 makes a second frame on JDK 21 */
    return read_stack(walk, regs->fp, &outer_fp) && ends_above_called_fp(ref, walk, outer_fp);
}

/* The scan passes neither the stub's frame size, nor the frame that fp points to. */
WALK_FUNCTION ends_among_pushes(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct registers *regs = registers_of(walk);
    for (__u32 index = 0; index < MAX_SCANNED_STUB_WORDS; index++) {
        if (regs->sp + index * WORD == regs->fp || (index && index == walk->current.frame_words))
            break;
        if (ends_by_stack_word(ref, index))
            return true;
    }
    return false;
}

/* After `leave` or `pop rbp`, the red zone still has the word that fp came from. */
WALK_INLINE bool may_have_popped_fp(struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    __u64 below = 0;
    return walk->sample.cursor.interrupted && read_stack(walk, regs->sp - WORD, &below) &&
           below == regs->fp;
}

/* For a blob that is one stub with a frame: a downcall's, C1's, C2's or the runtime's. */
WALK_INLINE bool ends_by_frame_shape(walk_ref ref, struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    if (may_have_popped_fp(walk) && ends_at_caller_or_handler(ref, regs->sp + WORD, FP_UNCHANGED))
        return true;
    bool enters = begins_with_enter(walk, walk->current.code_begin);
    bool has_own_fp = enters || regs->fp - regs->sp <= WORD;
    if (has_own_fp && regs->fp - regs->sp <= MAX_STUB_FRAME &&
        ends_at_caller_or_handler(ref, regs->fp + 2 * WORD, FP_BELOW_RETURN))
        return true;
    /* One that enters grows its frame in steps. Past native code without rules, fp is unknown. */
    return !(enters && walk->sample.cursor.interrupted) &&
           ends_at_caller(ref, walk, regs->sp + walk->current.frame_words * WORD, FP_BELOW_RETURN);
}

/* For a stub without a frame size. Those that unwind have no frame; native code calls the others.
 */
WALK_FUNCTION ends_without_frame_size(walk_ref ref, __u32 is_aligned)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct registers *regs = registers_of(walk);
    __u64 below_fp = regs->fp - regs->sp;
    bool near_call_stub =
        regs->pc + CALL_STUB_REACH - walk->jvm.call_stub_return < 2 * CALL_STUB_REACH;
    bool top_is_stale = near_call_stub && below_fp == CALL_STUB_SAVED_WORDS * WORD;
    if (!top_is_stale &&
        ends_at_caller(ref, walk, regs->sp + (1 + !!is_aligned) * WORD, FP_UNCHANGED))
        return true;
    bool has_own_fp = below_fp <= WORD || (near_call_stub && below_fp <= MAX_STUB_FRAME);
    __u64 cfa = regs->fp + 2 * WORD;
    int caller = has_own_fp ? caller_below(ref, walk, cfa) : CALLER_NONE;
    return (caller == CALLER_OTHER || (caller != CALLER_NONE && below_fp <= WORD)) &&
           ends_at(walk, cfa, FP_BELOW_RETURN);
}

WALK_INLINE bool find_stub_frames_end(walk_ref ref, struct walk *walk, enum stub_progress progress)
{
    const struct registers *regs = registers_of(walk);
    if (walk->current.kind == BLOB_FRAMELESS)
        return ends_at_caller(ref, walk, regs->sp + WORD, FP_UNCHANGED);
    int words = words_at_edge(walk, progress);
    __u32 fp_slot = progress == STUB_FP_ON_TOP ? FP_BELOW_RETURN : FP_UNCHANGED;
    if (walk->current.kind == BLOB_UPCALL) /* its caller may have no rules to be known by */
        return words >= 0 ? ends_at(walk, regs->sp + words * WORD, fp_slot)
                          : ends_at(walk, regs->fp + 2 * WORD, FP_BELOW_RETURN);
    if (words >= 0 && ends_at_caller_or_handler(ref, regs->sp + words * WORD, fp_slot))
        return true;
    if (ends_at_direct_call(ref) || ends_among_pushes(ref))
        return true;
    if (words >= 0)
        return false;
    return (__s32)walk->current.frame_words > 0
               ? ends_by_frame_shape(ref, walk)
               : ends_without_frame_size(ref, progress == STUB_ALIGNED_FOR_CALL);
}

WALK_INLINE bool leave_stub(walk_ref ref, struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    if (walk->current.kind == BLOB_ADAPTER && adapter_may_be_saving_registers(ref))
        return stop(walk, WALK_LOST_IN_STUB);
    if (is_adapter(&walk->current))
        return walk->sample.cursor.interrupted
                   ? leave_argument_shuffle(ref, WALK_LOST_IN_STUB, false)
                   : stop(walk, WALK_LOST_IN_STUB);
    enum stub_progress progress =
        walk->current.kind == BLOB_FRAMELESS ? STUB_IN_BODY : stub_progress(ref);
    if (progress == STUB_RETURN_IN_RDX)
        return return_by_rdx(ref, walk, regs->sp, WALK_LOST_IN_STUB);
    if (!find_stub_frames_end(ref, walk, progress))
        return stop(walk, WALK_LOST_IN_STUB);
    bool goes_on = return_through(walk, walk->scan.cfa, walk->scan.fp_slot);
    if (walk->scan.resumes)
        resume_without_call(walk);
    return goes_on;
}
