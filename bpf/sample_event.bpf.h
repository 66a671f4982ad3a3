/*
 * sample_event(), for every event whose rate a container sets: all but the CPU's.
 *
 * Each container has a budget for each event. While it is within its rate, every event is sampled.
 * Beyond that, an event lighter than a threshold is sampled with the probability weight/threshold,
 * and then weighs the threshold. So each stack's expected weight is its true one. The threshold
 * doubles with every few samples that the container is ahead, until it keeps to its rate.
 *
 * Of these events' room in the ring, a container may fill only as much as it leaves free. So if the
 * collector falls behind, a flood loses its own samples, and no others.
 */
#pragma once

#include "bpf/sample.bpf.h"

#define FREE_BURST_SAMPLES 128
#define SAMPLES_PER_DOUBLING 16
#define FRAMES_PER_SAMPLE 128   /* a deeper stack counts as several samples */
#define MAX_WEIGHT (1ULL << 40) /* of a sample; a container can make up any */
#define MAX_DOUBLINGS 62
#define NO_WORKSPACE (~0U)

const volatile __u64 sample_interval_ns = 0; /* a container's rate, for each event */
const volatile __u32 first_workspace[EVENT_COUNT] = {};

/* These walks can be preempted for any time, in which the collector must not reuse its tables. */
__u32 unfinished_walks = 0;

struct budget {
    __u64 paid_until_ns; /* each sample moves it on; the container is ahead if it is to come */
    __u64 drained_ns;
    __u64 sent_bytes;       /* since the collector's reading of the ring at that time */
    __u64 period_doublings; /* of EVENT_WALL, which has a way of its own to keep to the rate */
    __u64 doubled_ns;
};

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 8192);
    __type(key, __u64); /* an EVENT_KEY */
    __type(value, struct budget);
} budgets SEC(".maps");

/* For each cgroup that the collector knows: the id of its container's own cgroup, or 0. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 8192);
    __type(key, __u64);
    __type(value, __u64);
} containers SEC(".maps");

/* A new cgroup goes by its ancestors, so that a container gains no budget by making one. */
__noinline __u64 find_budget_cgroup(void)
{
    char scratch[CGROUP_NAME_SIZE];
    __u64 own_id = 0;
    const struct cgroup *cgroup = cgroup_of(current_task(), scratch, &own_id);
    __u64 id = own_id;
    for (int depth = 0; depth < MAX_CGROUP_DEPTH; depth++) {
        const __u64 *container = bpf_map_lookup_elem(&containers, &id);
        if (container)
            return *container ?: own_id;
        if (!(cgroup = parent_of(cgroup)))
            break;
        id = id_of(cgroup, HIERARCHY_OF(own_id));
    }
    return own_id;
}

static __always_inline struct budget *find_budget(__u64 key)
{
    struct budget *budget = bpf_map_lookup_elem(&budgets, &key);
    if (budget)
        return budget;
    bpf_map_update_elem(&budgets, &key, &(struct budget){}, BPF_NOEXIST);
    return bpf_map_lookup_elem(&budgets, &key);
}

static __always_inline __u64 cap_weight(__u64 weight)
{
    return weight < MAX_WEIGHT ? weight : MAX_WEIGHT;
}

/* Returns the weight of the event's sample, or 0 if the event is skipped. */
static __always_inline __u64 thin_out(struct budget *budget, __u64 weight, __u64 now)
{
    __u64 paid_until_ns = budget->paid_until_ns;
    if (paid_until_ns < now)
        budget->paid_until_ns = paid_until_ns = now;
    __u64 ahead = (paid_until_ns - now) / sample_interval_ns;
    __u64 doublings =
        ahead > FREE_BURST_SAMPLES ? (ahead - FREE_BURST_SAMPLES) / SAMPLES_PER_DOUBLING : 0;
    __u64 threshold = 1ULL << (doublings < MAX_DOUBLINGS ? doublings : MAX_DOUBLINGS);
    weight = cap_weight(weight);
    if (weight >= threshold)
        return weight;
    __u64 random = (__u64)bpf_get_prandom_u32() << 32 | bpf_get_prandom_u32();
    return (random & (threshold - 1)) < weight ? cap_weight(threshold) : 0;
}

/*
 * A walk keeps its CPU, but another can begin there: in an interrupt, or after a preemption. Linux
 * 5.10's BPF has no atomic exchange, so each counts itself in, and stays only if it is alone.
 */
static __always_inline walk_ref claim_workspace(walk_ref first)
{
    first += bpf_get_smp_processor_id() * WORKSPACES_PER_CPU;
    for (__u32 i = 0; i < WORKSPACES_PER_CPU; i++) {
        struct walk *walk = walk_of(first + i);
        if (!walk)
            break;
        volatile __u32 *claims = &workspace_of(walk)->claims;
        __sync_fetch_and_add(claims, 1);
        if (*claims == 1) {
            __sync_fetch_and_add(&unfinished_walks, 1);
            return first + i;
        }
        __sync_fetch_and_add(claims, -1);
    }
    return NO_WORKSPACE;
}

