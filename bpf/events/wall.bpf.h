/*
 * Time off a CPU. Two hooks in the scheduler stamp when a thread leaves its CPU and when it is
 * woken. A third runs as it resumes, and samples it if the wait spans a point of its time grid
 * (bpf/time_grid.h): its stack is still that of the wait, and its memory is mapped again.
 *
 * A thread that wakes another from a wait for a lock has held that lock, and is sampled too.
 * capture/waits/sweep.c accounts for waits that last long, and the CPU's ticks for time on a CPU.
 */
#pragma once

#include "bpf/awaited.bpf.h"
#include "bpf/sample_event.bpf.h"
#include "bpf/time_grid.h"
#include "bpf/wait_stamps.bpf.h"

/* A container's period changes once it is this far ahead of its rate, or behind. */
#define SAMPLES_OF_SLACK 384
#define MAX_PERIOD_DOUBLINGS 24

/* A thread that has run for longer than this between two waits for a monitor has had it. */
#define MAX_RECHECK_NS 1000000

#define MAX_THROTTLED_QUEUES 16384

/* The kernel keeps only a queue's total, so the first thread to run after a throttle notes more. */
struct last_throttle {
    __u64 total_ns;
    __u64 length_ns;
    __u64 end_ns;
};

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, MAX_THROTTLED_QUEUES);
    __type(key, __u64);
    __type(value, struct last_throttle);
} wall_throttles SEC(".maps");

static __always_inline const struct last_throttle *note_throttle(struct throttled_time now,
                                                                 __u64 now_ns)
{
    struct last_throttle *last = bpf_map_lookup_elem(&wall_throttles, &now.queue);
    if (last && last->total_ns == now.total_ns)
        return last;
    __u64 length_ns = last && last->total_ns < now.total_ns ? now.total_ns - last->total_ns : 0;
    struct last_throttle noted = {now.total_ns, length_ns, now_ns};
    if (last)
        *last = noted;
    else
        bpf_map_update_elem(&wall_throttles, &now.queue, &noted, BPF_ANY);
    return last ?: bpf_map_lookup_elem(&wall_throttles, &now.queue);
}

/* How long the task's cgroup was throttled since the task was woken. */
static __always_inline __u64 throttled_part_ns(const struct task_struct *task,
                                               const struct wait_stamps *stamps, __u64 woken_ns,
                                               __u64 now_ns)
{
    struct throttled_time now = throttled_time_of(task, HAS_DIRECT_READS);
    const struct last_throttle *last = now.total_ns ? note_throttle(now, now_ns) : NULL;
    if (!last || last->end_ns <= woken_ns)
        return 0;
    bool has_moved = now.queue != stamps->throttled.queue;
    __u64 during_wait_ns = has_moved ? last->length_ns : now.total_ns - stamps->throttled.total_ns;
    __u64 until_end_ns = last->end_ns - woken_ns;
    return during_wait_ns < until_end_ns ? during_wait_ns : until_end_ns;
}

static __always_inline bool spans_point(const struct wait_stamps *stamps, __u64 now_ns)
{
    return points_before(stamps->since_ns, finest_period_bits, stamps->grid_seed) <
           points_before(now_ns, finest_period_bits, stamps->grid_seed);
}

static __always_inline void begin_wait(const struct task_struct *task, struct wait_stamps *stamps,
                                       bool is_preempted, __u64 now_ns)
{
    stamps->since_ns = now_ns;
    if (is_preempted || is_runnable(task, TYPED))
        stamps->woken_ns = now_ns;
    stamps->throttled = throttled_time_of(task, TYPED);
    if (now_ns - stamps->resumed_ns > MAX_RECHECK_NS)
        stamps->rechecks.weight_ns = 0;
}

static __always_inline struct wait end_wait(const struct task_struct *task,
                                            struct wait_stamps *stamps, __u64 now_ns)
{
    struct wait wait = wait_until(stamps, now_ns);
    wait.unthrottled_ns += throttled_part_ns(task, stamps, wait.woken_ns, now_ns);
    stamps->since_ns = stamps->woken_ns = 0;
    stamps->resumed_ns = now_ns;
    return wait;
}

/* Of the current task, which is leaving its CPU. NULL unless it is selected, and will be back. */
static __always_inline struct wait_stamps *stamps_of_leaver(const struct task_struct *task)
{
    __u64 key = (__u64)task;
    if (task->exit_state) {
        bpf_map_delete_elem(&wall_stamps, &key);
        return NULL;
    }
    if (!task->pid) /* the CPU was idle */
        return NULL;
    return bpf_map_lookup_elem(&wall_stamps, &key)
               ?: (candidate_pid(task) ? add_stamps(key, 0, 0) : NULL);
}

