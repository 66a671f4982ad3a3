/* Where a task is in the cgroup hierarchies. records.h says which one counts. */
#pragma once

#include "bpf/task.bpf.h"

#define MAX_HIERARCHIES 24

const volatile bool has_cpuacct = false;
const volatile int manager_hierarchy_id = 0; /* as in /proc/PID/cgroup, where 0 is cgroup v2 */

static __always_inline const struct cgroup *cpuacct_cgroup_in(const struct css_set *set)
{
    __u64 controller = bpf_core_enum_value(enum cgroup_subsys_id, cpuacct_cgrp_id);
    const struct cgroup_subsys_state *state = NULL;
    bpf_probe_read_kernel(&state, WORD, (const char *)set->subsys + controller * WORD);
    return BPF_CORE_READ(state, cgroup);
}

/* The same cgroup's id, more quickly where the kernel allows. */
static __always_inline __u64 cpuacct_id_of(const struct task_struct *task)
{
    if (!HAS_DIRECT_READS) {
        const struct cgroup *cgroup = cpuacct_cgroup_in(BPF_CORE_READ(task, cgroups));
        return BPF_CORE_READ(cgroup, kn, id);
    }
    __u64 controller = bpf_core_enum_value(enum cgroup_subsys_id, cpuacct_cgrp_id);
    struct cgroup_subsys_state *const *states = task->cgroups->subsys;
    return states[controller]->cgroup->kn->id;
}

/* A v1 hierarchy without a controller is found only in the list of all. */
static __always_inline const struct cgroup *manager_cgroup_in(const struct css_set *set)
{
    if (manager_hierarchy_id == 0)
        return BPF_CORE_READ(set, dfl_cgrp);
    const struct list_head *entry = &set->cgrp_links;
    for (int i = 0; i < MAX_HIERARCHIES; i++) {
        entry = BPF_CORE_READ(entry, next);
        const struct cgrp_cset_link *link =
            (const void *)entry - bpf_core_field_offset(struct cgrp_cset_link, cgrp_link);
        const struct cgroup *cgroup = BPF_CORE_READ(link, cgrp);
        if (BPF_CORE_READ(cgroup, root, hierarchy_id) == manager_hierarchy_id)
            return cgroup;
    }
    return NULL;
}

/* The root is checked for, since a read through a null pointer takes a slow path. */
static __always_inline const struct cgroup *parent_of(const struct cgroup *cgroup)
{
    const struct cgroup_subsys_state *parent = BPF_CORE_READ(cgroup, self.parent);
    return parent ? BPF_CORE_READ(parent, cgroup) : NULL;
}

static __always_inline __u64 id_of(const struct cgroup *cgroup, enum hierarchy hierarchy)
{
    return CGROUP_ID(hierarchy, BPF_CORE_READ(cgroup, kn, id));
}

/* `scratch` has room for a name. */
static __always_inline bool is_root_or_slice(const struct cgroup *cgroup, char *scratch)
{
    if ((__u64)cgroup == calibration.root_cgroups[HIERARCHY_CPUACCT])
        return true;
    const char *name = BPF_CORE_READ(cgroup, kn, name);
    long size = bpf_probe_read_kernel_str(scratch, CGROUP_NAME_SIZE, name);
    const union {
        char text[WORD];
        __u64 word;
    } suffix = {".slice"};
    __u64 end = 0;
    if (size >= (long)sizeof ".slice")
        bpf_probe_read_kernel(&end, sizeof ".slice", name + size - sizeof ".slice");
    return end == suffix.word;
}

/* Returns the cgroup that the task's samples count for, and sets `*id`. */
static __always_inline const struct cgroup *cgroup_of(const struct task_struct *task, char *scratch,
                                                      __u64 *id)
{
    const struct css_set *set = MEMBER(task, cgroups);
    if (HAS_DIRECT_READS && !has_cpuacct && manager_hierarchy_id == 0) {
        *id = CGROUP_ID(HIERARCHY_MANAGER, set->dfl_cgrp->kn->id);
        return set->dfl_cgrp;
    }
    set = BPF_CORE_READ(task, cgroups); /* as a number, on which the verifier allows arithmetic */
    const struct cgroup *cgroup = has_cpuacct ? cpuacct_cgroup_in(set) : NULL;
    bool use_manager = !cgroup || is_root_or_slice(cgroup, scratch);
    if (use_manager)
        cgroup = manager_cgroup_in(set);
    *id = id_of(cgroup, use_manager ? HIERARCHY_MANAGER : HIERARCHY_CPUACCT);
    return cgroup;
}
