/* Leaves generated code whose return address may still be in lr. */
#pragma once

#include "arch/hotspot_code.h"
#include "bpf/walk/hotspot/stub.h"

WALK_INLINE __u64 link_address(struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    return walk->sample.cursor.interrupted ? unsigned_address(regs, regs->lr) : 0;
}

/* Where a compiled caller's sp is while its callee moves arguments. */
WALK_INLINE __u64 sender_sp(struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    return walk->jvm.sender_sp_register == 13 ? regs->x13 : regs->x19;
}

/* Tells whether fp points to a record that was made of lr as it still is. */
WALK_INLINE bool fp_has_link(struct walk *walk)
{
    const struct registers *regs = registers_of(walk);
    __u64 saved = 0;
    return regs->fp - regs->sp <= MAX_STUB_FRAME &&
           read_return_address(walk, regs->fp + WORD, &saved) && saved == link_address(walk);
}

/* The return address that the scan has found, or 0. */
WALK_INLINE __u64 scanned_return_address(struct walk *walk)
{
    __u64 pc = 0;
    if (!walk->scan.return_place)
        return walk->scan.has_called ? 0 : link_address(walk);
    return read_return_address(walk, walk->scan.return_place, &pc) ? pc : 0;
}

WALK_INLINE bool leave_as_scanned(struct walk *walk, __u64 pc)
{
    __u64 fp = registers_of(walk)->fp;
    if (walk->scan.fp_place && !read_stack(walk, walk->scan.fp_place, &fp))
        return stop(walk, WALK_STACK_UNREADABLE);
    return enter_caller(walk, pc, walk->scan.sp, fp);
}

/* For code without a frame, which only Java calls. An interpreted caller needs no exact sp. */
WALK_FUNCTION return_to_java_by_link(walk_ref ref, __u64 compiled_sp, __u32 end_on_failure)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct registers *regs = registers_of(walk);
    __u64 pc = link_address(walk);
    int caller = caller_at(ref, pc);
    if (caller == CALLER_WITH_FP)
        return enter_caller(walk, pc, regs->sp, regs->fp);
    if (caller != CALLER_COMPILED || compiled_sp - regs->sp > MAX_LOCALS * WORD)
        return stop(walk, end_on_failure);
    return enter_caller(walk, pc, compiled_sp, regs->fp);
}
