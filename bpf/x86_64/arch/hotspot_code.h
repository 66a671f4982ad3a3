/* Tells from HotSpot's x86-64 machine code how much of a frame exists at an instruction. */
#pragma once

#include "arch/call_site.h"
#include "bpf/walk/code_window.h"
#include "bpf/walk/hotspot/code_blob.h"

/* Instructions, or their first bytes, as little-endian numbers. */
#define PUSH_REGISTER 0x50 /* plus its number */
#define POP_REGISTER 0x58
#define REX_FOR_R8_AND_UP 0x41
#define PUSH_RBP 0x55
#define POP_RBP 0x5d
#define RET 0xc3
#define MOV_RBP_RSP 0xec8b48
#define SUB_RSP_IMM8 0xec8348
#define SUB_RSP_IMM32 0xec8148
#define ADD_RSP_IMM8 0xc48348
#define ADD_RSP_IMM32 0xc48148
#define ALIGN_RSP (SUB_RSP_IMM8 | WORD << 24)
#define UNALIGN_RSP (ADD_RSP_IMM8 | WORD << 24)
#define MAX_ALIGNED_CALL_BYTES 17
#define STORE_RBP_DISP8 0x246c8948 /* mov [rsp + N], rbp */
#define STORE_RBP_DISP32 0x24ac8948
#define LEAVE 0xc9
#define LOAD_SENDER_SP_AND_LEAVE 0xc9f85d8b /* mov rbx or r11, [rbp - 8]; leave */
#define REX_FOR_R11 0x4c
#define POP_R13 0x5d41
#define POP_RDX_AND_SET_SP 0xe38b485a /* the exit by an exception */
#define PUSH_RDX_AND_PASS_IT 0xf28b4852
#define POP_BOTH_AND_JMP_RBX 0xe3ff585a
#define STORE_THREAD_BYTE 0x87c641 /* mov byte [r15 + N], M */
#define STORE_THREAD_BYTE_LENGTH 8
#define MOV_R13_RSP 0xec8b4c
#define LEA_R13_ABOVE_RSP 0x08246c8d4c
#define MOV_RSP_R13 0xe58b49
#define PUSH_RAX_AND_REUSE_IT 0xc38b4950 /* mov rax, r11 */
#define JMP_R11 0xe3ff41
#define JMP_RCX 0xe1ff
#define JMP_R13 0xe5ff41
#define PUSH_R13_AND_RET 0xc35541
#define SET_SP_AND_JMP_RDI 0xe7ffe3
#define PCMPESTRI 0x613a0f
#define VPCMPESTRI 0x6179 /* after two bytes that vary with its registers */

#define MAX_SCANNED_INSTRUCTIONS 20
#define MAX_STRING_SEARCH_BYTES 64 /* four words, and copies of two short strings */

enum frame_progress {
    FRAME_COMPLETE,
    FRAME_ABSENT,     /* only the return address is on the stack */
    FRAME_FP_PUSHED,  /* and the caller's fp */
    FRAME_FP_UNSAVED, /* full size, but the caller's fp is still in its register */
};

/* Where `sub rsp` for a frame of this size ends, if that is shortly before the pc; else 1. */
WALK_INLINE int find_frame_allocation(const struct walk *walk, __u64 frame_bytes)
{
    for (int end = 0; end > -40; end--) {
        if (code_at(walk, end - 4, 4) == (SUB_RSP_IMM8 | (frame_bytes - 2 * WORD) << 24) ||
            code_at(walk, end - 4, 4) == (SUB_RSP_IMM8 | (frame_bytes - WORD) << 24) ||
            code_at(walk, end - 7, 7) == (SUB_RSP_IMM32 | (frame_bytes - 2 * WORD) << 24) ||
            code_at(walk, end - 7, 7) == (SUB_RSP_IMM32 | (frame_bytes - WORD) << 24))
            return end;
    }
    return 1;
}

/*
 * A prologue is `bang; push rbp; [mov rbp, rsp;] sub rsp, N`, or without a bang
 * `sub rsp, N; mov [rsp + M], rbp`. Checks of the receiver come before it, a barrier after.
 */
