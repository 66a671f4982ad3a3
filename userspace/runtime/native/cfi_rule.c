#include "runtime/native/cfi_rule.h"

#include "arch/registers.h"

#include <dwarf.h>
#include <stdbool.h>
#include <stdint.h>

RegisterPlace cfi_register_place(Dwarf_Frame *frame, int number, int64_t *offset)
{
    Dwarf_Op storage[3];
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_register(frame, number, storage, &ops, &count) != 0)
        return REGISTER_ELSEWHERE;
    if (count == 0)
        return ops ? REGISTER_UNDEFINED : REGISTER_UNCHANGED;
    if (count != 2 || ops[0].atom != DW_OP_call_frame_cfa || ops[1].atom != DW_OP_plus_uconst)
        return REGISTER_ELSEWHERE;
    *offset = (int64_t)ops[1].number;
    return REGISTER_SAVED;
}

struct unwind_rule cfi_rule(Dwarf_Frame *frame)
{
    bool is_signal = false;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    if (is_signal)
        return (struct unwind_rule){.kind = RULE_SIGNAL};
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (return_register != DWARF_RETURN_ADDRESS)
        return NO_RULE;
    if (cfi_register_place(frame, return_register, &(int64_t){0}) == REGISTER_UNDEFINED)
        return (struct unwind_rule){.kind = RULE_ROOT};
    return dwarf_frame_cfa(frame, &ops, &count) == 0 ? cfi_frame_rule(frame, ops, count) : NO_RULE;
}
