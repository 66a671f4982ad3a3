/*
 * CPython's trampoline on arm64. Only builds with branch protection have the parts in brackets:
 *     [paciasp]  stp fp, lr, [sp, -16]!;  mov fp, sp;  blr x3;  ldp fp, lr, [sp], 16;  [autiasp]
 * ret
 */
#pragma once

#include "arch/instructions.h"
#include "bpf/walk/perf_map/cpython.h"

#define PY_SIGN_LR 0xd503233f
#define PY_SET_FP 0x910003fd
#define PY_CALL 0xd63f0060
#define PY_AUTHENTICATE_LR 0xd50323bf

/* Moves on to the next instruction if *code, which is at *pc, is the expected one. */
WALK_INLINE bool pass_instruction(struct walk *walk, __u64 *pc, __u32 *code, __u32 expected)
{
    if (*code != expected)
        return false;
    *code = code_ahead(walk, *pc += sizeof *code);
    return true;
}

WALK_FUNCTION leave_cpython_trampoline(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct registers *regs = registers_of(walk);
    __u64 pc = regs->pc;
    __u32 code = code_ahead(walk, pc);
    pass_instruction(walk, &pc, &code, PY_SIGN_LR);
    bool pushes_record = pass_instruction(walk, &pc, &code, A64_PUSH_RECORD);
    pass_instruction(walk, &pc, &code, PY_SET_FP);
    pass_instruction(walk, &pc, &code, PY_CALL);
    bool pops_record = pass_instruction(walk, &pc, &code, A64_POP_RECORD);
    pass_instruction(walk, &pc, &code, PY_AUTHENTICATE_LR);

    if (a64_is_return(code) && pops_record && !pushes_record)
        return return_through(walk, regs->sp + 2 * WORD, FP_BELOW_RETURN);
    if (a64_is_return(code) && walk->sample.cursor.interrupted)
        return enter_caller(walk, regs->lr, regs->sp, regs->fp);
    return stop(walk, WALK_NO_UNWIND_RULE);
}
