#include "system/container/memory_watch.h"

#include "system/container/memory_budget.h"

#define LEAST_ROOM (1 << 20)

static GMutex looking;

static void *watch(void *budget)
{
    for (;;) {
        g_mutex_lock(&looking);
        MemoryRoom room = memory_budget_room(budget);
        if (room.bytes < LEAST_ROOM)
            out_of_memory_exit(room.limit);
        g_mutex_unlock(&looking);
        g_usleep(memory_lasts_ms(room.bytes) * G_TIME_SPAN_MILLISECOND);
    }
    return NULL;
}

void memory_watch_start(uint64_t max_resident)
{
    g_autoptr(MemoryBudget) budget = memory_budget_new(max_resident);
    if (MIN(max_resident, memory_budget_cgroup_room(budget).bytes) == NO_MEMORY_LIMIT)
        return;
    /* If the thread cannot start, as under a limit on tasks, the work goes on unwatched. */
    g_autoptr(GThread) thread = g_thread_try_new("memory", watch, budget, NULL);
    if (thread)
        budget = NULL;
}

void memory_watch_pause(void)
{
    g_mutex_lock(&looking);
}

void memory_watch_resume(void)
{
    g_mutex_unlock(&looking);
}
