/*
 * Tells the collector of the selected threads, and of the registers of those that are off their
 * CPU, so that it can walk them itself. Nothing here is attached: it runs when the collector asks.
 */
#pragma once

#include "bpf/sample.bpf.h"
#include "bpf/wait_stamps.bpf.h"

const volatile bool stamps_waits = false;

/* Waits that began after the first time, and up to the second, are listed with a sample. */
__u64 sampled_waits_from_ns = 0;
__u64 sampled_waits_until_ns = 0;

struct listed_thread listed = {};

static __always_inline __u64 count_switches(const struct task_struct *task)
{
    return BPF_CORE_READ(task, nvcsw) + BPF_CORE_READ(task, nivcsw);
}

/* A task counts a switch before it leaves its CPU, so two equal counts show that it was off. */
static __always_inline void read_run(const struct task_struct *task)
{
    struct thread_record *thread = &listed.thread;
    thread->switches = count_switches(task);
    bool is_on_cpu = bpf_core_field_exists(task->on_cpu)
                         ? BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu)
                         : (__u64)task == bpf_get_current_task();
    if (BPF_CORE_READ(task, exit_state))
        thread->run = THREAD_GONE;
    else if (is_on_cpu || thread->switches != count_switches(task))
        thread->run = THREAD_ON_CPU;
    else
        thread->run = is_runnable(task, UNTYPED) ? THREAD_RUNNABLE : THREAD_BLOCKED;
}

static __always_inline void read_registers(const struct task_struct *task)
{
    static struct pt_regs saved; /* too large for BPF's stack */
    listed.sample.cursor = (struct walk_cursor){.interrupted = true};
    listed.sample.end = read_saved_registers(task, &saved, &listed.sample.cursor.registers);
    listed.sample.wait.is_for_io = waits_for_io(task);
}

/* The collector judges by name where BPF has no verdict yet. */
static __always_inline __u32 selected_pid(const struct task_struct *task)
{
    static char scratch[CGROUP_NAME_SIZE];
    __u32 pid = candidate_process(task);
    if (!pid || (select_by_cgroup && !in_selected_cgroup(task)) ||
        !cgroup_of(task, scratch, &listed.thread.cgroup_id))
        return 0;
    const bool *is_selected =
        select_by_name ? bpf_map_lookup_elem(&name_verdicts, &listed.thread.cgroup_id) : NULL;
    return !is_selected || *is_selected ? pid : 0;
}

/* A thread that has not run since the hooks were attached gets its stamps here. */
static __always_inline bool read_wait(const struct task_struct *task)
{
    struct thread_record *thread = &listed.thread;
    if (thread->run == THREAD_ON_CPU)
        return false;
    __u64 now_ns = bpf_ktime_get_ns();
    const struct wait_stamps *stamps =
        bpf_map_lookup_elem(&wall_stamps, &thread->task)
            ?: add_stamps(thread->task, now_ns, thread->run == THREAD_RUNNABLE ? now_ns : 0);
    if (!stamps)
        return false;
    thread->wait = wait_until(stamps, now_ns);
    if (thread->run == THREAD_BLOCKED) /* its stamp may be of a wake-up while it still ran */
        thread->wait.woken_ns = now_ns;
    if (thread->run == THREAD_BLOCKED || is_throttled_now(task))
        thread->wait.unthrottled_ns = now_ns;
    thread->rechecks = stamps->rechecks;
    return thread->wait.since_ns &&
           thread->wait.since_ns <= sampled_waits_until_ns + thread->rechecks.weight_ns;
}

/* Returns the size of its kernel frames. */
static __always_inline __u64 add_sample(struct task_struct *task)
{
    const struct thread_record *thread = &listed.thread;
    listed.sample = (struct sample_record){.type = RECORD_SAMPLE,
                                           .event = EVENT_WALL,
                                           .epoch = EPOCH_OF_STILL_THREAD,
                                           .cgroup_id = thread->cgroup_id,
                                           .pid = thread->pid};
    identify_thread(&listed.sample, task);
    read_registers(task);
    long size = thread->run == THREAD_ON_CPU ? 0
                                             : bpf_get_task_stack(task, listed.kernel_frames,
                                                                  sizeof listed.kernel_frames, 0);
    listed.sample.kernel_frame_count = size > 0 ? (__u64)size / WORD : 0;
    return listed.sample.kernel_frame_count * WORD;
}

/* While waits are stamped, it lists only those that began up to sampled_waits_until_ns. */
SEC("iter/task")
int list_threads(struct bpf_iter__task *step)
{
    struct task_struct *task = step->task;
    struct thread_record *thread = &listed.thread;
    if (!task || !(thread->pid = selected_pid(task)))
        return 0;
    thread->task = (__u64)task;
    read_run(task);
    if (thread->run == THREAD_GONE || (stamps_waits && !read_wait(task)))
        return 0;
    thread->tid = visible_tid(task);
    thread->has_sample = !stamps_waits || thread->wait.since_ns > sampled_waits_from_ns;
    __u64 size =
        sizeof *thread + (thread->has_sample ? sizeof listed.sample + add_sample(task) : 0);
    KEEP_FOR_VERIFIER(size);
    if (size <= sizeof listed)
        bpf_seq_write(step->meta->seq, &listed, size);
    return 0;
}

/* Renews the run, the switches and the registers in `listed`. The task may have been freed. */
SEC("raw_tp")
int look_at_thread(void *unused)
{
    const struct task_struct *task = (const void *)listed.thread.task;
    read_run(task);
    read_registers(task);
    const struct pid *pid = BPF_CORE_READ(task, thread_pid);
    if (!pid || visible_number(pid, BPF_CORE_READ(pid, level)) != listed.thread.tid)
        listed.thread.run = THREAD_GONE;
    return 0;
}
