/* Leaves V8's x86-64 frames. The machine code tells whether the top one may be missing. */
#pragma once

#include "arch/call_site.h"
#include "bpf/walk/code_window.h"
#include "bpf/walk/perf_map/v8.h"

/* Instructions, or their first bytes, as little-endian numbers. */
#define V8_ENTER 0xe5894855         /* push rbp; mov rbp, rsp */
#define V8_LEAVE 0x5de58b48         /* mov rsp, rbp; pop rbp */
#define V8_COUNT_ARGUMENTS 0xf98348 /* cmp rcx, N */
#define V8_PUSH_AND_RETURN 0xc350   /* plus the number of a register */
#define V8_LOAD_FRAME_SIZE 0xbb     /* mov ebx, N */
#define V8_LOAD_BYTECODE 0xbc49     /* mov r12, N */
#define V8_RETURN 0xc2              /* with or without the lowest bit */
#define V8_JUMP 0xe9

#define V8_CODE_ALIGNMENT 64
#define V8_MAX_BYTES_BEFORE_ENTER 24
#define V8_MAX_BYTES_BEFORE_PUSH 10
#define V8_MAX_BYTES_AFTER_LEAVE 10

WALK_INLINE bool v8_has_pushed_only_fp(const struct walk *walk)
{
    return code_at(walk, -1, 4) == V8_ENTER;
}

/* While arguments are dropped, the return address is in a register that samples lack. */
WALK_FUNCTION v8_may_hold_return_address(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    for (int push = 0; push <= V8_MAX_BYTES_BEFORE_PUSH; push++) {
        if ((code_at(walk, push, 2) & ~7) == V8_PUSH_AND_RETURN)
            return true;
    }
    return false;
}

/* Baseline code loads two registers, and calls a builtin that makes the frame. */
WALK_INLINE bool v8_baseline_starts_at(const struct walk *walk, int offset)
{
    return code_at(walk, offset, 1) == V8_LOAD_FRAME_SIZE &&
           code_at(walk, offset + 5, 2) == V8_LOAD_BYTECODE;
}

/* Bytes can match by chance, so the caller must also find a return address on top of the stack. */
WALK_FUNCTION v8_may_be_frameless(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    for (int start = 0; start <= V8_MAX_BYTES_BEFORE_ENTER; start++) {
        if (code_at(walk, start, 4) == V8_ENTER)
            return true;
    }
    for (int end = 0; end >= -V8_MAX_BYTES_AFTER_LEAVE; end--) {
        if (code_at(walk, end - 4, 4) == V8_LEAVE && code_at(walk, end, 3) == V8_COUNT_ARGUMENTS)
            return true;
    }
    __u8 opcode = code_at(walk, 0, 1);
    bool may_start_code = registers_of(walk)->pc % V8_CODE_ALIGNMENT == 0;
    return (opcode & ~1) == V8_RETURN || (opcode == V8_JUMP && may_start_code) ||
           code_at(walk, -4, 4) == V8_LEAVE || v8_baseline_starts_at(walk, 0) ||
           v8_baseline_starts_at(walk, -5) || v8_baseline_starts_at(walk, -15);
}

/* Leaves code that V8 generated, or else a builtin or other code for which no rule was found. */
WALK_FUNCTION leave_v8_frame(walk_ref ref, __u32 is_generated)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct registers *regs = registers_of(walk);
    if (!walk->sample.cursor.interrupted)
        return leave_v8_frame_by_fp(ref, walk, !is_generated);
    if (!is_generated || !read_code_around(walk, regs->pc))
        return leave_v8_frame_by_fp(ref, walk, true);
    if (v8_has_pushed_only_fp(walk))
        return return_through(walk, regs->sp + 2 * WORD, FP_BELOW_RETURN);
    __u64 top_word = 0;
    if (!read_stack(walk, regs->sp, &top_word) || !follows_call(ref, top_word) ||
        !is_in_code(ref, top_word))
        return leave_v8_frame_by_fp(ref, walk,
                                    v8_may_hold_return_address(ref) || v8_may_be_frameless(ref));
    if (v8_may_be_frameless(ref))
        return return_through(walk, regs->sp + WORD, FP_UNCHANGED);
    emit(walk, RAW_V8_MAYBE, top_word - 1, 0, 0);
    return leave_v8_frame_by_fp(ref, walk, false);
}
