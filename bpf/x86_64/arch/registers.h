/* The x86-64 registers that a walk uses. */
#pragma once

#include <linux/types.h>

struct registers {
    __u64 pc, sp, fp;
    /* While HotSpot builds, removes or unwinds a frame, its contents are in these. */
    __u64 ax, bx, dx, di, r11, r13;
};

#define METHOD_REGISTER bx
#define BYTECODE_REGISTER r13
#define SENDER_SP_REGISTER r13

/* Return addresses bear no signature here. */
static inline __u64 unsigned_address(const struct registers *regs, __u64 address)
{
    return address;
}

#define MACHINE_NAME "x86_64"
#define HAS_LINK_REGISTER 0
#define WORD 8
#define RED_ZONE 128 /* bytes below sp that still hold saved registers in an epilogue */

/* Words below the CFA: where a frame that begins by pushing fp keeps it. */
#define FP_BELOW_RETURN 2

#define DWARF_FP 6
#define DWARF_SP 7
#define DWARF_RETURN_ADDRESS 16

/* In a signal frame: words from sp to a register of the kernel's struct sigcontext. */
enum signal_slot {
    SIGNAL_R11 = 8,
    SIGNAL_R13 = 10,
    SIGNAL_DI = 13,
    SIGNAL_FP = 15,
    SIGNAL_BX = 16,
    SIGNAL_DX = 17,
    SIGNAL_AX = 18,
    SIGNAL_SP = 20,
    SIGNAL_PC = 21,
};

/* In an interpreted frame: words below fp. */
#define INTERPRETER_SENDER_SP_SLOT 1
#define INTERPRETER_METHOD_SLOT 3
#define INTERPRETER_BYTECODE_SLOT 8
#define INTERPRETER_BYTECODE_SLOT_JDK8 7 /* its frames hold no class mirror */
#define INTERPRETER_FRAME_OVERLAP 0

/* In the call stub's frame: words below fp. */
#define CALL_STUB_WRAPPER_SLOT 6
