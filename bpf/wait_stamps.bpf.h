/* When each selected thread left its CPU, and when it was woken. */
#pragma once

#include "bpf/task.bpf.h"

const volatile __u8 finest_period_bits = 0;

/* How long a cgroup's queue on one CPU has been throttled, over all its life. */
struct throttled_time {
    __u64 queue;
    __u64 total_ns;
};

struct wait_stamps {
    __u64 since_ns;                  /* 0 while it runs */
    __u64 woken_ns;                  /* 0 until then; a preempted thread counts as woken at once */
    __u64 resumed_ns;                /* when it last got a CPU */
    struct throttled_time throttled; /* at since_ns */
    __u32 grid_seed;
    __u32 has_holder; /* the wait was ended by a thread that gave up a lock */
    struct rechecks rechecks;
};

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MAX_WAITING_THREADS);
    __type(key, __u64); /* the task's address, which unlike its id outlasts an exec */
    __type(value, struct wait_stamps);
} wall_stamps SEC(".maps");

__u64 unstamped_threads = 0; /* counts each time that the map had no room for one */

/* Returns NULL if there is no room. Not inlined, to spare the stack of the entry points. */
static __noinline struct wait_stamps *add_stamps(__u64 task, __u64 since_ns, __u64 woken_ns)
{
    struct wait_stamps first = {since_ns, woken_ns, .grid_seed = bpf_get_prandom_u32()};
    bpf_map_update_elem(&wall_stamps, &task, &first, BPF_NOEXIST);
    struct wait_stamps *stamps = bpf_map_lookup_elem(&wall_stamps, &task);
    if (!stamps)
        __sync_fetch_and_add(&unstamped_threads, 1);
    return stamps;
}

/* The wait so far, with no throttled part. A thread can be woken just before it leaves its CPU. */
static __always_inline struct wait wait_until(const struct wait_stamps *stamps, __u64 now_ns)
{
    __u64 since_ns = stamps->since_ns;
    __u64 woken_ns = stamps->woken_ns ?: now_ns;
    woken_ns = woken_ns > since_ns ? woken_ns : since_ns;
    return (struct wait){.since_ns = since_ns,
                         .woken_ns = woken_ns,
                         .unthrottled_ns = woken_ns,
                         .grid = {.seed = stamps->grid_seed, .finest_bits = finest_period_bits}};
}

/* Each name is that of some releases. The first counts real time, whatever the CPU's frequency. */
static __always_inline struct throttled_time throttled_time_of(const struct task_struct *task,
                                                               bool is_typed)
{
    if (!bpf_core_field_exists(task->se.cfs_rq))
        return (struct throttled_time){};
    const struct cfs_rq *queue = READ(is_typed, task, se.cfs_rq);
    __u64 total_ns = 0;
    if (bpf_core_field_exists(queue->throttled_clock_self_time))
        total_ns = READ(is_typed, queue, throttled_clock_self_time);
    else if (bpf_core_field_exists(queue->throttled_clock_pelt_time))
        total_ns = READ(is_typed, queue, throttled_clock_pelt_time);
    else if (bpf_core_field_exists(queue->throttled_clock_task_time))
        total_ns = READ(is_typed, queue, throttled_clock_task_time);
    return (struct throttled_time){(__u64)queue, total_ns};
}

static __always_inline bool is_throttled_now(const struct task_struct *task)
{
    return bpf_core_field_exists(struct cfs_rq, throttle_count) &&
           BPF_CORE_READ(task, se.cfs_rq, throttle_count);
}
