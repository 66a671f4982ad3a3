/* Frames of V8, the JavaScript engine of Node.js. They are linked by fp. */
#pragma once

#include "bpf/walk/native/rules.h"

#define MAX_V8_FRAME (1 << 20) /* V8's default for a whole stack */

WALK_INLINE bool is_in_code(walk_ref ref, __u64 return_address)
{
    return look_up_native_rule(ref, return_address - 1) != LOOKUP_PENDING;
}

/* If fp is still or again the caller's, following it skips the caller. A gap says so. */
WALK_INLINE bool leave_v8_frame_by_fp(walk_ref ref, struct walk *walk, bool may_skip_caller)
{
    const struct registers *regs = registers_of(walk);
    __u64 cfa = regs->fp + 2 * WORD;
    __u64 caller = 0;
    if (regs->fp - regs->sp > MAX_V8_FRAME ||
        (may_skip_caller &&
         !(read_return_address(walk, cfa - WORD, &caller) && is_in_code(ref, caller))))
        return stop(walk, WALK_NO_UNWIND_RULE);
    if (may_skip_caller)
        emit(walk, RAW_NATIVE_GAP, 0, 0, 0);
    return return_through(walk, cfa, FP_BELOW_RETURN);
}