WALK_INLINE enum frame_progress prologue_progress(const struct walk *walk, __u64 frame_bytes)
{
    if (code_at(walk, 0, 4) == STORE_RBP_DISP8 || code_at(walk, 0, 4) == STORE_RBP_DISP32)
        return FRAME_FP_UNSAVED;
    if (find_frame_allocation(walk, frame_bytes) <= 0)
        return FRAME_COMPLETE;
    __u64 next = code_at(walk, 0, 3);
    bool builds = next == SUB_RSP_IMM8 || next == SUB_RSP_IMM32 || next == MOV_RBP_RSP;
    if ((builds && code_at(walk, -1, 1) == PUSH_RBP) || code_at(walk, -3, 3) == MOV_RBP_RSP)
        return FRAME_FP_PUSHED;
    return FRAME_ABSENT;
}

/* Tells whether the pc is in the safepoint poll that stands between `pop rbp` and `ret`. */
WALK_INLINE bool in_return_poll(const struct walk *walk)
{
    const __u64 test_r10_and_ret = 0xc3028541;
    __u64 first_two = code_at(walk, 0, 2);
    __u64 first_three = code_at(walk, 0, 3);
    if (first_three == 0xa73b49 || first_three == 0x673b49) /* 17+: cmp rsp, [r15 + N] */
        return true;
    if (first_two == 0x870f || first_two == 0x0585 || first_two == 0x850f)
        return code_at(walk, 6, 1) == RET; /* ja; 8: test eax, [page]; native wrappers: jne */
    return code_at(walk, 0, 4) == test_r10_and_ret; /* 11, and 8 with a far page */
}

/* Tells whether the instruction before the pc popped the frame's last word. */
WALK_INLINE bool follows_frame_removal(const struct walk *walk)
{
    if (code_at(walk, -1, 1) == LEAVE) /* native wrappers: leave; cmp [r15 + N], 0 */
        return code_at(walk, 0, 3) == 0x7f8149 || code_at(walk, 0, 3) == 0x7f8349;
    return code_at(walk, -1, 1) == POP_RBP &&
           (code_at(walk, -5, 3) == ADD_RSP_IMM8 || code_at(walk, -8, 3) == ADD_RSP_IMM32);
}

/* From JDK 25 a native method's wrapper ends with `leave; test; je; ...; cmp; jne; ret`. */
WALK_INLINE bool in_wrappers_poll(const struct walk *walk)
{
    const __u64 leave_and_test = 0x47f641c9;
    return code_at(walk, -1, 4) == leave_and_test || code_at(walk, -6, 4) == leave_and_test ||
           code_at(walk, -30, 4) == leave_and_test;
}

/* Returns an enum frame_progress for the interrupted nmethod in walk->current. */
WALK_FUNCTION compiled_frame_progress(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk || walk->current.frame_words == 0) /* method handle intrinsics only jump */
        return FRAME_ABSENT;
    __u64 pc = registers_of(walk)->pc;
    if (!read_code_around(walk, pc))
        return FRAME_COMPLETE;
    if (pc < walk->current.frame_complete)
        return prologue_progress(walk, walk->current.frame_words * WORD);

    if (code_at(walk, 0, 1) == POP_RBP &&
        (code_at(walk, -4, 3) == ADD_RSP_IMM8 || code_at(walk, -7, 3) == ADD_RSP_IMM32))
        return FRAME_FP_PUSHED;
    if (code_at(walk, 0, 1) == RET || follows_frame_removal(walk) || in_return_poll(walk) ||
        in_wrappers_poll(walk))
        return FRAME_ABSENT;
    return FRAME_COMPLETE;
}

/* Moves walk->scan over one push, pop or call. Returns false at any other instruction. */
WALK_FUNCTION scan_stack_instruction(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    struct code_scan *scan = &walk->scan;
    if (code_at(walk, scan->offset, 1) == CALL_RELATIVE) {
        scan->offset += 5;
        return scan->offset < 16;
    }
    scan->offset += code_at(walk, scan->offset, 1) == REX_FOR_R8_AND_UP;
    __u8 operation = code_at(walk, scan->offset++, 1) & ~7;
    scan->words += (operation == POP_REGISTER) - (operation == PUSH_REGISTER);
    return operation == POP_REGISTER || operation == PUSH_REGISTER;
}

