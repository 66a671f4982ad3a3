/* Checks that BTF is this kernel's: values read by its offsets must equal those from helpers. */
#pragma once

#include "bpf/cgroups.bpf.h"

#define ROOT_CGROUP_ID 1

static __always_inline bool ids_fit(const struct task_struct *task)
{
    __u64 ids = bpf_get_current_pid_tgid();
    int thread = (int)ids;
    int process = (int)(ids >> 32);
    return BPF_CORE_READ(task, pid) == thread && BPF_CORE_READ(task, tgid) == process &&
           BPF_CORE_READ(task, group_leader, pid) == process &&
           pid_at_level(BPF_CORE_READ(task, thread_pid), 0).nr == thread;
}

static __always_inline bool name_fits(const struct task_struct *task)
{
    __u64 known[TASK_NAME_SIZE / WORD] = {};
    __u64 read[TASK_NAME_SIZE / WORD] = {};
    bpf_get_current_comm(known, sizeof known);
    bpf_probe_read_kernel_str(read, sizeof read, task->comm);
    return known[0] == read[0] && known[1] == read[1];
}

static __always_inline bool is_cgroup(const struct cgroup *cgroup)
{
    return cgroup && BPF_CORE_READ(cgroup, self.cgroup) == cgroup;
}

static __always_inline bool leads_to_root(const struct cgroup *cgroup)
{
    for (int depth = 0; depth < MAX_CGROUP_DEPTH && parent_of(cgroup); depth++)
        cgroup = parent_of(cgroup);
    char name[2];
    return is_cgroup(cgroup) && BPF_CORE_READ(cgroup, kn, id) == ROOT_CGROUP_ID &&
           bpf_probe_read_kernel_str(name, sizeof name, BPF_CORE_READ(cgroup, kn, name)) == 1;
}

static __always_inline bool cgroups_fit(const struct task_struct *task)
{
    const struct css_set *set = BPF_CORE_READ(task, cgroups);
    const struct cgroup *unified = BPF_CORE_READ(set, dfl_cgrp);
    return BPF_CORE_READ(unified, kn, id) == bpf_get_current_cgroup_id() &&
           leads_to_root(unified) && is_cgroup(manager_cgroup_in(set)) &&
           (!has_cpuacct || is_cgroup(cpuacct_cgroup_in(set))) &&
           is_cgroup((const void *)calibration.root_cgroups[HIERARCHY_MANAGER]);
}

static __always_inline bool btf_fits(const struct task_struct *task)
{
    return ids_fit(task) && name_fits(task) && BPF_CORE_READ(task, mm) &&
           !(BPF_CORE_READ(task, flags) & (PF_KTHREAD | PF_IO_WORKER)) && cgroups_fit(task);
}