/* This runs at every context switch of the host. */
SEC("tp_btf/sched_switch")
int wall_switch(__u64 *arguments)
{
    bool is_preempted = arguments[0];
    const struct task_struct *task = (const void *)arguments[1];
    struct wait_stamps *stamps = stamps_of_leaver(task);
    if (stamps)
        begin_wait(task, stamps, is_preempted, bpf_ktime_get_ns());
    return 0;
}

/*
 * The period seldom changes, since each change adds to the error of each thread's total. It doubles
 * at most once in a period: many long waits that end at once say nothing of the rate to come.
 */
static __always_inline __u8 adjust_period(struct budget *budget, __u64 now_ns)
{
    __u64 slack_ns = SAMPLES_OF_SLACK * sample_interval_ns;
    __u64 paid_until_ns = budget->paid_until_ns;
    __u64 doublings = budget->period_doublings;
    if (paid_until_ns > now_ns + slack_ns) {
        if (now_ns > budget->doubled_ns + (1ULL << ((finest_period_bits + doublings) & 63))) {
            doublings += doublings < MAX_PERIOD_DOUBLINGS;
            budget->doubled_ns = now_ns;
        }
    } else if (paid_until_ns + slack_ns < now_ns) {
        __u64 halvings = (now_ns - paid_until_ns) / slack_ns;
        doublings -= halvings < doublings ? halvings : doublings;
    } else {
        return doublings;
    }
    budget->paid_until_ns = now_ns;
    return budget->period_doublings = doublings;
}

/* Samples the current task for a wait until `now_ns`, if that or `extra_ns` has any weight. */
static __always_inline walk_ref begin_wait_sample(Event event, struct wait wait, __u64 extra_ns,
                                                  __u32 pid, __u64 now_ns)
{
    __u64 key = EVENT_KEY(find_budget_cgroup(), EVENT_WALL);
    struct budget *budget = find_budget(key);
    if (!budget)
        return NO_WORKSPACE;
    wait.grid.doublings = adjust_period(budget, now_ns);
    if (!extra_ns && !grid_weight_ns(&wait.grid, wait.since_ns, now_ns))
        return NO_WORKSPACE;
    walk_ref ref = begin_budgeted_sample(event, key, pid, now_ns, first_workspace[EVENT_WALL]);
    struct walk *walk = walk_of(ref);
    if (walk)
        walk->sample.wait = wait;
    return ref;
}

/* This runs after every context switch of the host. */
__noinline walk_ref begin_resume_sample(void)
{
    const struct task_struct *task = current_task();
    __u64 key = (__u64)task;
    struct wait_stamps *stamps = bpf_map_lookup_elem(&wall_stamps, &key);
    if (!stamps || !stamps->since_ns)
        return NO_WORKSPACE;
    __u64 now_ns = bpf_ktime_get_ns();
    bool has_weight = spans_point(stamps, now_ns);
    struct wait wait = end_wait(task, stamps, now_ns);
    /* Stamps from before its start are those of a task that ended as the sweep stamped it. */
    if (!has_weight || wait.since_ns < MEMBER(task, start_time))
        return NO_WORKSPACE;
    __u32 pid = candidate_pid(task);
    if (!pid) {
        bpf_map_delete_elem(&wall_stamps, &key);
        return NO_WORKSPACE;
    }
    wait.is_for_io = waits_for_io(task);
    return begin_wait_sample(EVENT_WALL, wait, 0, pid, now_ns);
}

/* A waiter that wakes to look at its monitor may do so in a collection, which hides the class. */
__noinline int follow_rechecks(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    struct wait_stamps *stamps =
        bpf_map_lookup_elem(&wall_stamps, &(__u64){bpf_get_current_task()});
    if (!walk || !stamps)
        return 0;
    struct sample_record *sample = &walk->sample;
    struct awaited *awaited = &sample->awaited;
    if (!rechecked_ns(&stamps->rechecks, awaited))
        stamps->rechecks = (struct rechecks){.monitor = awaited->monitor};
    stamps->rechecks.klass = awaited->klass = awaited->klass ?: stamps->rechecks.klass;
    if (awaited->kind == AWAITS_MONITOR && !stamps->has_holder)
        stamps->rechecks.weight_ns +=
            grid_weight_ns(&sample->wait.grid, sample->wait.since_ns, sample->wait.woken_ns);
    return 0;
}

