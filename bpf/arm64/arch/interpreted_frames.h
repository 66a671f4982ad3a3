/* Leaves the newest interpreted frame, on arm64. */
#pragma once

#include "arch/link.h"
#include "bpf/walk/hotspot/interpreted.h"

/* An entry sets fp a few instructions before it stores its caller's sp. */
WALK_INLINE bool leave_method_entry(walk_ref ref, struct walk *walk)
{
    struct registers *regs = registers_of(walk);
    if (find_behind(ref, FP_FROM_SP) != NOT_FOUND &&
        (!read_stack(walk, regs->fp + WORD, &regs->lr) || !read_stack(walk, regs->fp, &regs->fp)))
        return stop(walk, WALK_STACK_UNREADABLE);
    if (in_frameless_entry(ref, link_address(walk)) &&
        contains(&walk->jvm.interpreter, link_address(walk))) /* left from a call of its own */
        return stop(walk, WALK_LOST_IN_INTERPRETER);
    return return_to_java_by_link(ref, sender_sp(walk), WALK_LOST_IN_INTERPRETER);
}

/* The method has returned or thrown, so the sample is its caller's, whose sp passes through x20. */
WALK_INLINE bool finish_interpreter_exit(walk_ref ref, struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    __u64 callers_sp =
        (find_ahead(ref, EXACTLY(X20_FROM_X9)) == NOT_FOUND ? regs->x20 : regs->x9) & -16;
    if (instruction_at(walk, 0) == A64_POP_RECORD) {
        bool goes_on = return_through(walk, regs->sp + 2 * WORD, FP_BELOW_RETURN);
        registers_of(walk)->sp = callers_sp;
        return goes_on;
    }
    if (find_behind(ref, EXACTLY(ALIGNED_SP_FROM_X20)) == NOT_FOUND)
        return return_to_java_by_link(ref, callers_sp, WALK_LOST_IN_INTERPRETER);
    begin_scan(walk);
    scan_window(ref);
    __u64 pc = scanned_return_address(walk);
    if (walk->scan.end <= SCAN_LOST || !is_java_caller(caller_at(ref, pc)))
        return stop(walk, WALK_LOST_IN_INTERPRETER);
    return leave_as_scanned(walk, pc);
}

/* Some GC barriers make a record of their own, and may push registers below it. */
WALK_FUNCTION pass_barriers_record(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    struct registers *regs = registers_of(walk);
    __u64 callers_sp = 0;
    if (regs->fp - regs->sp >= walk->jvm.bytecode_pointer_slot * WORD &&
        read_stack(walk, regs->fp - INTERPRETER_SENDER_SP_SLOT * WORD, &callers_sp) &&
        can_be_senders_sp(regs, callers_sp))
        return true;
    if (regs->fp - regs->sp > MAX_STUB_FRAME)
        return stop(walk, WALK_LOST_IN_INTERPRETER);
    regs->sp = regs->fp + 2 * WORD;
    return (read_stack(walk, regs->fp, &regs->fp) &&
            regs->fp >= regs->sp + walk->jvm.bytecode_pointer_slot * WORD) ||
           stop(walk, WALK_LOST_IN_INTERPRETER);
}

/* An interpreted frame with no Java frame above it may be under construction, or already gone. */
WALK_FUNCTION step_first_interpreted(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    struct walk_cursor *cursor = &walk->sample.cursor;
    if (in_frameless_entry(ref, cursor->registers.pc)) {
        if (!cursor->interrupted)
            return stop(walk, WALK_LOST_IN_INTERPRETER);
        emit(walk, RAW_INTERPRETED, cursor->registers.METHOD_REGISTER, 0, 0);
        cursor->called_java = true;
        return leave_method_entry(ref, walk);
    }
    if (!in_interpreter_exit(ref))
        return pass_barriers_record(ref) && step_interpreted_frame(ref);
    cursor->called_java = true;
    return finish_interpreter_exit(ref, walk);
}
