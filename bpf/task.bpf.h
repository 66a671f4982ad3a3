/* Who a task is, as the collector sees it. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/records.h"
#include "vmlinux/kernel.h"

const volatile bool uses_built_in_btf = false;

/*
 * From Linux 5.11, the current task and what it points to can be read without a helper call, each
 * of which costs as much as a frame of the walk. The verifier checks such reads by the kernel's own
 * BTF, and drops the branch that is not taken.
 */
#define HAS_DIRECT_READS                                                                           \
    (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_get_current_task_btf) &&                \
     uses_built_in_btf)
#define READ(is_typed, pointer, name) ((is_typed) ? (pointer)->name : BPF_CORE_READ(pointer, name))
#define MEMBER(pointer, name) READ(HAS_DIRECT_READS, pointer, name)

static __always_inline const struct task_struct *current_task(void)
{
    return HAS_DIRECT_READS ? bpf_get_current_task_btf() : (const void *)bpf_get_current_task();
}

/* A global function takes no pointer, and the verifier goes on seeing one in a cast. */
static __always_inline __u64 address_of(const void *pointer)
{
    __u64 address = 0;
    bpf_probe_read_kernel(&address, sizeof address, &pointer);
    return address;
}

/* Whether the verifier knows a pointer to be a task's, so that it can be read without a helper. */
#define TYPED true
#define UNTYPED false

static __always_inline bool is_runnable(const struct task_struct *task, bool is_typed)
{
    const struct task_struct___old *old = (const void *)task;
    if (bpf_core_field_exists(task->__state))
        return READ(is_typed, task, __state) == 0;
    return READ(is_typed, old, state) == 0;
}

static __always_inline bool waits_for_io(const struct task_struct *task)
{
    return BPF_CORE_READ_BITFIELD_PROBED((const struct task_struct *)address_of(task), in_iowait);
}

struct calibration calibration = {};

/* The pid's number in its namespace at this level. */
static __always_inline struct upid pid_at_level(const struct pid *pid, __u32 level)
{
    struct upid number = {};
    bpf_probe_read_kernel(&number, sizeof number,
                          (const char *)pid->numbers + level * sizeof number);
    return number;
}

/* Returns 0 for a pid outside the collector's namespace and those below it. */
static __always_inline __u32 visible_number(const struct pid *pid, __u32 level)
{
    if (level < calibration.pid_level)
        return 0;
    struct upid number = pid_at_level(pid, calibration.pid_level);
    return (__u64)number.ns == calibration.pid_namespace ? number.nr : 0;
}

static __always_inline __u32 visible_tid(const struct task_struct *task)
{
    if (calibration.pid_level == 0)
        return MEMBER(task, pid);
    const struct pid *pid = MEMBER(task, thread_pid);
    return pid ? visible_number(pid, MEMBER(pid, level)) : 0;
}

/* As the thread itself knows it. */
static __always_inline __u32 own_tid(const struct task_struct *task)
{
    const struct pid *pid = MEMBER(task, thread_pid);
    return pid ? pid_at_level(pid, MEMBER(pid, level)).nr : 0;
}

static __always_inline __u32 visible_pid(const struct task_struct *task)
{
    return calibration.pid_level ? visible_tid(MEMBER(task, group_leader)) : MEMBER(task, tgid);
}
