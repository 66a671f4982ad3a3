/* The cheapest way to take stacks in BPF, against which the sampler's cost is measured. */

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#define MAX_FRAMES 127 /* the default of the sysctl kernel.perf_event_max_stack */

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile __u64 target_cgroup = 0;
__u64 samples = 0;

struct {
    __uint(type, BPF_MAP_TYPE_STACK_TRACE);
    __uint(max_entries, 16384);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, MAX_FRAMES * sizeof(__u64));
} stacks SEC(".maps");

SEC("perf_event")
int take_stack_ids(void *event)
{
    if (bpf_get_current_cgroup_id() != target_cgroup)
        return 0;
    bpf_get_stackid(event, &stacks, 0);
    bpf_get_stackid(event, &stacks, BPF_F_USER_STACK);
    __sync_fetch_and_add(&samples, 1);
    return 0;
}
