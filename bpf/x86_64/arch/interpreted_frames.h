/* Leaves the newest interpreted frame, on x86-64. */
#pragma once

#include "arch/adapter_frames.h"
#include "bpf/walk/hotspot/interpreted.h"

/* The method has returned, so the sample is its caller's. */
WALK_INLINE bool finish_interpreter_exit(walk_ref ref, struct walk *walk, bool from_native)
{
    const struct registers *regs = registers_of(walk);
    __u64 pc = from_native ? regs->di : regs->r13;
    if (!is_java_caller(caller_at(ref, pc)) &&
        !(read_stack(walk, regs->sp, &pc) && is_java_caller(caller_at(ref, pc))))
        return stop(walk, WALK_LOST_IN_INTERPRETER);
    /* A method handle's adapter may have taken an argument off an interpreted caller's stack. */
    __u64 sp = from_native ? regs->r11 : regs->bx;
    return enter_caller(walk, pc, sp + WORD == regs->sp ? regs->sp : sp, regs->fp);
}

WALK_INLINE bool finish_exit_by_exception(walk_ref ref, struct walk *walk, int pushed_words)
{
    const struct registers *regs = registers_of(walk);
    if (pushed_words < 0)
        return return_by_rdx(ref, walk, regs->bx, WALK_LOST_IN_INTERPRETER);
    __u64 callers_sp = regs->sp + (pushed_words + !!is_aligned_for_call(ref)) * WORD;
    __u64 pc = 0;
    if (!read_stack(walk, callers_sp - 2 * WORD, &pc) || !is_java_caller(caller_at(ref, pc)))
        return stop(walk, WALK_LOST_IN_INTERPRETER);
    return enter_caller(walk, pc, callers_sp, regs->fp);
}

/*
 * The entries of intrinsics such as Math.pow call a stub without making a frame. The register with
 * a compiled caller's sp is lost by now, and so is the method, which compiled code leaves out too.
 */
WALK_INLINE bool leave_intrinsics_entry(walk_ref ref, struct walk *walk)
{
    __u64 cfa = registers_of(walk)->sp + (1 + !!is_aligned_for_call(ref)) * WORD;
    if (caller_below(ref, walk, cfa) != CALLER_WITH_FP)
        return stop(walk, WALK_LOST_IN_INTERPRETER);
    return return_through(walk, cfa, FP_UNCHANGED);
}

/* An interpreted frame with no Java frame above it may be under construction, or already gone. */
WALK_FUNCTION step_first_interpreted(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    struct walk_cursor *cursor = &walk->sample.cursor;
    if (in_frameless_entry(ref, cursor->registers.pc)) {
        cursor->called_java = true;
        if (!cursor->interrupted)
            return leave_intrinsics_entry(ref, walk);
        emit(walk, RAW_INTERPRETED, cursor->registers.bx, 0, 0);
        return leave_argument_shuffle(ref, WALK_LOST_IN_INTERPRETER, true);
    }
    int exit_state = cursor->interrupted ? interpreter_exit_state(ref) : EXIT_NOT_BEGUN;
    int pushed_words = words_pushed_for_exception(ref);
    if (exit_state == EXIT_NOT_BEGUN && pushed_words < 0)
        return step_interpreted_frame(ref);
    cursor->called_java = true;
    if (exit_state == EXIT_BY_EXCEPTION || pushed_words >= 0)
        return finish_exit_by_exception(ref, walk, pushed_words);
    return finish_interpreter_exit(ref, walk, exit_state == EXIT_FROM_NATIVE);
}
