/* Leaves a native frame of x86-64 by its rule. */
#pragma once

#include "arch/call_site.h"
#include "bpf/walk/native/rules.h"

WALK_FUNCTION leave_signal_frame(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    struct registers *regs = registers_of(walk);
    __u64 context = regs->sp;
    bool read = read_stack(walk, context + SIGNAL_R11 * WORD, &regs->r11) &&
                read_stack(walk, context + SIGNAL_R13 * WORD, &regs->r13) &&
                read_stack(walk, context + SIGNAL_DI * WORD, &regs->di) &&
                read_stack(walk, context + SIGNAL_FP * WORD, &regs->fp) &&
                read_stack(walk, context + SIGNAL_BX * WORD, &regs->bx) &&
                read_stack(walk, context + SIGNAL_DX * WORD, &regs->dx) &&
                read_stack(walk, context + SIGNAL_AX * WORD, &regs->ax) &&
                read_stack(walk, context + SIGNAL_SP * WORD, &regs->sp) &&
                read_stack(walk, context + SIGNAL_PC * WORD, &regs->pc);
    walk->sample.cursor.interrupted = true;
    return read || stop(walk, WALK_STACK_UNREADABLE);
}

WALK_INLINE bool leave_realigned_frame(struct walk *walk, struct unwind_rule rule)
{
    struct registers *regs = registers_of(walk);
    __u64 base = rule.kind == RULE_SAVED_NEAR_SP ? regs->sp : regs->fp;
    __u64 saved = 0;
    if (!read_stack(walk, base + (__s64)rule.offset * WORD, &saved))
        return stop(walk, WALK_STACK_UNREADABLE);
    if (rule.kind == RULE_SAVED_NEAR_SP)
        return return_through(walk, saved + WORD, rule.fp_slot);
    if (!read_stack(walk, regs->fp, &regs->fp))
        return stop(walk, WALK_STACK_UNREADABLE);
    return return_through(walk, saved, FP_UNCHANGED);
}

/*
 * The other stack may lie below this one. It may also have moved since fp was saved, so a frame of
 * its own must be seen to have been called.
 */
WALK_FUNCTION leave_for_other_stack(walk_ref ref, __u32 has_frame)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    struct registers *regs = registers_of(walk);
    __u64 caller = 0;
    if (!read_stack(walk, regs->fp + WORD, &caller))
        return stop(walk, WALK_STACK_UNREADABLE);
    if (has_frame &&
        (!follows_call(ref, caller) || regs->pc - walk->call_target > MAX_SWITCHER_BYTES))
        return stop(walk, WALK_NO_UNWIND_RULE);
    if (!has_frame)
        emit(walk, RAW_NATIVE_GAP, 0, 0, 0);
    regs->sp = regs->fp;
    return return_through(walk, regs->fp + 2 * WORD, FP_BELOW_RETURN);
}

/* Go's call of C. The depth is in the word before the goroutine. */
WALK_FUNCTION leave_for_goroutine(walk_ref ref, __u32 goroutine_slot, __u32 frame_words)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct registers *regs = registers_of(walk);
    __u64 goroutine_at = regs->sp + (__u64)goroutine_slot * WORD;
    return return_to_goroutine(walk, goroutine_at, goroutine_at - WORD) &&
           return_through(walk, regs->sp + ((__u64)frame_words + 1) * WORD,
                          frame_words ? FP_BELOW_RETURN : RULE_FP_LOST);
}

WALK_INLINE bool follow_rule(walk_ref ref, struct walk *walk, struct unwind_rule rule)
{
    const struct registers *regs = registers_of(walk);
    __u64 cfa = 0;
    switch (rule.kind) {
    case RULE_SP:
        cfa = regs->sp + (__s64)rule.offset * WORD;
        break;
    case RULE_FP:
        if (regs->fp < regs->sp - RED_ZONE)
            return stop(walk, WALK_STACK_NOT_GROWING);
        cfa = regs->fp + (__s64)rule.offset * WORD;
        break;
    case RULE_PLT:
        cfa = regs->sp + ((int)(regs->pc & 15) >= rule.offset ? 2 * WORD : WORD);
        break;
    case RULE_SAVED_NEAR_SP:
    case RULE_SAVED_NEAR_FP:
        return leave_realigned_frame(walk, rule);
    case RULE_OTHER_STACK:
        return rule.fp_slot ? leave_for_goroutine(ref, rule.fp_slot, rule.offset)
                            : leave_for_other_stack(ref, rule.offset == 0);
    case RULE_SIGNAL:
        return leave_signal_frame(ref);
    case RULE_ROOT:
        return stop(walk, WALK_WHOLE);
    default:
        return stop(walk, WALK_NO_UNWIND_RULE);
    }
    return return_through(walk, cfa, rule.fp_slot);
}
