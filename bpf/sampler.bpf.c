/*
 * The BPF object. The build puts each entry point of bpf/events/ before this file, which adds the
 * programs that every recording needs.
 */

#include "bpf/awaited.bpf.h"
#include "bpf/btf_fit.bpf.h"
#include "bpf/sample_event.bpf.h"
#include "bpf/threads.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* Attached to nothing: the collector runs it once, in its own task. */
SEC("raw_tp")
int calibrate(void *unused)
{
    const struct task_struct *task = (const void *)bpf_get_current_task();
    const struct pid *pid = BPF_CORE_READ(task, thread_pid);
    calibration.pid_level = BPF_CORE_READ(pid, level);
    calibration.pid_namespace = (__u64)pid_at_level(pid, calibration.pid_level).ns;
    const struct css_set *root = BPF_CORE_READ(task, nsproxy, cgroup_ns, root_cset);
    calibration.root_cgroups[HIERARCHY_MANAGER] = (__u64)manager_cgroup_in(root);
    if (has_cpuacct)
        calibration.root_cgroups[HIERARCHY_CPUACCT] = (__u64)cpuacct_cgroup_in(root);
    calibration.user_registers_offset = find_user_registers_offset(BPF_CORE_READ(task, stack));
    if (uses_built_in_btf)
        return 0;
    calibration.thread_pointer = thread_pointer_of(current_task());
    calibration.visible_pid =
        visible_number(BPF_CORE_READ(task, group_leader, thread_pid), calibration.pid_level);
    calibration.btf_fits = btf_fits(task);
    return 0;
}

/* Tells the collector that CPUs come or go. A leaving CPU loses its perf events for good. */
__u32 hotplug_steps = 0;

/*
 * Unlike a uevent, this also comes with a suspend, and before a task can run on the new CPU. The
 * tracepoint also fires when a driver joins on a CPU that is up, whose state is far from the step.
 */
SEC("raw_tp/cpuhp_exit")
int count_hotplug_step(struct bpf_raw_tracepoint_args *event)
{
    int cpu_state = event->args[1];
    int step = event->args[2];
    if (cpu_state == step || cpu_state == step - 1)
        __sync_fetch_and_add(&hotplug_steps, 1);
    return 0;
}
