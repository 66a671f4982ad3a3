/* What a Java thread of the current process waits for. */
#pragma once

#include "bpf/sample.bpf.h"

__noinline int read_awaited(walk_ref ref, __u64 thread_pointer)
{
    return walk_of(ref) && thread_pointer;
}