/*
 * How many words the code at the pc is about to take off the stack, on top of the frame in
 * walk->current. Calls to type checks and GC barriers are `push...; call; [add rsp;] pop...`.
 */
WALK_FUNCTION words_about_to_be_popped(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk || !read_code_around(walk, registers_of(walk)->pc))
        return 0;
    __u64 first = code_at(walk, 0, 4);
    __u32 released = first >> 24;
    bool releases = (first & 0xffffff) == ADD_RSP_IMM8 &&
                    released + 2 * WORD != walk->current.frame_words * WORD;
    struct code_scan *scan = &walk->scan;
    scan->offset = releases ? 4 : 0;
    scan->words = releases ? released / WORD : 0;
    for (int i = 0; i < MAX_SCANNED_INSTRUCTIONS && scan_stack_instruction(ref); i++)
        ;
    return scan->words > 0 ? scan->words : 0;
}

/*
 * The intrinsic for String.indexOf copies short strings to the stack, and pushes the frame's own sp
 * on top. Returns how many words that makes, or 0 if the pc is not in such code.
 */
WALK_FUNCTION words_of_string_search(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    __u64 saved_sp = 0;
    if (!walk || !read_stack(walk, registers_of(walk)->sp, &saved_sp))
        return 0;
    __u64 bytes = saved_sp - registers_of(walk)->sp;
    if (bytes > MAX_STRING_SEARCH_BYTES || !read_code_around(walk, registers_of(walk)->pc))
        return 0;
    for (int at = -CODE_BEHIND; at <= CODE_BEHIND - 3; at++) {
        __u64 code = code_at(walk, at, 3);
        if (code == PCMPESTRI || (code >> 8 == VPCMPESTRI && (code & 0x1f) == 3))
            return bytes / WORD;
    }
    return 0;
}

WALK_INLINE int words_on_top_of_frame(walk_ref ref)
{
    return words_of_string_search(ref) ?: words_about_to_be_popped(ref);
}

/* Tells whether the pc is within `sub rsp, 8; call; add rsp, 8`. */
WALK_FUNCTION is_aligned_for_call(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk || !read_code_around(walk, registers_of(walk)->pc))
        return false;
    for (int at = -4; at >= -MAX_ALIGNED_CALL_BYTES; at--) {
        __u64 code = code_at(walk, at, 4);
        if (code == ALIGN_RSP || code == UNALIGN_RSP)
            return code == ALIGN_RSP;
    }
    return false;
}

enum interpreter_exit {
    EXIT_NOT_BEGUN,
    EXIT_FROM_BYTECODE, /* the caller's sp is in rbx, and the return address is popped into r13 */
    EXIT_FROM_NATIVE,   /* r11 and rdi */
    EXIT_BY_EXCEPTION,  /* the return address was popped into rdx */
};

/* The exit that a `leave` just before this offset belongs to. */
WALK_INLINE enum interpreter_exit exit_after_leave(const struct walk *walk, int offset)
{
    int pop = offset + (code_at(walk, offset, 3) == STORE_THREAD_BYTE) * STORE_THREAD_BYTE_LENGTH;
    if (code_at(walk, pop, 4) == POP_RDX_AND_SET_SP)
        return pop < 0 ? EXIT_BY_EXCEPTION : EXIT_FROM_BYTECODE;
    if (code_at(walk, offset - 4, 4) == LOAD_SENDER_SP_AND_LEAVE)
        return code_at(walk, offset - 5, 1) == REX_FOR_R11 ? EXIT_FROM_NATIVE : EXIT_FROM_BYTECODE;
    /* From JDK 9, a check of the stack's limit parts `leave` from the load of the caller's sp. */
    return code_at(walk, pop, 2) == POP_R13 ? EXIT_FROM_BYTECODE : EXIT_NOT_BEGUN;
}

