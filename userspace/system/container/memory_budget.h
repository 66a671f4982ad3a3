/* How much more memory this process may take, under all the limits that it has. */
#pragma once

#include "base/out_of_memory.h"
#include "system/container/cgroup_memory.h"

typedef struct MemoryBudget MemoryBudget;

typedef struct {
    uint64_t bytes;    /* NO_MEMORY_LIMIT if nothing limits it */
    MemoryLimit limit; /* the one that leaves least */
    bool is_own;       /* that is `max_resident` */
} MemoryRoom;

/* `max_resident` is from --max-memory, or NO_MEMORY_LIMIT. */
MemoryBudget *memory_budget_new(uint64_t max_resident);
void memory_budget_free(MemoryBudget *budget);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MemoryBudget, memory_budget_free)

/* The room under `max_resident`, the limits of its cgroups, and its resource limits. */
MemoryRoom memory_budget_room(const MemoryBudget *budget);

/* The room in its cgroups alone. They also count other processes, BPF maps and tmpfs files. */
MemoryRoom memory_budget_cgroup_room(const MemoryBudget *budget);

/* The room for workers. However low `max_resident` is, it leaves them enough to read libjvm. */
uint64_t memory_budget_for_workers(const MemoryBudget *budget);

/* How long that much room lasts if memory is taken as fast as it can be. At most a second. */
unsigned memory_lasts_ms(uint64_t bytes);

/* Of resident memory, so far. */
uint64_t own_peak_memory(void);

/* Makes this process the one that the kernel kills if memory runs out in spite of all. */
void offer_to_oom_killer(void);

/*
 * A full cgroup refuses no allocation: it kills, without a word. So a thread watches the budget,
 * and calls out_of_memory_exit() just before, for the rest of the process's life.
 */
void memory_watch_start(uint64_t max_resident);

/* In between, the thread stands still and holds no lock, so the process may fork. */
void memory_watch_pause(void);
void memory_watch_resume(void);
