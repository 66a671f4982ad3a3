/*
 * CPython's trampoline on x86-64 has one of two forms, either of which may begin with endbr64:
 *     sub rsp, 8;              call rcx;  add rsp, 8;  ret
 *     push rbp; mov rbp, rsp;  call rcx;  pop rbp;     ret
 */
#pragma once

#include "bpf/walk/perf_map/cpython.h"

/* Instructions as little-endian numbers. */
#define PY_ENDBR64 0xfa1e0ff3
#define PY_SUB_SP 0x08ec8348
#define PY_PUSH_AND_SET_FP 0xe5894855
#define PY_CALL 0xd1ff
#define PY_ADD_SP_AND_RETURN 0xc308c48348
#define PY_POP_FP_AND_RETURN 0xc35d
#define PY_RETURN 0xc3

WALK_FUNCTION leave_cpython_trampoline(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    __u64 pc = registers_of(walk)->pc;
    __u64 code = code_ahead(walk, pc);
    bool has_no_frame = (__u8)code == PY_RETURN;
    if ((__u32)code == PY_ENDBR64)
        code = code_ahead(walk, pc += 4);
    if ((__u32)code == PY_SUB_SP || (__u32)code == PY_PUSH_AND_SET_FP) {
        has_no_frame = true;
        code = code_ahead(walk, pc + 4);
    } else if ((code & 0xffffff) == PY_PUSH_AND_SET_FP >> 8) {
        code >>= 24;
    }
    if ((__u16)code == PY_CALL)
        code >>= 16;

    __u64 sp = registers_of(walk)->sp;
    bool pops_fp = (__u16)code == PY_POP_FP_AND_RETURN;
    if (!pops_fp && (code & 0xffffffffff) != PY_ADD_SP_AND_RETURN &&
        !(has_no_frame && (__u8)code == PY_RETURN))
        return stop(walk, WALK_NO_UNWIND_RULE);
    if (has_no_frame)
        return return_through(walk, sp + WORD, FP_UNCHANGED);
    return return_through(walk, sp + 2 * WORD, pops_fp ? FP_BELOW_RETURN : FP_UNCHANGED);
}
