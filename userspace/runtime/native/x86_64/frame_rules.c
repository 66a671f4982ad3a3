#include "runtime/native/frame_rules.h"

#include "arch/registers.h"

#include <dwarf.h>
#include <string.h>

#define PLT_EXPRESSION_LENGTH 9
#define PLT_THRESHOLD_OPERATION 4

#define SET_FP_TO_SP "\x48\x89\xe5"
#define SET_FP_NEAR_SP "\x48\x8d\x6c\x24" /* lea rbp, [rsp + N], after mov [rsp + N], rbp */
#define SAVE_FP_BYTES 5
#define POP_FP "\x5d"
#define ADD_TO_SP "\x48\x83\xc4"
#define LOAD_GOROUTINE "\x48\x8b\x7c\x24" /* mov rdi, [rsp + N] */
#define LOAD_STACK_TOP "\x48\x8b\x77\x08" /* mov rsi, [rdi + 8] */

#define RULE_IN_FRAME ((struct unwind_rule){RULE_FP, FP_BELOW_RETURN, FP_BELOW_RETURN})

static unsigned fp_slot(Dwarf_Frame *frame)
{
    int64_t offset = 0;
    RegisterPlace place = cfi_register_place(frame, DWARF_FP, &offset);
    if (place == REGISTER_UNDEFINED || place == REGISTER_UNCHANGED)
        return 0;
    bool fits = offset < 0 && offset % WORD == 0 && -offset / WORD < RULE_FP_LOST;
    return place == REGISTER_SAVED && fits ? -offset / WORD : RULE_FP_LOST;
}

static struct unwind_rule with_offset(enum rule_kind kind, Dwarf_Word bytes)
{
    int64_t words = (int64_t)bytes / WORD;
    if (bytes % WORD || words >= RULE_OFFSET_LIMIT || words <= -RULE_OFFSET_LIMIT)
        return NO_RULE;
    return (struct unwind_rule){.kind = kind, .offset = (int)words};
}

static struct unwind_rule cfa_rule(const Dwarf_Op *ops, size_t count)
{
    if (count == 1 && ops[0].atom == DW_OP_bregx && ops[0].number == DWARF_SP)
        return with_offset(RULE_SP, ops[0].number2);
    if (count == 1 && ops[0].atom == DW_OP_bregx && ops[0].number == DWARF_FP)
        return with_offset(RULE_FP, ops[0].number2);
    if (count == 2 && ops[0].atom == DW_OP_breg0 + DWARF_FP && ops[1].atom == DW_OP_deref)
        return with_offset(RULE_SAVED_NEAR_FP, ops[0].number);
    if (count < 3 || ops[0].atom != DW_OP_breg0 + DWARF_SP)
        return NO_RULE;
    if (count == 3 && ops[1].atom == DW_OP_deref && ops[2].atom == DW_OP_plus_uconst &&
        ops[2].number == WORD)
        return with_offset(RULE_SAVED_NEAR_SP, ops[0].number);
    /* sp + 8 + (((pc & 15) >= N) << 3) */
    if (count == PLT_EXPRESSION_LENGTH && ops[2].atom == DW_OP_lit15 && ops[5].atom == DW_OP_ge)
        return (struct unwind_rule){.kind = RULE_PLT,
                                    .offset = ops[PLT_THRESHOLD_OPERATION].atom - DW_OP_lit0};
    return NO_RULE;
}

struct unwind_rule cfi_frame_rule(Dwarf_Frame *frame, const Dwarf_Op *ops, size_t count)
{
    int64_t offset = 0;
    if (cfi_register_place(frame, DWARF_RETURN_ADDRESS, &offset) != REGISTER_SAVED ||
        offset != -WORD)
        return NO_RULE;
    struct unwind_rule rule = cfa_rule(ops, count);
    if (rule.kind != RULE_NONE)
        rule.fp_slot = fp_slot(frame);
    return rule;
}

