/*
 * An event for the tests alone, in the place of `alloc`: each getsid() weighs the low half of its
 * argument, with its sign extended. The high half is the number of this CPU's workspaces that
 * preempted walks seem to hold.
 */
#pragma once

#include "bpf/sample_event.bpf.h"

const volatile __u64 alloc_system_call = 0;

__noinline __u64 first_argument(__u64 registers_address)
{
    struct pt_regs registers;
    bpf_probe_read_kernel(&registers, sizeof registers, (const void *)registers_address);
#if HAS_LINK_REGISTER
    return registers.x[0];
#else
    return registers.di;
#endif
}

__noinline int hold_workspaces(__u32 count)
{
    for (__u32 i = 0; i < WORKSPACES_PER_CPU && i < count; i++)
        claim_workspace(first_workspace[EVENT_ALLOC]);
    return 0;
}

__noinline int release_workspaces(__u32 count)
{
    walk_ref first = first_workspace[EVENT_ALLOC] + bpf_get_smp_processor_id() * WORKSPACES_PER_CPU;
    for (__u32 i = 0; i < WORKSPACES_PER_CPU && i < count; i++) {
        struct walk *walk = walk_of(first + i);
        if (walk)
            release_workspace(walk);
    }
    return 0;
}

SEC("raw_tp/sys_enter")
int alloc_on_getsid(struct bpf_raw_tracepoint_args *call)
{
    if (call->args[1] != alloc_system_call)
        return 0;
    __u64 argument = first_argument(call->args[0]);
    hold_workspaces(argument >> 32);
    sample_event(EVENT_ALLOC, (__s32)argument, NULL);
    release_workspaces(argument >> 32);
    return 0;
}
