/* Gets at the user registers of the current task, on kernels without bpf_task_pt_regs(). */
#pragma once

#include "bpf/task.bpf.h"

#define PSTATE_32_BIT 0x10
#define PSTATE_MODE 0xf
#define SYSCALL_BPF 280
#define SYSCALL_FUTEX 98

/* In the saved registers: orig_x0, and then the number, which is negative after an interrupt. */
#define FIRST_ARGUMENT_OFFSET sizeof(struct pt_regs)
#define SYSCALL_NUMBER_OFFSET (FIRST_ARGUMENT_OFFSET + WORD)

/* The same for all 64-bit processes, and mirrored by the kernel. Set with the calibration. */
__u64 user_address_limit = 0;

static __always_inline bool in_kernel_mode(const struct pt_regs *regs)
{
    return !(regs->pstate & PSTATE_32_BIT) && (regs->pstate & PSTATE_MODE);
}

/* Returns false for 32-bit code. */
static __always_inline bool take_user_registers(struct registers *to, const struct pt_regs *from)
{
    *to = (struct registers){
        .pc = from->pc,
        .sp = from->sp,
        .fp = from->x[29],
        .lr = from->x[30],
        .x9 = from->x[9],
        .x12 = from->x[12],
        .x13 = from->x[13],
        .x19 = from->x[19],
        .x20 = from->x[20],
        .x22 = from->x[22],
    };
    if (from->pstate & PSTATE_32_BIT)
        return false;
    to->address_mask = user_address_limit - 1;
    return true;
}

/* Without its signature. */
static __always_inline __u64 kernel_link_register(const struct pt_regs *regs)
{
    __u64 link = regs->x[30];
    return link >> 55 & 1 ? link | -user_address_limit : 0;
}

/* The kernel's copy is from the thread's start or its last switch, which is recent enough. */
static __always_inline __u64 thread_pointer_of(const struct task_struct *task)
{
    return MEMBER(task, thread.uw.tp_value);
}

static __always_inline __u64 kernel_word(const char *address)
{
    __u64 word = 0;
    bpf_probe_read_kernel(&word, sizeof word, address);
    return word;
}

#define SAVED_REGISTER(regs, name) kernel_word((regs) + __builtin_offsetof(struct pt_regs, name))

/*
 * They are at the top of the kernel stack, whose size depends on the page size and on KASAN, below
 * a few words that vary by release. The caller is inside bpf(BPF_PROG_TEST_RUN): look for that
 * call.
 */
static __always_inline __u32 find_user_registers_offset(const char *stack)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    user_address_limit = BPF_CORE_READ(task, mm, task_size);
    if (user_address_limit & (user_address_limit - 1)) /* read by another kernel's BTF */
        return 0;
    for (__u32 size = 16384; size <= 65536; size *= 2) {
        for (__u32 rest = 16; rest <= 128; rest += 16) {
            const char *regs = stack + size - rest - sizeof(struct pt_regs);
            if (SAVED_REGISTER(regs, x[8]) == SYSCALL_BPF &&
                SAVED_REGISTER(regs, x[0]) == BPF_PROG_TEST_RUN &&
                SAVED_REGISTER(regs, pc) - 1 < user_address_limit &&
                !(SAVED_REGISTER(regs, pstate) & (PSTATE_32_BIT | PSTATE_MODE)))
                return size - rest - sizeof(struct pt_regs);
        }
    }
    return 0;
}
