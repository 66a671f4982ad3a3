#include "system/container/memory_budget.h"

#include "base/fd.h"
#include "system/container/cgroup_mounts.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>

/* A cgroup needs room for our code, for pages on their way to disk, and for others to grow. */
#define MARGIN_SHARE 16
#define LEAST_MARGIN (8 << 20)
#define MOST_MARGIN (64 << 20)

/* Half of it, one worker's part, must suffice to read libjvm, or no JVM could be walked. */
#define LEAST_FOR_WORKERS (160 << 20)

#define FASTEST_BYTES_PER_MS (2 << 20)

struct MemoryBudget {
    uint64_t max_resident;
    MemoryCgroups *cgroups;
};

MemoryBudget *memory_budget_new(uint64_t max_resident)
{
    MemoryBudget *budget = g_new(MemoryBudget, 1);
    *budget = (MemoryBudget){.max_resident = max_resident, .cgroups = memory_cgroups_own()};
    return budget;
}

void memory_budget_free(MemoryBudget *budget)
{
    memory_cgroups_free(budget->cgroups);
    g_free(budget);
}

static MemoryRoom room_under(MemoryLimit limit, uint64_t used)
{
    bool is_set = limit.bytes != NO_MEMORY_LIMIT;
    return (MemoryRoom){.bytes = limit.bytes - (is_set ? MIN(used, limit.bytes) : 0),
                        .limit = limit};
}

MemoryRoom memory_budget_cgroup_room(const MemoryBudget *budget)
{
    CgroupMemory fullest = memory_cgroups_fullest(budget->cgroups);
    uint64_t margin = CLAMP(fullest.limit / MARGIN_SHARE, LEAST_MARGIN, MOST_MARGIN);
    return room_under((MemoryLimit){"the cgroup's limit", fullest.limit}, fullest.used + margin);
}

static uint64_t status_bytes(const char *status, const char *field)
{
    return text_number(status, field, 0) * 1024;
}

static MemoryRoom own_room(const MemoryBudget *budget, const char *status)
{
    MemoryRoom room = room_under((MemoryLimit){"--max-memory", budget->max_resident},
                                 status_bytes(status, "VmRSS:"));
    room.is_own = true;
    return room;
}

uint64_t memory_budget_for_workers(const MemoryBudget *budget)
{
    g_autofree char *status = text_read("/proc/self", "status");
    uint64_t own = own_room(budget, status).bytes;
    uint64_t of_cgroups = memory_cgroups_spare(budget->cgroups);
    return MIN(of_cgroups, MAX(own, LEAST_FOR_WORKERS));
}

MemoryRoom memory_budget_room(const MemoryBudget *budget)
{
    g_autofree char *status = text_read("/proc/self", "status");
    MemoryRoom least = own_room(budget, status);
    const MemoryRoom others[] = {
        memory_budget_cgroup_room(budget),
        room_under(memory_limit_of_resource(RLIMIT_AS), status_bytes(status, "VmSize:")),
        room_under(memory_limit_of_resource(RLIMIT_DATA), status_bytes(status, "VmData:")),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        least = others[i].bytes <= least.bytes ? others[i] : least;
    return least;
}

unsigned memory_lasts_ms(uint64_t bytes)
{
    return CLAMP(bytes / FASTEST_BYTES_PER_MS, 1, 1000);
}

uint64_t own_peak_memory(void)
{
    /* getrusage() would count the peak of the program that started this one, too. */
    g_autofree char *status = text_read("/proc/self", "status");
    return status_bytes(status, "VmHWM:");
}

void offer_to_oom_killer(void)
{
    scoped_fd int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    dprintf(fd, "1000");
}

#define LEAST_WATCHED_ROOM (1 << 20)

static GMutex looking;

static void *watch(void *budget)
{
    for (;;) {
        g_mutex_lock(&looking);
        MemoryRoom room = memory_budget_room(budget);
        if (room.bytes < LEAST_WATCHED_ROOM)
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
