/* Who the current task is, as the collector sees it, and whether it is to be profiled. */
#pragma once

#include "bpf/records.h"
#include "vmlinux/kernel.h"

const volatile bool select_by_pid = false;
const volatile bool select_by_cgroup = false;
const volatile bool use_cgroup_v1 = false;

struct calibration calibration = {};

/* The collector sets the sizes of these two. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __type(key, __u32);
    __type(value, __u8);
} selected_pids SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __type(key, __u64);
    __type(value, __u8);
} selected_cgroups SEC(".maps");

static __always_inline const struct upid *pid_at_level(const struct pid *pid, __u32 level)
{
    return (const void *)((const char *)pid->numbers + level * bpf_core_type_size(struct upid));
}

/* Returns 0 for a process outside the collector's PID namespace and those below it. */
static __always_inline __u32 visible_pid(const struct task_struct *leader)
{
    const struct pid *pid = BPF_CORE_READ(leader, thread_pid);
    if (!pid || BPF_CORE_READ(pid, level) < calibration.pid_level)
        return 0;
    const struct upid *number = pid_at_level(pid, calibration.pid_level);
    if ((__u64)BPF_CORE_READ(number, ns) != calibration.pid_namespace)
        return 0;
    return BPF_CORE_READ(number, nr);
}

static __always_inline const struct cgroup *cgroup_in(const struct css_set *set)
{
    if (!use_cgroup_v1)
        return BPF_CORE_READ(set, dfl_cgrp);

    __u64 controller = bpf_core_enum_value(enum cgroup_subsys_id, cpuacct_cgrp_id);
    const struct cgroup_subsys_state *state = NULL;
    bpf_probe_read_kernel(&state, WORD, (const char *)set->subsys + controller * WORD);
    return BPF_CORE_READ(state, cgroup);
}

/* The root is checked for, since a read through a null pointer takes a slow path. */
static __always_inline const struct cgroup *parent_of(const struct cgroup *cgroup)
{
    const struct cgroup_subsys_state *parent = BPF_CORE_READ(cgroup, self.parent);
    return parent ? BPF_CORE_READ(parent, cgroup) : NULL;
}

static __always_inline bool in_selected_cgroup(const struct cgroup *cgroup, __u64 id)
{
    for (int depth = 0; depth < MAX_CGROUP_DEPTH && cgroup; depth++) {
        if (bpf_map_lookup_elem(&selected_cgroups, &id))
            return true;
        cgroup = parent_of(cgroup);
        id = cgroup ? BPF_CORE_READ(cgroup, kn, id) : 0;
    }
    return false;
}

/* Fills in the sample's pid and cgroup, and returns the cgroup; NULL if it is not selected. */
static __always_inline const struct cgroup *select_task(const struct task_struct *task,
                                                        struct sample_record *sample)
{
    __u32 pid = visible_pid(BPF_CORE_READ(task, group_leader));
    if (!pid || (select_by_pid && !bpf_map_lookup_elem(&selected_pids, &pid)))
        return NULL;
    const struct cgroup *cgroup = cgroup_in(BPF_CORE_READ(task, cgroups));
    sample->pid = pid;
    sample->cgroup_id = BPF_CORE_READ(cgroup, kn, id);
    return !select_by_cgroup || in_selected_cgroup(cgroup, sample->cgroup_id) ? cgroup : NULL;
}
