/* Reads what a Java thread of the current process waits for. */
#pragma once

#include "bpf/java_awaited.h"
#include "bpf/walk_environment.bpf.h"

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MAX_JVMS);
    __type(key, __u32); /* the process entry's generation */
    __type(value, struct java_layout);
} wall_jvms SEC(".maps");

HEAP_INLINE bool read_jvm(const struct heap_reader *reader, __u64 address, void *to, __u32 size)
{
    return bpf_probe_read_user(to, size, (const void *)address) == 0;
}

/* Sets the sample's `awaited`. The walk must have the entry of the current process. */
__noinline int read_awaited(walk_ref ref, __u64 thread_pointer)
{
    struct walk *walk = walk_of(ref);
    if (!walk)
        return 0;
    struct awaited *awaited = &walk->sample.awaited;
    *awaited = (struct awaited){0};
    const struct java_layout *layout = bpf_map_lookup_elem(&wall_jvms, &walk->process.generation);
    struct heap_reader reader = {.layout = layout};
    __u64 thread = layout ? thread_at_pointer(&reader, thread_pointer) : 0;
    if (!thread)
        return 0;
#pragma GCC unroll 1
    while (needs_look(&reader))
        look_at_wait(&reader, thread, awaited);
    if (!reader.is_certain)
        keep_only_monitor(awaited);
    return 0;
}
