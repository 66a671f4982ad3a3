/* Leaves a compiled Java method that was interrupted, on x86-64. */
#pragma once

#include "bpf/walk/hotspot/compiled.h"

/* Tells whether the pc is in a trampoline through which the nmethod calls the interpreter. */
WALK_INLINE bool in_own_trampoline(walk_ref ref, struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    return regs->pc >= walk->current.stubs_begin && called_current_blob(ref, regs->sp + WORD) &&
           walk->call_target >= walk->current.stubs_begin;
}

/* The nmethod is in walk->current. */
WALK_INLINE bool step_interrupted_nmethod(walk_ref ref, struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    if (in_own_trampoline(ref, walk))
        return return_through(walk, regs->sp + WORD, FP_UNCHANGED);

    int progress = compiled_frame_progress(ref);
    bool in_body = progress == FRAME_COMPLETE && regs->pc >= walk->current.frame_complete;
    emit_compiled(walk, in_body ? RAW_COMPILED_TOP : RAW_COMPILED_EDGE, regs->pc);
    if (progress == FRAME_COMPLETE)
        return leave_padded_frame(ref);

    __u32 words = progress == FRAME_FP_UNSAVED  ? walk->current.frame_words
                  : progress == FRAME_FP_PUSHED ? 2
                                                : 1;
    __u64 cfa = regs->sp + words * WORD;
    if (!is_java_caller(caller_below(ref, walk, cfa)))
        return stop(walk, WALK_LOST_IN_COMPILED);
    return return_through(walk, cfa, progress == FRAME_FP_PUSHED ? FP_BELOW_RETURN : FP_UNCHANGED);
}
