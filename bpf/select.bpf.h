/* Whether a task is to be profiled. This is decided before anything of it is read. */
#pragma once

#include "bpf/cgroups.bpf.h"

#define CGROUP_INODE_BITS 40 /* they count the files that were ever made in a hierarchy */
#define RECENT_VERDICT_BITS 8
#define VERDICT_SELECTED (1ULL << 63)

const volatile bool select_by_pid = false;
const volatile bool select_by_cgroup = false;
const volatile bool select_by_name = false;
const volatile __u32 command_pid = 0;

/* A cache of whether cgroups are selected. The collector voids it by counting up the round. */
volatile __u64 selection_round = 0;
__u64 recent_verdicts[1 << RECENT_VERDICT_BITS] = {};

/* The collector sets the sizes of these maps. */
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

/* Whether a cgroup's name is selected. If an entry is pushed out, the collector is asked again. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __type(key, __u64);
    __type(value, bool);
} name_verdicts SEC(".maps");

/* The command's, by their pids in the host's namespace. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __type(key, __u32);
    __type(value, __u8);
} descendants SEC(".maps");

/* Not inlined, to spare the stack of the entry points. */
static __noinline bool belongs_to_command(const struct task_struct *task)
{
    __u32 process = BPF_CORE_READ(task, tgid);
    if (bpf_map_lookup_elem(&descendants, &process))
        return true;
    const struct pid *pid = BPF_CORE_READ(task, group_leader, thread_pid);
    return visible_number(pid, BPF_CORE_READ(pid, level)) == command_pid;
}

/* A daemon loses its parent, so the command's descendants are noted when they are forked. */
SEC("raw_tp/sched_process_fork")
int note_descendant(struct bpf_raw_tracepoint_args *event)
{
    const struct task_struct *parent = (const void *)event->args[0];
    const struct task_struct *child = (const void *)event->args[1];
    __u32 process = BPF_CORE_READ(child, tgid);
    const __u8 present = 1;
    if (BPF_CORE_READ(child, pid) != (int)process)
        return 0;
    if (belongs_to_command(parent))
        bpf_map_update_elem(&descendants, &process, &present, BPF_ANY);
    else
        bpf_map_delete_elem(&descendants, &process); /* in case its pid's last end was missed */
    return 0;
}

/* A process's first thread is the last to be freed. */
SEC("raw_tp/sched_process_free")
int forget_descendant(struct bpf_raw_tracepoint_args *event)
{
    const struct task_struct *task = (const void *)event->args[0];
    __u32 process = BPF_CORE_READ(task, tgid);
    if (BPF_CORE_READ(task, pid) == (int)process)
        bpf_map_delete_elem(&descendants, &process);
    return 0;
}

static __always_inline bool is_below_selected(const struct cgroup *cgroup, enum hierarchy hierarchy)
{
    for (int depth = 0; depth < MAX_CGROUP_DEPTH && cgroup; depth++) {
        __u64 id = id_of(cgroup, hierarchy);
        if (bpf_map_lookup_elem(&selected_cgroups, &id))
            return true;
        cgroup = parent_of(cgroup);
    }
    return false;
}

static __always_inline bool in_selected_cgroup(const struct task_struct *task)
{
    const struct css_set *set = BPF_CORE_READ(task, cgroups);
    return (has_cpuacct && is_below_selected(cpuacct_cgroup_in(set), HIERARCHY_CPUACCT)) ||
           is_below_selected(manager_cgroup_in(set), HIERARCHY_MANAGER);
}

/* Where the verdict on the current task's cgroup is kept. */
struct verdict_place {
    __u64 *slot; /* NULL if none is needed, or if the manager's hierarchy is of cgroup v1 */
    __u64 key;
};

static __always_inline struct verdict_place find_verdict(const struct task_struct *task)
{
    if (!(select_by_cgroup || select_by_name) || manager_hierarchy_id != 0)
        return (struct verdict_place){};
    __u64 id = HAS_DIRECT_READS ? task->cgroups->dfl_cgrp->kn->id : bpf_get_current_cgroup_id();
    if (has_cpuacct) /* it has a say too */
        id ^= cpuacct_id_of(task) * GOLDEN_RATIO;
    __u64 slot = id * GOLDEN_RATIO >> (64 - RECENT_VERDICT_BITS);
    __u64 key = (id ^ selection_round << CGROUP_INODE_BITS) & ~VERDICT_SELECTED;
    return (struct verdict_place){&recent_verdicts[slot], key};
}

static __always_inline bool verdict_is(struct verdict_place place, bool is_selected)
{
    return place.slot && *place.slot == (place.key | (is_selected ? VERDICT_SELECTED : 0));
}

/* Returns 0, or the pid of a task that only its cgroup can rule out. */
static __always_inline __u32 candidate_process(const struct task_struct *task)
{
    __u32 pid = visible_pid(task);
    bool fits = pid && (!select_by_pid || bpf_map_lookup_elem(&selected_pids, &pid)) &&
                (!command_pid || belongs_to_command(task));
    return fits ? pid : 0;
}

/* The quick part of the choice, for the current task. Returns 0, or its pid. */
static __always_inline __u32 candidate_pid(const struct task_struct *task)
{
    return verdict_is(find_verdict(task), false) ? 0 : candidate_process(task);
}

/* Another CPU may have moved the task meanwhile, so that the verdict is on another cgroup. */
static __always_inline bool note_verdict(const struct task_struct *task, struct verdict_place place,
                                         bool is_selected)
{
    __asm__ volatile("" ::: "memory");
    if (place.slot && find_verdict(task).key == place.key)
        *place.slot = place.key | (is_selected ? VERDICT_SELECTED : 0);
    return is_selected;
}
