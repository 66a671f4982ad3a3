/* The walker's surroundings in the kernel: its maps, and the current task's memory. */
#pragma once

#include "arch/user_registers.bpf.h"
#include "bpf/walk/state.h"

#define PAGE_SIZE 4096 /* the smallest that a kernel may use; larger ones are read in parts */
#define WINDOW_STEP 64
#define ANNOUNCED_CGROUPS 251
#define NEAR_RULE_BITS 8
#define CACHE_LINE 64

/*
 * The working memory of one event on one CPU, with the caches that have no guard against a second
 * writer. It is too large for a per-CPU map.
 */
struct workspace {
    __u64 copy_credit_ns;                       /* the time up to which stack copies are paid for */
    __u64 announced_cgroups[ANNOUNCED_CGROUPS]; /* each in the slot of its id's remainder */
    struct cached_rule near_rules[1 << NEAR_RULE_BITS];
    __u64 window[PAGE_SIZE / WORD]; /* a part of the stack, up to the end of its page */
    __u64 window_address;
    __u64 window_size;
    __u64 stamp;          /* of a method, while it is made */
    const void *cgroup;   /* of the sample, since a global function cannot be given a pointer */
    __u64 budget_key;     /* of the sample, unless its event is the CPU's */
    __u64 sent_bytes;     /* for that sample, which are yet to be charged to its budget */
    __u64 loaded_process; /* the round and the pid of the entry that is in the walk */
    __u32 jvm_generation; /* whose entry is in the walk */
    __u32 claims;         /* see claim_workspace() */
    struct walk walk;
    /* The kernel's frames and the stack copy follow the last user frame, and may reach here. */
    __u8 overflow[MAX_KERNEL_FRAMES * WORD + MAX_STACK_COPY + PAGE_SIZE];
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY); /* the collector sets its size */
    __type(key, __u32);
    __type(value, struct workspace);
} workspaces SEC(".maps");

struct arena_page {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, ARENA_PAGE_WORDS);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u64));
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(max_entries, ARENA_MAX_PAGES);
    __type(key, __u32);
    __array(values, struct arena_page);
} arena SEC(".maps");

const volatile __u32 rule_cache_bits = 0;

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY); /* the collector sets its size */
    __type(key, __u32);
    __type(value, struct cached_rule);
} rule_cache SEC(".maps");

WALK_INLINE struct workspace *workspace_of(struct walk *walk)
{
    return (struct workspace *)((char *)walk - __builtin_offsetof(struct workspace, walk));
}

WALK_INLINE struct walk *walk_of(walk_ref ref)
{
    struct workspace *workspace = bpf_map_lookup_elem(&workspaces, &ref);
    if (!workspace)
        return NULL;
    KEEP_FOR_VERIFIER(workspace);
    return &workspace->walk;
}

WALK_INLINE bool read_memory(struct walk *walk, __u64 address, void *to, __u32 size)
{
    return bpf_probe_read_user(to, size, (const void *)address) == 0;
}

/* A helper call costs far more than the bytes that it copies, so one serves many frames. */
WALK_INLINE bool read_stack(struct walk *walk, __u64 address, __u64 *word)
{
    struct workspace *workspace = workspace_of(walk);
    if (address % WORD)
        return false;
    if (address - workspace->window_address >= workspace->window_size) {
        __u64 skipped = address % PAGE_SIZE & ~(__u64)(WINDOW_STEP - 1);
        KEEP_FOR_VERIFIER(skipped);
        __u64 size = PAGE_SIZE - skipped % PAGE_SIZE;
        workspace->window_address = address & ~(__u64)(WINDOW_STEP - 1);
        workspace->window_size = 0;
        if (!read_memory(walk, workspace->window_address, workspace->window, size))
            return false;
        workspace->window_size = size;
    }
    __u64 offset = address - workspace->window_address;
    KEEP_FOR_VERIFIER(offset);
    *word = workspace->window[offset % PAGE_SIZE / WORD];
    return true;
}

WALK_INLINE __u64 thread_pointer(struct walk *walk)
{
    return walk->sample.thread_pointer;
}

WALK_INLINE __u64 arena_word(struct walk *walk, __u32 index)
{
    __u32 key = index >> ARENA_PAGE_BITS;
    void *page = bpf_map_lookup_elem(&arena, &key);
    if (!page)
        return 0;
    key = index % ARENA_PAGE_WORDS;
    const __u64 *word = bpf_map_lookup_elem(page, &key);
    return word ? *word : 0;
}

WALK_INLINE struct cached_rule *rule_cache_slot(struct walk *walk, __u64 hash)
{
    __u32 slot = hash >> ((64 - rule_cache_bits) & 63);
    return bpf_map_lookup_elem(&rule_cache, &slot);
}

/*
 * Between two samples the rules drop out of the CPU's caches and TLB. A walk needs them one after
 * the other, so each costs a full miss in the large cache, while this small one is prefetched
 * whole.
 */
WALK_INLINE struct cached_rule *near_rule_slot(struct walk *walk, __u64 hash)
{
    return &workspace_of(walk)->near_rules[hash >> (64 - NEAR_RULE_BITS)];
}

WALK_INLINE void fetch_lines(const volatile void *bytes, __u32 size)
{
#pragma GCC unroll 1
    for (__u32 at = 0; at < size; at += CACHE_LINE)
        (void)((const volatile char *)bytes)[at];
}

WALK_INLINE void fetch_small_caches(struct walk *walk)
{
    fetch_lines(workspace_of(walk)->near_rules, sizeof workspace_of(walk)->near_rules);
    fetch_lines(&walk->confirmed, sizeof walk->confirmed);
}
