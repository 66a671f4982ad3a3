/* Frames of HotSpot's stubs: generated code that is no Java method, with frames of many shapes. */
#pragma once

#include "bpf/walk/return_address.h"

#define MAX_STUB_PUSHES 24
#define MAX_STUB_FRAME 8192 /* room for all registers, AVX-512 included */

/* The nearest word that is surely this stub's return address; its distance from sp, or -1. */
WALK_FUNCTION find_pushed_return(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return -1;
    const struct registers *regs = registers_of(walk);
    for (int pushes = 0; pushes <= MAX_STUB_PUSHES; pushes++) {
        __u64 cfa = regs->sp + (pushes + 1) * WORD;
        if (called_current_blob(ref, cfa))
            return pushes;
        if (cfa == regs->fp + 2 * WORD)
            break; /* it has a frame, which ends here */
    }
    return -1;
}

/*
 * A stub that sets no fp leaves an older frame's there, and following that would skip callers
 * unnoticed. So fp is believed only if no other return address lies nearer at the stub's entry.
 */
WALK_INLINE bool leave_stub_by_fp(walk_ref ref, struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    __u64 cfa = regs->fp + 2 * WORD;
    if (regs->fp - regs->sp > MAX_STUB_FRAME)
        return stop(walk, WALK_LOST_IN_STUB);
    int caller = caller_below(ref, walk, cfa);
    bool is_near = regs->fp - regs->sp <= MAX_STUB_PUSHES * WORD;
    if (caller == CALLER_NONE || !(is_near || called_current_blob(ref, cfa)))
        return stop(walk, WALK_LOST_IN_STUB);
    return return_through(walk, cfa, FP_BELOW_RETURN);
}

WALK_FUNCTION leave_interrupted_stub(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct registers *regs = registers_of(walk);
    if (walk->current.kind == BLOB_ADAPTER)
        return leave_argument_shuffle(ref, WALK_LOST_IN_STUB, false);

    int pushes = walk->current.kind == BLOB_FRAMELESS ? -1 : find_pushed_return(ref);
    if (pushes >= 0) {
        __u64 cfa = regs->sp + (pushes + 1) * WORD;
        bool saved_fp = cfa == regs->fp + 2 * WORD || (pushes && (__u32)pushes + 1 == walk->current.frame_words);
        return return_through(walk, cfa, saved_fp ? FP_BELOW_RETURN : FP_UNCHANGED);
    }
    if (caller_below(ref, walk, regs->sp + WORD) != CALLER_NONE)
        return return_through(walk, regs->sp + WORD, FP_UNCHANGED);
    if (walk->current.kind == BLOB_FRAMELESS)
        return stop(walk, WALK_LOST_IN_STUB);
    return leave_stub_by_fp(ref, walk);
}

WALK_FUNCTION leave_calling_stub(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    __u64 cfa = registers_of(walk)->sp + walk->current.frame_words * WORD;
    if (walk->current.kind == BLOB_SAFEPOINT) {
        bool goes_on = return_through(walk, cfa, FP_BELOW_RETURN);
        walk->sample.cursor.interrupted = true;
        return goes_on;
    }
    if (walk->current.kind != BLOB_STUB)
        return stop(walk, WALK_LOST_IN_STUB);
    if ((__s32)walk->current.frame_words > 0 && caller_below(ref, walk, cfa) != CALLER_NONE)
        return return_through(walk, cfa, FP_BELOW_RETURN);
    return leave_stub_by_fp(ref, walk);
}

/* The stub is in walk->current. */
WALK_INLINE bool step_stub(walk_ref ref, struct walk *walk)
{
    /* Java returns into a stub only at a virtual thread's frozen frames or a foreign upcall. */
    if (walk->sample.cursor.called_java)
        return stop(walk, WALK_BAD_JAVA_CALLER);
    emit(walk, RAW_STUB, walk->current.name, 0, 0);
    return walk->sample.cursor.interrupted ? leave_interrupted_stub(ref) : leave_calling_stub(ref);
}

/* The first Java frame returns to the call stub, which has an ordinary frame with fp. */
WALK_INLINE bool step_call_stub(struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    emit(walk, RAW_CALL_STUB, regs->pc, 0, 0);
    walk->sample.cursor.called_java = false;
    if (regs->fp - regs->sp > MAX_STUB_FRAME)
        return stop(walk, WALK_LOST_IN_STUB);
    return return_through(walk, regs->fp + 2 * WORD, FP_BELOW_RETURN);
}
