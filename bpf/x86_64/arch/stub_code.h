/* Tells from a stub's x86-64 machine code how much of its frame exists at an instruction. */
#pragma once

#include "arch/hotspot_code.h"

#define ENTER 0xec8b4855U /* push rbp; mov rbp, rsp */
#define PUSH_RDX 0x52
#define POP_TO_MEMORY 0x8f48
#define STORE_RBP_DISP0 0x242c8948

/* An exception's stubs end by popping their return address, and then jump to a handler. */
#define POP_RCX_AND_JUMP 0xe1ff59
#define POP_RDX_AND_JUMP 0xe0ff5a /* plus a register's number in the last byte */
#define POP_RDX_AND_JUMP_HIGH 0xe0ff415a
#define POP_RDX_AND_KEEP_HANDLER 0xc08b4c5a     /* mov r8, rax */
#define POP_RDX_AND_LOAD_EXCEPTION 0x08478b495a /* mov rax, [r15 + 8] */
#define JMP_RBX 0xe3ff
#define JMP_R8 0xe0ff41
#define MAX_BYTES_AFTER_POP 48

enum stub_progress {
    STUB_IN_BODY,
    STUB_RETURN_IN_RDX, /* at the start of C2's exception blob */
    STUB_RETURN_POPPED, /* the return address is just below sp, in the red zone */
    STUB_RETURN_ON_TOP,
    STUB_FP_ON_TOP,
    STUB_ALIGNED_FOR_CALL, /* by a word, which is all that it has pushed unless it has a frame */
    STUB_FP_UNSAVED,       /* the frame has its full size, but fp is still in its register */
    STUB_COPY_ON_TOP,      /* of the return address, on the whole frame */
};

WALK_INLINE bool pops_return_address(const struct walk *walk, int offset)
{
    return code_at(walk, offset, 3) == POP_RCX_AND_JUMP ||
           (code_at(walk, offset, 3) & 0xf8ffff) == POP_RDX_AND_JUMP ||
           (code_at(walk, offset, 4) & 0xf8ffffff) == POP_RDX_AND_JUMP_HIGH ||
           code_at(walk, offset, 4) == POP_RDX_AND_KEEP_HANDLER ||
           code_at(walk, offset, 5) == POP_RDX_AND_LOAD_EXCEPTION;
}

WALK_FUNCTION has_popped_return_address(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    for (int at = -1; at >= -MAX_BYTES_AFTER_POP; at--) {
        __u64 code = code_at(walk, at, 5);
        if ((at <= -2 && (__u16)code == JMP_RBX) || (at <= -3 && (code & 0xffffff) == JMP_R8))
            return false;
        if ((__u32)code == POP_RDX_AND_KEEP_HANDLER || code == POP_RDX_AND_LOAD_EXCEPTION)
            return true;
    }
    return false;
}

/* Returns an enum stub_progress for the stub in walk->current. */
WALK_FUNCTION stub_progress(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk || !read_code_around(walk, registers_of(walk)->pc))
        return STUB_IN_BODY;
    if (!walk->sample.cursor.interrupted)
        return is_aligned_for_call(ref) ? STUB_ALIGNED_FOR_CALL : STUB_IN_BODY;

    __u64 offset = registers_of(walk)->pc - walk->current.code_begin;
    __u64 next = code_at(walk, 0, 4);
    if (offset == 0 && (__u8)next == PUSH_RDX && walk->current.frame_words == 2)
        return STUB_RETURN_IN_RDX;
    if (pops_return_address(walk, -1))
        return STUB_RETURN_POPPED;
    if (offset == 0 || (offset == 1 && code_at(walk, -1, 1) == PUSH_RDX) || next == ENTER ||
        (__u8)next == RET || pops_return_address(walk, 0))
        return STUB_RETURN_ON_TOP;
    if (code_at(walk, -1, 4) == ENTER || (__u8)next == POP_RBP)
        return STUB_FP_ON_TOP;
    if (next == STORE_RBP_DISP0 || next == STORE_RBP_DISP8 || next == STORE_RBP_DISP32)
        return STUB_FP_UNSAVED;
    if ((__u16)next == POP_TO_MEMORY)
        return STUB_COPY_ON_TOP;
    if (has_popped_return_address(ref))
        return STUB_RETURN_POPPED;
    return is_aligned_for_call(ref) ? STUB_ALIGNED_FOR_CALL : STUB_IN_BODY;
}

WALK_INLINE bool begins_with_enter(struct walk *walk, __u64 entry)
{
    __u32 code = 0;
    return read_memory(walk, entry, &code, sizeof code) && code == ENTER;
}
