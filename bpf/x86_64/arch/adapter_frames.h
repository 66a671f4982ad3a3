/* Leaves HotSpot's x86-64 code that moves arguments, which has no frame. */
#pragma once

#include "arch/hotspot_code.h"
#include "bpf/walk/hotspot/return_address.h"

#define MAX_ARGUMENTS 256

/* While an exception passes from a frame to its caller, the return address is in rdx. */
WALK_INLINE bool return_by_rdx(walk_ref ref, struct walk *walk, __u64 sp, enum walk_end on_failure)
{
    const struct registers *regs = registers_of(walk);
    if (!walk->sample.cursor.interrupted || !is_java_caller(caller_at(ref, regs->dx)))
        return stop(walk, on_failure);
    return enter_caller(walk, regs->dx, sp, regs->fp);
}

/* For a compiled caller. Until the adapter sets r13, that may be left from an earlier call. */
WALK_INLINE bool leave_adapter(walk_ref ref, struct walk *walk, __u64 pc, bool is_popped)
{
    const struct registers *regs = registers_of(walk);
    bool may_be_saved = regs->r13 - regs->sp <= MAX_ARGUMENTS * WORD;
    int progress =
        may_be_saved || is_popped ? adapter_progress(ref, is_popped) : ADAPTER_BEFORE_SAVING;
    if (progress == ADAPTER_BEFORE_SAVING)
        return enter_caller(walk, pc, regs->sp + (is_popped ? 0 : WORD), regs->fp);
    if (progress == ADAPTER_UNKNOWN || !may_be_saved)
        return stop(walk, WALK_LOST_IN_STUB);
    return enter_caller(walk, pc, regs->r13, regs->fp);
}

/*
 * Leaves an adapter or an interpreter method entry. Both pop the return address into rax for a
 * while and move sp, after saving a compiled caller's sp in r13.
 */
WALK_FUNCTION leave_argument_shuffle(walk_ref ref, __u32 end_on_failure, __u32 sp_is_saved)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct registers *regs = registers_of(walk);
    __u64 pc = 0;
    int caller = read_stack(walk, regs->sp, &pc) ? caller_at(ref, pc) : CALLER_NONE;
    bool is_popped = caller != CALLER_COMPILED;
    int in_register = pc == regs->ax ? CALLER_NONE : caller_at(ref, regs->ax);
    if (is_java_caller(in_register)) {
        if (is_java_caller(caller)) /* one of the two is stale */
            return stop(walk, end_on_failure);
        pc = regs->ax;
        caller = in_register;
    }
    if (caller == CALLER_WITH_FP)
        return enter_caller(walk, pc, regs->sp, regs->fp);
    if (caller != CALLER_COMPILED)
        return stop(walk, end_on_failure);
    if (!sp_is_saved)
        return leave_adapter(ref, walk, pc, is_popped);
    if (regs->r13 - regs->sp > MAX_LOCALS * WORD)
        return stop(walk, end_on_failure);
    return enter_caller(walk, pc, regs->r13, regs->fp);
}