/* Each frame holds its caller's fp, though before Go 1.21 only from its second instruction on. */
void go_add_ordinary_rows(GArray *rows, GoStretch stretch)
{
    struct unwind_rule rule = {.kind = RULE_SP, .offset = (int)(stretch.size / WORD) + 1};
    if (stretch.size && !stretch.size_before && stretch.length > 1) {
        rule.fp_slot = RULE_FP_LOST;
        go_add_row(rows, stretch.start++, rule);
    }
    rule.fp_slot = stretch.size ? FP_BELOW_RETURN : 0;
    go_add_row(rows, stretch.start, rule);
}

static bool has_at(GoStretch stretch, uint32_t offset, const char *code)
{
    return offset <= stretch.length && strlen(code) <= stretch.length - offset &&
           memcmp(stretch.code + offset, code, strlen(code)) == 0;
}

/* The bytes at the start of the stretch in which fp is still the caller's. */
static uint32_t setup_length(GoStretch stretch)
{
    if (!stretch.size_before && has_at(stretch, 0, SET_FP_TO_SP))
        return strlen(SET_FP_TO_SP);
    bool is_near_sp = !stretch.size_before && has_at(stretch, SAVE_FP_BYTES, SET_FP_NEAR_SP);
    return is_near_sp ? SAVE_FP_BYTES + sizeof SET_FP_NEAR_SP : 0;
}

/* The bytes at its end that remove the frame. sp is back on its own stack by then. */
static uint32_t removal_length(GoStretch stretch)
{
    if (has_at(stretch, stretch.length - sizeof ADD_TO_SP, ADD_TO_SP))
        return sizeof ADD_TO_SP; /* with its operand */
    return stretch.size == WORD && has_at(stretch, stretch.length - 1, POP_FP);
}

/* The rule for a return address is looked up at the call's last byte, where no pc can be. */
static void add_return_from_c(GArray *rows, GoStretch stretch, uint32_t from, uint32_t to,
                              struct unwind_rule otherwise)
{
    uint32_t after_call = 0;
    for (uint32_t at = from; at < to;) {
        if (after_call && has_at(stretch, at, LOAD_GOROUTINE) &&
            has_at(stretch, at + sizeof LOAD_GOROUTINE, LOAD_STACK_TOP)) {
            struct unwind_rule rule = {.kind = RULE_OTHER_STACK,
                                       .fp_slot = stretch.code[at + strlen(LOAD_GOROUTINE)] / WORD,
                                       .offset = (int)(stretch.size / WORD)};
            go_add_row(rows, stretch.start + after_call - 1, rule);
            go_add_row(rows, stretch.start + after_call, otherwise);
            return;
        }
        Instruction instruction = instruction_decode_flow(stretch.code + at, to - at);
        at = instruction.length ? at + instruction.length : to;
        after_call = instruction.flow == FLOW_CALLS ? at : after_call;
    }
}

/* Without a frame, as before Go 1.21, fp is the caller's own, and leads past it. */
void go_add_visitor_rows(GArray *rows, GoStretch stretch)
{
    if (!stretch.code || (!stretch.size && !stretch.is_all)) {
        go_add_row(rows, stretch.start, stretch.code ? RULE_AT_ENTRY : NO_RULE);
        return;
    }
    struct unwind_rule by_sp = {.kind = RULE_SP, .offset = (int)(stretch.size / WORD) + 1};
    struct unwind_rule by_fp = {.kind = RULE_OTHER_STACK, .offset = !stretch.size};
    uint32_t from = stretch.size ? setup_length(stretch) : 0;
    uint32_t to = stretch.length - (stretch.size ? removal_length(stretch) : 0);
    if (from)
        go_add_row(rows, stretch.start, by_sp);
    if (from < to) {
        go_add_row(rows, stretch.start + from, by_fp);
        add_return_from_c(rows, stretch, from, to, by_fp);
    }
    by_sp.fp_slot = FP_BELOW_RETURN;
    if (from <= to && to < stretch.length)
        go_add_row(rows, stretch.start + to, by_sp);
}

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