static __always_inline void release_workspace(struct walk *walk)
{
    __sync_fetch_and_add(&unfinished_walks, -1);
    __sync_fetch_and_add(&workspace_of(walk)->claims, -1);
}

/* A map reuses an entry at once, so a preempted copy may be torn. The collector walks instead. */
static __always_inline void forget_process(struct walk *walk)
{
    workspace_of(walk)->loaded_process = 0;
    walk->process = (struct process_entry){};
    walk->sample.generation = 0;
    walk->sample.epoch = EPOCH_OF_NEW_JVM;
    load_jvm(walk);
}

static __always_inline bool fits_in_ring(struct budget *budget)
{
    if (budget->drained_ns != drained_ns) {
        budget->drained_ns = drained_ns;
        budget->sent_bytes = 0;
    }
    return budget->sent_bytes < room_for_other_events();
}

/* Announcements count too, since a container can make new cgroups with long paths. */
static __always_inline void charge_and_release(struct walk *walk, struct budget *budget)
{
    if (budget)
        __sync_fetch_and_add(&budget->sent_bytes, workspace_of(walk)->sent_bytes);
    workspace_of(walk)->sent_bytes = 0;
    release_workspace(walk);
}

/* Ends a sample that turns out not to be wanted. It costs its container nothing. */
static __always_inline void cancel_event_sample(struct walk *walk)
{
    struct budget *budget = find_budget(workspace_of(walk)->budget_key);
    if (budget)
        __sync_fetch_and_add(&budget->paid_until_ns, -sample_interval_ns);
    charge_and_release(walk, budget);
}

/* Returns the workspace in which a sample without a weight was begun, or NO_WORKSPACE. */
__noinline walk_ref begin_budgeted_sample(Event event, __u64 key, __u32 pid, __u64 now,
                                          walk_ref first)
{
    struct budget *budget = find_budget(key);
    if (!budget)
        return NO_WORKSPACE;
    __sync_fetch_and_add(&budget->paid_until_ns, sample_interval_ns);
    walk_ref ref = fits_in_ring(budget) ? claim_workspace(first) : NO_WORKSPACE;
    struct walk *walk = walk_of(ref);
    if (!walk) {
        count_unsent(event);
        return NO_WORKSPACE;
    }
    workspace_of(walk)->budget_key = key;
    __u32 round = processes_round;
    if (!begin_sample(ref, event, 0, pid, now)) {
        charge_and_release(walk, budget);
        return NO_WORKSPACE;
    }
    if (round != processes_round)
        forget_process(walk);
    return ref;
}

/* Likewise with the weight, unless the event is thinned out. */
__noinline walk_ref begin_event_sample(Event event, __u64 weight, walk_ref first)
{
    __u32 pid = candidate_pid(current_task());
    if (!pid)
        return NO_WORKSPACE;
    __u64 key = EVENT_KEY(find_budget_cgroup(), event);
    __u64 now = bpf_ktime_get_ns();
    struct budget *budget = find_budget(key);
    if (!budget || !(weight = thin_out(budget, weight, now)))
        return NO_WORKSPACE;
    walk_ref ref = begin_budgeted_sample(event, key, pid, now, first);
    struct walk *walk = walk_of(ref);
    if (walk)
        walk->sample.weight = weight;
    return ref;
}

/* Stack copies stop, and the collector is woken, well before the container's room is used up. */
__noinline int end_event_sample(walk_ref ref)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return 0;
    const struct sample_record *sample = &walk->sample;
    struct budget *budget = find_budget(workspace_of(walk)->budget_key);
    bool has_room = budget && budget->sent_bytes < room_for_other_events() / 4;
    if (has_room && sample->end == WALK_PENDING)
        copy_stack(ref, walk);
    if (budget)
        __sync_fetch_and_add(&budget->paid_until_ns,
                             sample->user_frame_count / FRAMES_PER_SAMPLE * sample_interval_ns);
    send_sample(walk, !has_room);
    charge_and_release(walk, budget);
    return 0;
}

/*
 * Samples the current task, from where it entered the kernel. With the entry point's argument as
 * `context`, in place of NULL, the sample has the kernel's frames too.
 */
static __always_inline void sample_event(Event event, __u64 weight, void *context)
{
    walk_ref ref = begin_event_sample(event, weight, first_workspace[event]);
    struct walk *walk = walk_of(ref);
    if (!walk)
        return;
    walk_user_stack(ref, walk, NULL, true);
    if (context)
        add_kernel_stack(context, walk);
    end_event_sample(ref);
}
