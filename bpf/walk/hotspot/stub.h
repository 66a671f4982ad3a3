/* Frames of HotSpot's stubs: generated code that is no Java method, with frames of many shapes. */
#pragma once

#include "bpf/walk/hotspot/anchor.h"

#define MAX_STUB_FRAME 8192 /* room for all registers, AVX-512 included */

/* The pc goes along, as an offset in the code cache, since one blob may hold many stubs. */
WALK_INLINE void emit_stub(struct walk *walk, __u64 blob_name, enum blob_kind kind)
{
    __u32 offset = native_address(&walk->sample.cursor) - walk->jvm.code_cache.start;
    emit(walk, RAW_STUB, blob_name, offset, kind);
}

WALK_INLINE bool leave_by_own_fp(struct walk *walk, __u32 words)
{
    return return_through(walk, registers_of(walk)->fp + words * WORD, words);
}

/* The first Java frame returns to the call stub, which has an ordinary frame with fp. */
WALK_FUNCTION step_call_stub(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct registers *regs = registers_of(walk);
    emit(walk, RAW_CALL_STUB, regs->pc, 0, 0);
    walk->sample.cursor.called_java = false;
    if (regs->fp - regs->sp > MAX_STUB_FRAME)
        return stop(walk, WALK_LOST_IN_STUB);
    walk->sample.cursor.anchor_source = regs->fp;
    return return_through(walk, regs->fp + 2 * WORD, FP_BELOW_RETURN);
}

/* Java returns into the upcall stub in walk->current, which has a frame with fp. */
WALK_FUNCTION leave_upcall(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct registers *regs = registers_of(walk);
    if (regs->fp - regs->sp > MAX_STUB_FRAME)
        return stop(walk, WALK_BAD_JAVA_CALLER);
    walk->sample.cursor.called_java = false;
    take_upcall_anchor(walk);
    return leave_by_own_fp(walk, FP_BELOW_RETURN);
}

WALK_INLINE bool leave_safepoint_handler(struct walk *walk)
{
    __u64 cfa = registers_of(walk)->sp + walk->current.frame_words * WORD;
    bool goes_on = return_through(walk, cfa, FP_BELOW_RETURN);
    resume_without_call(walk);
    return goes_on;
}
