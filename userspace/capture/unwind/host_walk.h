/* The walker built for the host. It finishes the walks that BPF left for want of a table. */
#pragma once

#include "runtime/raw_stack.h"
#include "runtime/tables/arena.h"
#include "system/process/memory.h"

typedef struct HostWalker HostWalker;

HostWalker *host_walker_new(const Arena *arena);
void host_walker_free(HostWalker *walker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostWalker, host_walker_free)

typedef struct {
    const struct process_entry *process;
    const struct jvm_entry *jvm; /* may be NULL */
    Memory *memory;              /* for code, or NULL; also for the stack of a still thread */
} WalkedProcess;

/* Goes on from the record's cursor. The frames are valid until the next walk. */
UserStack host_walker_resume(HostWalker *walker, const struct sample_record *record,
                             const WalkedProcess *process);

/* The frames that BPF found, with no further walk. */
UserStack record_user_stack(const struct sample_record *record);
