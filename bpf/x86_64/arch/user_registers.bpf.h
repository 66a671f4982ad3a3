/* Gets at the user registers of the current task, on kernels without bpf_task_pt_regs(). */
#pragma once

#include "bpf/task.bpf.h"

#define USER_64_BIT_CS 0x33
#define SYSCALL_BPF 321
#define SYSCALL_FUTEX 202

/* In the saved registers. The number is negative after an interrupt. */
#define FIRST_ARGUMENT_OFFSET __builtin_offsetof(struct pt_regs, di)
#define SYSCALL_NUMBER_OFFSET __builtin_offsetof(struct pt_regs, orig_ax)

static __always_inline bool in_kernel_mode(const struct pt_regs *regs)
{
    return (regs->cs & 3) == 0;
}

/* Returns false for 32-bit code. */
static __always_inline bool take_user_registers(struct registers *to, const struct pt_regs *from)
{
    *to = (struct registers){
        .pc = from->ip,
        .sp = from->sp,
        .fp = from->bp,
        .ax = from->ax,
        .bx = from->bx,
        .dx = from->dx,
        .di = from->di,
        .r11 = from->r11,
        .r13 = from->r13,
    };
    return (__u16)from->cs == USER_64_BIT_CS;
}

/* Calls push their return address, so the kernel's own walk finds each caller. */
static __always_inline __u64 kernel_link_register(const struct pt_regs *regs)
{
    return 0;
}

/* Under glibc and musl alike, it is the thread's pthread_t. */
static __always_inline __u64 thread_pointer_of(const struct task_struct *task)
{
    return MEMBER(task, thread.fsbase);
}

/*
 * They are at the top of the kernel stack, whose size (KASAN) and padding (FRED) depend on the
 * kernel's configuration. The caller is inside bpf(BPF_PROG_TEST_RUN): look for that call.
 */
static __always_inline __u32 find_user_registers_offset(const char *stack)
{
    for (__u32 size = 16384; size <= 65536; size *= 2) {
        for (__u32 padding = 0; padding <= 16; padding += 16) {
            __u32 offset = size - padding - sizeof(struct pt_regs);
            struct pt_regs regs;
            if (bpf_probe_read_kernel(&regs, sizeof regs, stack + offset) == 0 &&
                regs.orig_ax == SYSCALL_BPF && regs.di == BPF_PROG_TEST_RUN &&
                (__u16)regs.cs == USER_64_BIT_CS)
                return offset;
        }
    }
    return 0;
}
