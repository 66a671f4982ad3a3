#include "runtime/native/rule_steps.h"

#include "arch/registers.h"

#include <glib.h>

#define RULE_IN_FRAME ((struct unwind_rule){RULE_FP, FP_BELOW_RETURN, FP_BELOW_RETURN})

static struct unwind_rule contradiction(RuleStep *step)
{
    step->contradicts = true;
    return NO_RULE;
}

static struct unwind_rule move_sp(RuleStep *step, struct unwind_rule rule, int32_t words)
{
    int64_t offset = (int64_t)rule.offset + words;
    if (offset < 1)
        return contradiction(step);
    if (offset >= RULE_OFFSET_LIMIT)
        return NO_RULE;
    rule.offset = (int32_t)offset;
    bool drops_saved_fp = rule.fp_slot != RULE_FP_LOST && rule.fp_slot > offset;
    return drops_saved_fp ? contradiction(step) : rule;
}

static struct unwind_rule lose_fp(struct unwind_rule rule)
{
    rule.fp_slot = rule.fp_slot ?: RULE_FP_LOST;
    return rule;
}

static struct unwind_rule after_frameless(RuleStep *step, Instruction instruction,
                                          bool may_start_thread)
{
    struct unwind_rule rule = step->rule;
    switch (instruction.effect) {
    case EFFECT_PUSHES_FP:
        if (!rule.fp_slot)
            rule.fp_slot = MIN(rule.offset + 1, RULE_FP_LOST);
        return move_sp(step, rule, 1);
    case EFFECT_POPS_FP:
        if (!rule.fp_slot)
            return contradiction(step);
        rule.fp_slot = rule.fp_slot == rule.offset ? 0 : rule.fp_slot;
        return move_sp(step, rule, -1);
    case EFFECT_MOVES_SP:
        return move_sp(step, rule, instruction.words);
    case EFFECT_SETS_FP:
        return rule.offset == FP_BELOW_RETURN && rule.fp_slot == FP_BELOW_RETURN ? RULE_IN_FRAME
                                                                                 : lose_fp(rule);
    case EFFECT_CLEARS_FP:
        return may_start_thread && !rule.fp_slot ? (struct unwind_rule){.kind = RULE_ROOT}
                                                 : lose_fp(rule);
    case EFFECT_LOSES_FP:
        return lose_fp(rule);
    case EFFECT_ENDS_FRAME:
        return rule.fp_slot ? NO_RULE : contradiction(step);
    case EFFECT_LOSES_SP:
        return NO_RULE;
    default:
        return rule;
    }
}

static struct unwind_rule after_in_frame(FrameEffect effect)
{
    if (effect == EFFECT_POPS_FP || effect == EFFECT_ENDS_FRAME)
        return RULE_AT_ENTRY;
    bool changes_fp = effect == EFFECT_PUSHES_FP || effect == EFFECT_SETS_FP ||
                      effect == EFFECT_CLEARS_FP || effect == EFFECT_LOSES_FP;
    return changes_fp ? NO_RULE : RULE_IN_FRAME;
}

RuleStep rule_after(PathState before, Instruction instruction)
{
    struct unwind_rule rule = before.rule;
    RuleStep step = {.rule = rule};
    if (rule.kind == RULE_SP)
        step.rule = after_frameless(&step, instruction, before.may_start_thread);
    else if (rule.kind == RULE_FP)
        step.rule = after_in_frame(instruction.effect);
    return step;
}

bool rule_agrees(struct unwind_rule rule, struct unwind_rule known)
{
    if (rule.fp_slot == RULE_FP_LOST && known.fp_slot == 0)
        rule.fp_slot = 0;
    return same_rule(rule, known);
}

/* The ABI wants sp at a multiple of two words. */
CallForm call_form(struct unwind_rule rule)
{
    if (rule.kind != RULE_SP)
        return CALL_UNKNOWN;
    return rule.offset % 2 == 0 ? CALL_PROPER : CALL_IMPROPER;
}
