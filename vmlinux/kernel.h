/* Just the kernel's members in use. libbpf finds their real offsets in the kernel's BTF. */
#pragma once

#include "arch/kernel_types.h"

#define PF_IO_WORKER 0x00000010
#define PF_KTHREAD 0x00200000

enum cgroup_subsys_id {
    cpuacct_cgrp_id
};

/* Read whole, so not relocated. It has had this layout since Linux 4.15. */
struct upid {
    int nr;
    struct pid_namespace *ns;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct kernfs_node {
    const char *name;
    __u64 id;
};

struct cgroup_subsys_state {
    struct cgroup *cgroup;
    struct cgroup_subsys_state *parent;
};

struct cgroup_root {
    int hierarchy_id;
};

struct cgroup {
    struct cgroup_subsys_state self;
    struct kernfs_node *kn;
    struct cgroup_root *root;
};

struct list_head {
    struct list_head *next;
};

struct cgrp_cset_link {
    struct cgroup *cgrp;
    struct list_head cgrp_link;
};

struct css_set {
    struct cgroup_subsys_state *subsys[1];
    struct cgroup *dfl_cgrp;
    struct list_head cgrp_links;
};

struct cgroup_namespace {
    struct css_set *root_cset;
};

struct nsproxy {
    struct cgroup_namespace *cgroup_ns;
};

struct cfs_rq {
    int throttle_count;
    __u64 throttled_clock_self_time; /* from Linux 6.6 */
    __u64 throttled_clock_pelt_time;
    __u64 throttled_clock_task_time; /* its name before 5.19 and 5.10.121 */
};

struct sched_entity {
    struct cfs_rq *cfs_rq;
};

/* Before Linux 5.14. libbpf ignores the end of the name. */
struct task_struct___old {
    long state;
};

struct task_struct {
    unsigned int __state;
    int exit_state;
    int on_cpu; /* its size varies */
    unsigned int in_iowait : 1;
    unsigned long nvcsw, nivcsw;
    __u64 start_time;
    struct sched_entity se;
    void *stack;
    unsigned int flags;
    struct mm_struct *mm;
    int pid;
    int tgid;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    struct nsproxy *nsproxy;
    struct css_set *cgroups;
    char comm[16];
    struct thread_struct thread;
};

struct bpf_iter_meta {
    struct seq_file *seq;
};

struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
};

#pragma clang attribute pop
