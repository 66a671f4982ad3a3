/* Leaves a native frame of arm64 by its rule. */
#pragma once

#include "arch/call_site.h"
#include "bpf/walk/native/rules.h"

/* In a signal frame: words from sp to the registers of the kernel's struct sigcontext. */
#define SIGNAL_X(number) (39 + (number))
#define SIGNAL_SP SIGNAL_X(31)
#define SIGNAL_PC SIGNAL_X(32)

WALK_FUNCTION leave_signal_frame(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    struct registers *regs = registers_of(walk);
    __u64 context = regs->sp;
    bool read = read_stack(walk, context + SIGNAL_X(9) * WORD, &regs->x9) &&
                read_stack(walk, context + SIGNAL_X(12) * WORD, &regs->x12) &&
                read_stack(walk, context + SIGNAL_X(13) * WORD, &regs->x13) &&
                read_stack(walk, context + SIGNAL_X(19) * WORD, &regs->x19) &&
                read_stack(walk, context + SIGNAL_X(20) * WORD, &regs->x20) &&
                read_stack(walk, context + SIGNAL_X(22) * WORD, &regs->x22) &&
                read_stack(walk, context + SIGNAL_X(A64_FP) * WORD, &regs->fp) &&
                read_stack(walk, context + SIGNAL_X(A64_LR) * WORD, &regs->lr) &&
                read_stack(walk, context + SIGNAL_SP * WORD, &regs->sp) &&
                read_stack(walk, context + SIGNAL_PC * WORD, &regs->pc);
    walk->sample.cursor.interrupted = true;
    return read || stop(walk, WALK_STACK_UNREADABLE);
}

/*
 * The other stack may lie below this one. It may also have moved since fp was saved, so a frame of
 * its own must be seen to have been called. Go's records are a word below sp.
 */
WALK_FUNCTION leave_for_other_stack(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    struct registers *regs = registers_of(walk);
    __u64 pc = 0;
    __u64 fp = 0;
    if (!read_stack(walk, regs->fp, &fp) || !read_stack(walk, regs->fp + WORD, &pc) ||
        !follows_call(ref, pc) || regs->pc - walk->call_target > MAX_SWITCHER_BYTES)
        return stop(walk, WALK_NO_UNWIND_RULE);
    regs->sp = regs->fp;
    return enter_caller(walk, pc, fp + WORD, fp);
}

/* Go's call of C, which has cleared fp. The depth is in the word after the goroutine. */
WALK_FUNCTION leave_for_goroutine(walk_ref ref, __u32 frame_words)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct registers *regs = registers_of(walk);
    __u64 pc = 0;
    __u64 fp = 0;
    if (!return_to_goroutine(walk, regs->sp, regs->sp + WORD) ||
        !read_stack(walk, regs->sp - WORD, &fp) || !read_stack(walk, regs->sp, &pc))
        return stop(walk, WALK_STACK_UNREADABLE);
    return enter_caller(walk, pc, regs->sp + (__u64)frame_words * WORD, fp);
}

WALK_INLINE bool return_by_rule(struct walk *walk, __u64 cfa, struct unwind_rule rule)
{
    const struct registers *regs = registers_of(walk);
    __u64 fp = rule.fp_fate == FP_GONE ? 0 : regs->fp;
    if (!rule.fp_slot) /* a call has overwritten lr, unless the frame was interrupted */
        return walk->sample.cursor.interrupted ? enter_caller(walk, regs->lr, cfa, fp)
                                               : stop(walk, WALK_NO_UNWIND_RULE);
    __u64 record = cfa - rule_record_depth(rule) * WORD;
    __u64 pc = 0;
    if ((rule.fp_fate == FP_IN_RECORD && !read_stack(walk, record, &fp)) ||
        !read_return_address(walk, record + WORD, &pc))
        return stop(walk, WALK_STACK_UNREADABLE);
    /* The entry point clears both, and may jump to the function that saves them. */
    return pc || fp ? enter_caller(walk, pc, cfa, fp) : stop(walk, WALK_WHOLE);
}

/* A caller that keeps a frame pointer has it at its record, which tells where the frame ends. */
WALK_INLINE bool return_without_sp(struct walk *walk, struct unwind_rule rule)
{
    struct registers *regs = registers_of(walk);
    if (rule.fp_fate != FP_IN_RECORD || regs->fp < regs->sp)
        return stop(walk, WALK_NO_UNWIND_RULE);
    regs->sp_is_lower = false;
    return return_by_rule(walk, regs->fp + rule_record_depth(rule) * WORD, rule);
}

WALK_INLINE bool follow_rule(walk_ref ref, struct walk *walk, struct unwind_rule rule)
{
    const struct registers *regs = registers_of(walk);
    if (rule.kind == RULE_ROOT)
        return stop(walk, WALK_WHOLE);
    if (regs->sp_is_lower)
        return return_without_sp(walk, rule);
    if (rule.kind == RULE_SIGNAL)
        return leave_signal_frame(ref);
    if (rule.kind == RULE_OTHER_STACK)
        return rule.fp_slot ? leave_for_goroutine(ref, rule.offset) : leave_for_other_stack(ref);
    if (rule.kind != RULE_SP && rule.kind != RULE_FP)
        return stop(walk, WALK_NO_UNWIND_RULE);
    if (rule.kind == RULE_FP && regs->fp < regs->sp)
        return stop(walk, WALK_STACK_NOT_GROWING);
    __u64 base = rule.kind == RULE_SP ? regs->sp : regs->fp;
    return return_by_rule(walk, base + (__u64)rule.offset * WORD, rule);
}
