#include "arch/registers.h"
#include "runtime/native/cfi_rule.h"

#include <dwarf.h>

#define PLT_EXPRESSION_LENGTH 9
#define PLT_THRESHOLD_OPERATION 4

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
