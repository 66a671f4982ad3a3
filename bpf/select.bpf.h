/* Who the current task is, as the collector sees it, and whether it is to be profiled. */
#pragma once

#include "bpf/records.h"
#include "vmlinux/kernel.h"

/*
 * From Linux 5.11, the current task and what it points to can be read without a helper call, each
 * of which costs as much as a frame of the walk. The verifier drops the branch that is not taken.
 */
#define HAS_DIRECT_READS bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_get_current_task_btf)
#define MEMBER(pointer, name) (HAS_DIRECT_READS ? (pointer)->name : BPF_CORE_READ(pointer, name))

static __always_inline const struct task_struct *current_task(void)
{
    return HAS_DIRECT_READS ? bpf_get_current_task_btf() : (const void *)bpf_get_current_task();
}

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

/* The pid's number in its namespace at this level. */
static __always_inline struct upid pid_at_level(const struct pid *pid, __u32 level)
{
    struct upid number = {};
    bpf_probe_read_kernel(&number, sizeof number,
                          (const char *)pid->numbers + level * sizeof number);
    return number;
}

/* Returns 0 for a process outside the collector's PID namespace and those below it. */
static __always_inline __u32 visible_pid(const struct task_struct *leader)
{
    const struct pid *pid = MEMBER(leader, thread_pid);
    if (!pid || MEMBER(pid, level) < calibration.pid_level)
        return 0;
    struct upid number = pid_at_level(pid, calibration.pid_level);
    return (__u64)number.ns == calibration.pid_namespace ? number.nr : 0;
}

static __always_inline const struct cgroup *v1_cgroup_in(const struct css_set *set)
{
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
    __u32 pid = visible_pid(MEMBER(task, group_leader));
    if (!pid || (select_by_pid && !bpf_map_lookup_elem(&selected_pids, &pid)))
        return NULL;
    const struct css_set *set = MEMBER(task, cgroups);
    const struct cgroup *cgroup = use_cgroup_v1 ? v1_cgroup_in(set) : MEMBER(set, dfl_cgrp);
    sample->pid = pid;
    if (use_cgroup_v1 || !HAS_DIRECT_READS)
        sample->cgroup_id = BPF_CORE_READ(cgroup, kn, id);
    else
        sample->cgroup_id = cgroup->kn->id;
    return !select_by_cgroup || in_selected_cgroup(cgroup, sample->cgroup_id) ? cgroup : NULL;
}
