/* Frames of interpreted Java methods. They are linked by fp, and hold their Method*. */
#pragma once

#include "bpf/walk/hotspot/return_address.h"

/* An operand stack has at most 65,535 slots; a callee's locals or monitors add as many. */
#define MAX_INTERPRETED_FRAME (3 * 65536 * WORD)

/* Tells whether `pc` is in a method entry, where fp is still the caller's. */
WALK_FUNCTION in_frameless_entry(walk_ref ref, __u64 pc)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    __u32 offset = pc - walk->jvm.interpreter.start;
    for (int i = 0; i < MAX_FRAMELESS_RANGES; i++) {
        if (offset < walk->jvm.frameless[i].start)
            break;
        if (offset < walk->jvm.frameless[i].end)
            return true;
    }
    return false;
}

/* Reads a slot of the frame, or gives `unpushed` if the frame is not built that far. */
WALK_INLINE bool read_slot(struct walk *walk, __u32 slot, __u64 unpushed, __u64 *value)
{
    const struct registers *regs = registers_of(walk);
    __u64 address = regs->fp - slot * WORD;
    if (address >= regs->sp)
        return read_stack(walk, address, value);
    *value = unpushed;
    return walk->sample.cursor.interrupted;
}

/* The top frame's slot is updated only for calls; the register is current, unless borrowed. */
WALK_INLINE __u64 current_bytecode(struct walk *walk, __u64 saved)
{
    __u64 in_register = registers_of(walk)->BYTECODE_REGISTER;
    bool in_same_method = in_register - saved + 65536 < 2 * 65536;
    return walk->sample.cursor.interrupted && saved && in_same_method ? in_register : saved;
}

WALK_INLINE bool can_be_senders_sp(const struct registers *regs, __u64 address)
{
    return address + INTERPRETER_FRAME_OVERLAP - regs->fp <=
           MAX_INTERPRETED_FRAME + INTERPRETER_FRAME_OVERLAP;
}

WALK_FUNCTION step_interpreted_frame(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    const struct registers *regs = registers_of(walk);
    __u64 bytecode = 0;
    __u64 method = 0;
    __u64 sender_sp = 0;
    if (regs->fp - regs->sp > MAX_INTERPRETED_FRAME ||
        !read_slot(walk, walk->jvm.bytecode_pointer_slot, 0, &bytecode) ||
        !read_slot(walk, INTERPRETER_METHOD_SLOT, regs->METHOD_REGISTER, &method) ||
        !read_slot(walk, INTERPRETER_SENDER_SP_SLOT, regs->SENDER_SP_REGISTER, &sender_sp) ||
        !can_be_senders_sp(regs, sender_sp))
        return stop(walk, WALK_LOST_IN_INTERPRETER);

    emit(walk, RAW_INTERPRETED, method, current_bytecode(walk, bytecode), 0);
    walk->sample.cursor.called_java = true;
    if (!return_through(walk, regs->fp + 2 * WORD, FP_BELOW_RETURN))
        return false;
    /* The callee's locals lie between the two, and a compiled caller needs its own sp. */
    if (!INTERPRETER_FRAME_OVERLAP || sender_sp > regs->sp)
        registers_of(walk)->sp = sender_sp;
    return true;
}
