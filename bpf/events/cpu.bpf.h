/* Time on a CPU: a sample at each tick of its clocks. Ticks never nest, so one workspace serves. */
#pragma once

#include "bpf/sample.bpf.h"
#include "bpf/spare_ticks.h"

/* A CPU copies at most 250 stacks a second, and may save up one second's worth. */
#define COPY_COST_NS 4000000
#define MAX_COPY_CREDIT_NS 1000000000

volatile struct spare_ticks spare_ticks = {};

static __always_inline bool may_copy_stack(struct workspace *workspace, __u64 now)
{
    if (workspace->copy_credit_ns + MAX_COPY_CREDIT_NS < now)
        workspace->copy_credit_ns = now - MAX_COPY_CREDIT_NS;
    if (workspace->copy_credit_ns > now || cpu_room_is_fuller_than(2))
        return false;
    workspace->copy_credit_ns += COPY_COST_NS;
    return true;
}

/* Returns 0, so that perf itself records nothing. */
SEC("perf_event")
int cpu_tick(struct bpf_perf_event_data *tick)
{
    __u32 pid = candidate_pid(current_task());
    if (!pid)
        return 0;
    __u64 now = bpf_ktime_get_ns();
    if (tick_is_skipped(&spare_ticks, now, bpf_get_prandom_u32()))
        return 0;
    walk_ref ref = bpf_get_smp_processor_id();
    struct walk *walk = walk_of(ref);
    if (!walk || !begin_sample(ref, EVENT_CPU, 1, pid, now))
        return 0;

    bool in_kernel = in_kernel_mode(&tick->regs);
    walk_user_stack(ref, walk, &tick->regs, in_kernel);
    if (in_kernel) {
        add_kernel_stack(tick, walk);
        walk->sample.kernel_link = kernel_link_register(&tick->regs);
    }
    if (walk->sample.end == WALK_PENDING &&
        may_copy_stack(workspace_of(walk), walk->sample.time_ns))
        copy_stack(ref, walk);
    send_sample(walk, cpu_room_is_fuller_than(1));
    return 0;
}
