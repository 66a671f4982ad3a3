/* Frames of compiled Java methods. Their size is fixed, and fp is a general register in them. */
#pragma once

#include "arch/hotspot_code.h"
#include "bpf/walk/hotspot/return_address.h"

#define JAVA_FRAME_ALIGNMENT 16
#define MAX_PUSHED_PAIRS 24

/*
 * Leaves a whole frame that may have more words on top: intrinsics push some, and so do calls to
 * GC barriers and type checks. Only a call to Java is sure to be made from the frame's own sp.
 */
WALK_FUNCTION leave_padded_frame(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    int extra_words = words_on_top_of_frame(ref);
    __u64 cfa = registers_of(walk)->sp + (walk->current.frame_words + extra_words) * WORD;
    cfa += cfa & WORD;
    if (is_java_caller(caller_below(ref, walk, cfa)))
        return return_through(walk, cfa, FP_BELOW_RETURN);

    for (int pairs = 1; pairs <= MAX_PUSHED_PAIRS; pairs++) {
        cfa += JAVA_FRAME_ALIGNMENT;
        int caller = caller_below(ref, walk, cfa);
        if (!is_java_caller(caller))
            continue;
        /* The nearest return address decides: one further up could be the caller's own. */
        if (caller == CALLER_WITH_FP || pairs == 1 || called_current_blob(ref, cfa))
            return return_through(walk, cfa, FP_BELOW_RETURN);
        break;
    }
    return stop(walk, WALK_LOST_IN_COMPILED);
}

WALK_INLINE void emit_compiled(struct walk *walk, enum raw_frame_kind kind, __u64 pc)
{
    emit(walk, kind, pc, walk->current.compile_id, pc - walk->current.range.start);
    walk->sample.cursor.called_java = true;
}

WALK_INLINE void take_compiled_rule(struct walk *walk, __u64 pc)
{
    walk->found.rule = (struct frame_rule){
        .unwind = {.kind = RULE_COMPILED,
                   .fp_slot = walk->current.block_length,
                   .offset = walk->current.frame_words},
        .compile_id = walk->current.compile_id,
        .distance = pc - walk->current.range.start,
    };
}

/* Steps through a frame that is in a call to Java, by the rule in walk->found. */
WALK_INLINE bool step_by_compiled_rule(struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    const struct frame_rule *rule = &walk->found.rule;
    emit(walk, RAW_COMPILED_CALL, regs->pc, rule->compile_id, rule->distance);
    confirm(walk, rule->compile_id, walk->confirmed.epoch_round);
    return return_through(walk, regs->sp + (__s64)rule->unwind.offset * WORD, FP_BELOW_RETURN);
}

/* The nmethod is in walk->current, and the pc is a return address. */
WALK_INLINE bool step_calling_nmethod(walk_ref ref, struct walk *walk)
{
    struct registers *regs = registers_of(walk);
    bool deoptimized = is_deopt_handler(&walk->current, regs->pc);
    if (deoptimized) {
        if (!read_stack(walk, regs->sp + walk->current.original_pc_offset, &regs->pc) ||
            !contains(&walk->current.range, regs->pc))
            return stop(walk, WALK_LOST_IN_COMPILED);
    } else if (!follows_call(ref, regs->pc)) {
        return stop(walk, WALK_BAD_JAVA_CALLER);
    }

    if (!walk->sample.cursor.called_java) {
        emit_compiled(walk, RAW_COMPILED_CALL, regs->pc);
        return leave_padded_frame(ref);
    }
    take_compiled_rule(walk, regs->pc);
    if (!deoptimized)
        remember_rule(walk, regs->pc);
    return step_by_compiled_rule(walk);
}