/* Returns an enum interpreter_exit: whether the interrupted interpreter has given up its fp. */
WALK_FUNCTION interpreter_exit_state(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk || !read_code_around(walk, registers_of(walk)->pc))
        return EXIT_NOT_BEGUN;
    for (int end = 0; end > 5 - CODE_BEHIND; end--) {
        __u64 last = code_at(walk, end - 3, 3);
        if (last == JMP_R13 || last == PUSH_R13_AND_RET || last == SET_SP_AND_JMP_RDI)
            break;
        enum interpreter_exit exit =
            last >> 16 == LEAVE ? exit_after_leave(walk, end) : EXIT_NOT_BEGUN;
        if (exit != EXIT_NOT_BEGUN)
            return exit;
    }
    return EXIT_NOT_BEGUN;
}

/*
 * An exception leaves the interpreter by `push rax; push rdx; call; pop rdx; pop rax; jmp rbx`,
 * with the return address in rdx. Returns how many of those two words are on the stack, or -1 if
 * the pc is not between the second push and the jump.
 */
WALK_FUNCTION words_pushed_for_exception(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk || !read_code_around(walk, registers_of(walk)->pc))
        return -1;
    for (int at = -2; at <= CODE_BEHIND - 4; at++) {
        __u64 code = code_at(walk, at, 4);
        if (code == PUSH_RDX_AND_PASS_IT && at >= 0)
            break;
        if (code == POP_BOTH_AND_JMP_RBX)
            return at < 0 ? at + 2 : 2;
    }
    return -1;
}

enum adapter_progress {
    ADAPTER_UNKNOWN,
    ADAPTER_BEFORE_SAVING, /* the caller's sp is yet to be saved in r13 */
    ADAPTER_AFTER_SAVING,
};

/* Returns an enum adapter_progress, for an adapter from compiled code to the interpreter. */
WALK_FUNCTION adapter_progress(walk_ref ref, __u32 is_popped)
{
    struct walk *walk = walk_of(ref);
    if (!walk || !read_code_around(walk, registers_of(walk)->pc))
        return ADAPTER_UNKNOWN;
    for (int at = 0; at <= CODE_BEHIND - 5; at++) {
        if (code_at(walk, at, 3) == MOV_RSP_R13) /* it is still in its call to the JVM */
            break;
        if (code_at(walk, at, 3) == MOV_R13_RSP || code_at(walk, at, 5) == LEA_R13_ABOVE_RSP)
            return ADAPTER_BEFORE_SAVING;
        if (code_at(walk, at, 2) == JMP_RCX)
            return ADAPTER_AFTER_SAVING;
    }
    return is_popped ? ADAPTER_UNKNOWN : ADAPTER_BEFORE_SAVING;
}

/* Tells whether the ModRM byte at this offset and the next make rsp the base of an address. */
WALK_INLINE bool is_based_on_rsp(const struct walk *walk, int offset)
{
    return (code_at(walk, offset, 2) & 0xff07) == 0x2404;
}

/*
 * An adapter saves registers around a GC barrier or a call to the JVM, and the top of the stack may
 * then be stale. It also uses the stack for arguments, but only shortly before its final jump, or
 * before it puts back its return address.
 */
WALK_FUNCTION adapter_may_be_saving_registers(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk || !read_code_around(walk, registers_of(walk)->pc))
        return true;
    __u64 next = code_at(walk, 0, 3);
    bool moves_sp = next == SUB_RSP_IMM8 || next == SUB_RSP_IMM32 || next == ADD_RSP_IMM8 ||
                    next == ADD_RSP_IMM32;
    if (!moves_sp && !is_based_on_rsp(walk, 2) && !is_based_on_rsp(walk, 3))
        return false;
    for (int at = 0; at <= CODE_BEHIND - 4; at++) {
        __u64 code = code_at(walk, at, 4);
        if ((__u16)code == JMP_RCX || (code & 0xffffff) == JMP_R11 || code == PUSH_RAX_AND_REUSE_IT)
            return false;
    }
    return true;
}
