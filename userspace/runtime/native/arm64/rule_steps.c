#include "runtime/native/rule_steps.h"

#include "arch/instructions.h"
#include "runtime/native/arm64/frame_shape.h"

#define SIGN_RETURN_ADDRESS 0xd503233f /* paciasp */

static const RuleStep CONTRADICTION = {.contradicts = true};

static RuleStep step_to(FrameShape shape)
{
    return (RuleStep){.rule = rule_of_shape(shape)};
}

/* How deep below the CFA a record would be that has `number` where the access moves it. */
static int64_t record_depth_for(FrameShape shape, struct a64_access access, uint32_t number)
{
    return shape.offset - a64_place_of(access, number) / WORD + (number == A64_LR);
}

static FrameShape after_store(FrameShape shape, struct a64_access access)
{
    if (a64_moves(access, A64_LR) && !shape.record_depth)
        shape.record_depth = record_depth_for(shape, access, A64_LR);
    if (a64_moves(access, A64_FP) && shape.fp_fate == FP_KEPT) {
        bool is_in_record = shape.record_depth == record_depth_for(shape, access, A64_FP);
        shape.fp_fate = shape.record_depth && is_in_record ? FP_IN_RECORD : FP_GONE;
    }
    return shape;
}

/* Both may be loaded from other places too, as general registers. */
static FrameShape after_load(FrameShape shape, struct a64_access access)
{
    if (a64_moves(access, A64_FP) && shape.fp_fate == FP_IN_RECORD &&
        shape.record_depth == record_depth_for(shape, access, A64_FP))
        shape.fp_fate = FP_KEPT;
    if (a64_moves(access, A64_LR) &&
        shape.record_depth == record_depth_for(shape, access, A64_LR)) {
        shape.record_depth = 0;
        shape.fp_fate = shape.fp_fate == FP_KEPT ? FP_KEPT : FP_GONE;
    }
    return shape;
}

/* The CFA rests on sp. */
static RuleStep after_stack_use(FrameShape before, uint32_t code)
{
    FrameShape shape = before;
    if (a64_is_stack_access(code)) {
        struct a64_access access = a64_access_of(code);
        if (access.loads && a64_moves(access, A64_LR) && !shape.record_depth)
            return CONTRADICTION;
        shape = access.loads ? after_load(shape, access) : after_store(shape, access);
    }
    shape.offset -= a64_sp_change(code) / WORD;
    bool is_in_frame = shape.record_depth > 1 && shape.record_depth <= shape.offset + 1;
    if (shape.offset < 0 || (shape.record_depth && !is_in_frame))
        return CONTRADICTION;
    RuleStep step = a64_sp_change(code) % WORD ? (RuleStep){0} : step_to(shape);
    step.confirms = !before.record_depth && (shape.record_depth || code == SIGN_RETURN_ADDRESS);
    return step;
}

static bool changes_fp(FrameEffect effect)
{
    return effect == EFFECT_SETS_FP || effect == EFFECT_CLEARS_FP || effect == EFFECT_LOSES_FP;
}

static RuleStep after_frameless(FrameShape shape, Instruction instruction)
{
    uint32_t code = instruction.encoding;
    if (instruction.effect == EFFECT_LOSES_SP)
        return (RuleStep){0};
    if (instruction.effect == EFFECT_SETS_FP && shape.fp_fate == FP_IN_RECORD &&
        shape.offset - a64_added_constant(code) / WORD == shape.record_depth)
        return step_to((FrameShape){RULE_FP, shape.record_depth, shape.record_depth, FP_IN_RECORD});
    if (changes_fp(instruction.effect) && shape.fp_fate == FP_KEPT)
        shape.fp_fate = FP_GONE;
    return after_stack_use(shape, code);
}

/* The load of the record tells where sp is again. */
static RuleStep after_in_frame(FrameShape shape, Instruction instruction)
{
    if ((instruction.encoding & A64_RECORD_MASK) == A64_LOAD_RECORD) {
        shape.kind = RULE_SP;
        shape.offset += a64_access_of(instruction.encoding).offset / WORD;
        return after_stack_use(shape, instruction.encoding);
    }
    return changes_fp(instruction.effect) ? (RuleStep){0} : step_to(shape);
}

/* A new thread clears fp, or pops what its parent has put on its stack. */
static bool starts_thread(struct unwind_rule rule, Instruction instruction)
{
    return same_rule(rule, RULE_AT_ENTRY) &&
           (instruction.effect == EFFECT_CLEARS_FP || a64_sp_change(instruction.encoding) > 0);
}

/* GCC's way with a frame of more than 4 KB: mov x12, N; sub sp, sp, x12. Older ones use x16. */
static bool is_size_register(uint32_t number)
{
    return number == 12 || number == 16;
}

static bool loads_frame_size(uint32_t code)
{
    return (code & 0xffe00000) == 0xd2800000 && is_size_register(a64_target_register(code));
}

static bool moves_sp_by_frame_size(uint32_t code)
{
    return (code & 0xbfe0ffff) == 0x8b2063ff && is_size_register(a64_bits(code, 16, 5));
}

static RuleStep after_large_move(FrameShape shape, uint32_t code, uint32_t bytes)
{
    bool grows = a64_bits(code, 30, 1);
    shape.offset += (grows ? 1 : -1) * (int64_t)(bytes / WORD);
    return shape.offset < 0 ? CONTRADICTION : step_to(shape);
}

RuleStep rule_after(PathState before, Instruction instruction)
{
    struct unwind_rule rule = before.rule;
    uint32_t code = instruction.encoding;
    if (before.may_start_thread && starts_thread(rule, instruction))
        return (RuleStep){.rule = {.kind = RULE_ROOT}};
    if (instruction.flow == FLOW_CALLS && call_form(rule) == CALL_IMPROPER)
        return (RuleStep){0};
    if (loads_frame_size(code))
        return (RuleStep){.rule = rule, .frame_bytes = a64_bits(code, 5, 16)};
    if (rule.kind == RULE_SP && before.frame_bytes && moves_sp_by_frame_size(code))
        return after_large_move(shape_of_rule(rule), code, before.frame_bytes);
    if (rule.kind == RULE_SP)
        return after_frameless(shape_of_rule(rule), instruction);
    if (rule.kind == RULE_FP)
        return after_in_frame(shape_of_rule(rule), instruction);
    /* Nothing follows the call of exit in musl's clone. */
    return (RuleStep){.rule = rule, .ends_thread = rule.kind == RULE_ROOT && code == A64_SVC};
}

bool rule_agrees(struct unwind_rule rule, struct unwind_rule known)
{
    if (rule.fp_fate == FP_GONE && known.fp_fate == FP_KEPT)
        rule.fp_fate = FP_KEPT;
    return same_rule(rule, known);
}

/* A call overwrites lr. */
CallForm call_form(struct unwind_rule rule)
{
    if (rule.kind != RULE_SP && rule.kind != RULE_FP)
        return CALL_UNKNOWN;
    return rule.fp_slot ? CALL_PROPER : CALL_IMPROPER;
}