static __always_inline int sample_resumed_task(void *context)
{
    walk_ref ref = begin_resume_sample();
    struct walk *walk = ref == NO_WORKSPACE ? NULL : walk_of(ref);
    if (!walk)
        return 0;
    read_awaited(ref, walk->sample.thread_pointer);
    follow_rechecks(ref);
    walk_user_stack(ref, walk, NULL, true);
    add_kernel_stack(context, walk);
    end_event_sample(ref);
    return 0;
}

/* From Linux 6.16. */
SEC("raw_tp/sched_exit_tp")
int wall_resume(void *context)
{
    return sample_resumed_task(context);
}

/* Before that, on finish_task_switch(). Interrupts are off there, so no tick is skipped for it. */
SEC("kprobe")
int wall_resume_probe(void *context)
{
    return sample_resumed_task(context);
}

static __always_inline __u64 saved_word(const struct task_struct *task, __u32 offset)
{
    __u64 word = 0;
    bpf_probe_read_kernel(&word, sizeof word, saved_registers_of(task) + offset);
    return word;
}

/* Otherwise the waker is an interrupt, such as a timer's, or the wake-up is not for a lock. */
static __always_inline bool calls_on_futex_of(const struct task_struct *waiter)
{
    const struct task_struct *waker = current_task();
    return (__u32)saved_word(waker, SYSCALL_NUMBER_OFFSET) == SYSCALL_FUTEX &&
           saved_word(waker, FIRST_ARGUMENT_OFFSET) == saved_word(waiter, FIRST_ARGUMENT_OFFSET);
}

/* The current task is waking `waiter`, of its own process. */
__noinline walk_ref begin_holder_sample(__u64 waiter)
{
    const struct wait_stamps *stamps = bpf_map_lookup_elem(&wall_stamps, &waiter);
    __u32 pid = candidate_pid(current_task());
    if (!stamps || !pid || !is_java_process(pid) || !calls_on_futex_of((const void *)waiter))
        return NO_WORKSPACE;
    struct wait wait = wait_until(stamps, 0);
    return begin_wait_sample(EVENT_HOLDER, wait, stamps->rechecks.weight_ns, pid, wait.woken_ns);
}

/* Returns false, and ends the sample, unless the waiter waits for a lock. */
__noinline int claim_wait(walk_ref ref, __u64 waiter)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return false;
    struct wait_stamps *stamps = bpf_map_lookup_elem(&wall_stamps, &waiter);
    const struct awaited *awaited = &walk->sample.awaited;
    if (!stamps || (awaited->kind != AWAITS_MONITOR && awaited->kind != AWAITS_SYNCHRONIZER)) {
        cancel_event_sample(walk);
        return false;
    }
    walk->sample.weight = rechecked_ns(&stamps->rechecks, awaited);
    stamps->rechecks.weight_ns = 0;
    stamps->has_holder = true;
    return true;
}

/* Returns whether the waker may have held a lock for which the task's wait has a weight. */
static __always_inline bool stamp_waking(const struct task_struct *task)
{
    struct wait_stamps *stamps = bpf_map_lookup_elem(&wall_stamps, &(__u64){(__u64)task});
    if (!stamps)
        return false;
    __u64 now_ns = stamps->woken_ns = bpf_ktime_get_ns();
    stamps->has_holder = false;
    return stamps->since_ns && (stamps->rechecks.weight_ns || spans_point(stamps, now_ns)) &&
           task->tgid == (int)(bpf_get_current_pid_tgid() >> 32);
}

/* This runs at every wake-up of the host, in the task or the interrupt that causes it. */
SEC("tp_btf/sched_waking")
int wall_waking(__u64 *arguments)
{
    const struct task_struct *task = (const void *)arguments[0];
    if (!stamp_waking(task))
        return 0;
    __u64 waiter = address_of(task);
    walk_ref ref = begin_holder_sample(waiter);
    struct walk *walk = walk_of(ref);
    if (!walk)
        return 0;
    read_awaited(ref, thread_pointer_of(task));
    if (!claim_wait(ref, waiter))
        return 0;
    walk_user_stack(ref, walk, NULL, true);
    add_kernel_stack(arguments, walk); /* which shows if an interrupt is the waker */
    end_event_sample(ref);
    return 0;
}
