/*
 * Leaves a compiled Java method that was interrupted, on arm64. A prologue is
 * `sub sp, N; stp fp, lr, [sp, N - 16]`, or for a large frame `stp fp, lr, [sp, -16]!; sub sp, M`.
 * An epilogue undoes that, and polls before it returns.
 */
#pragma once

#include "arch/link.h"
#include "bpf/walk/hotspot/compiled.h"

#define MAX_FAR_EXIT_INSTRUCTIONS 6 /* from the load of the record to a jump through x8 */

enum frame_progress {
    FRAME_COMPLETE,
    FRAME_ABSENT,
    FRAME_RECORD_ONLY,
    FRAME_UNSAVED, /* full size, but fp and lr are in their registers */
    FRAME_UNKNOWN,
};

/* Where the prologue stores the record, in instructions from the pc; or NOT_FOUND. */
WALK_FUNCTION find_prologues_store(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return NOT_FOUND;
#pragma GCC unroll 1
    for (int index = -NEAR_INSTRUCTIONS; index <= NEAR_INSTRUCTIONS; index++) {
        if (a64_stores_record(instruction_at(walk, index)))
            return index;
    }
    return NOT_FOUND;
}

/* Checks of the receiver come before a prologue, and a barrier after it. Both have jumps. */
WALK_INLINE enum frame_progress prologue_progress(walk_ref ref, struct walk *walk)
{
    int store = find_prologues_store(ref);
    __u64 to_body = walk->current.frame_complete - registers_of(walk)->pc;
    if (store == NOT_FOUND)
        return to_body <= NEAR_INSTRUCTIONS * A64_SIZE ? FRAME_COMPLETE : FRAME_ABSENT;
    if (instruction_at(walk, store) != A64_PUSH_RECORD)
        return store > 0 ? FRAME_ABSENT : store == 0 ? FRAME_UNSAVED : FRAME_COMPLETE;
    if (store >= 0)
        return FRAME_ABSENT;
    bool has_grown = find_behind(ref, SP_LOWERED_BY_CONSTANT) < -store ||
                     find_behind(ref, EXACTLY(SP_LOWERED_BY_X8)) < -store;
    return has_grown ? FRAME_COMPLETE : FRAME_RECORD_ONLY;
}

/* After a scan. An indirect jump may be a switch, and the stubs jump away from a whole frame. */
WALK_INLINE bool scan_leaves_method(walk_ref ref, struct walk *walk)
{
    const struct code_scan *scan = &walk->scan;
    if (scan->has_called || scan->end != SCAN_AT_JUMP || scan->pc >= walk->current.stubs_begin)
        return !scan->has_called && scan->end == SCAN_AT_RETURN;
    if (a64_is_direct_jump(scanned_instruction(walk, 0)))
        return !follow_jump(ref);
    return scan->return_place || find_behind(ref, LOAD_OF_RECORD) <= MAX_FAR_EXIT_INSTRUCTIONS;
}

/* Barriers make records of their own inside a frame, but go on where an epilogue leaves. */
WALK_INLINE enum frame_progress body_progress(walk_ref ref, struct walk *walk)
{
    __u32 next = instruction_at(walk, 0);
    if (a64_stores_record(next) && next != A64_PUSH_RECORD) /* an entry in mid-loop */
        return FRAME_UNSAVED;
    if (in_return_poll_stub(ref, walk))
        return FRAME_ABSENT;
    if (find_behind(ref, LOAD_OF_RECORD) == 1 && a64_adds(next, A64_SP, A64_SP) &&
        instruction_at(walk, -1) != A64_POP_RECORD)
        return FRAME_UNSAVED;
    begin_scan(walk);
    scan_window(ref);
    if (!scan_leaves_method(ref, walk))
        return FRAME_COMPLETE;
    if (!walk->scan.return_place)
        return FRAME_ABSENT;
    return next == A64_POP_RECORD ? FRAME_RECORD_ONLY : FRAME_COMPLETE;
}

/* A method handle's intrinsic only jumps, but a GC barrier in it may make a record. */
WALK_INLINE enum frame_progress intrinsic_progress(struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    if (instruction_at(walk, -1) == A64_PUSH_RECORD)
        return FRAME_RECORD_ONLY;
    if (!fp_has_link(walk))
        return FRAME_ABSENT;
    return regs->fp == regs->sp ? FRAME_RECORD_ONLY : FRAME_UNKNOWN;
}

/* Returns an enum frame_progress for the interrupted nmethod in walk->current. */
WALK_FUNCTION compiled_frame_progress(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return FRAME_UNKNOWN;
    __u64 pc = registers_of(walk)->pc;
    if (!read_code_around(walk, pc))
        return FRAME_UNKNOWN;
    if (walk->current.frame_words == 0)
        return intrinsic_progress(walk);
    return pc < walk->current.frame_complete ? prologue_progress(ref, walk)
                                             : body_progress(ref, walk);
}

/* Tells whether the pc is in a trampoline through which the nmethod makes a call. */
WALK_INLINE bool in_own_trampoline(struct walk *walk)
{
    __u64 link = link_address(walk);
    return registers_of(walk)->pc >= walk->current.stubs_begin &&
           link > walk->current.range.start && link <= walk->current.stubs_begin;
}

/* The nmethod is in walk->current. */
WALK_INLINE bool step_interrupted_nmethod(walk_ref ref, struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    if (in_own_trampoline(walk))
        return enter_caller(walk, regs->lr, regs->sp, regs->fp);

    int progress = compiled_frame_progress(ref);
    bool in_body = progress == FRAME_COMPLETE && regs->pc >= walk->current.frame_complete;
    emit_compiled(walk, in_body ? RAW_COMPILED_TOP : RAW_COMPILED_EDGE, regs->pc);
    if (progress == FRAME_COMPLETE)
        return leave_padded_frame(ref);
    if (progress == FRAME_ABSENT || progress == FRAME_UNSAVED) {
        __u64 words = progress == FRAME_UNSAVED ? walk->current.frame_words : 0;
        return return_to_java_by_link(ref, regs->sp + words * WORD, WALK_LOST_IN_COMPILED);
    }
    if (progress == FRAME_UNKNOWN || !is_java_caller(caller_below(ref, walk, regs->sp + 2 * WORD)))
        return stop(walk, WALK_LOST_IN_COMPILED);
    return return_through(walk, regs->sp + 2 * WORD, FP_BELOW_RETURN);
}
