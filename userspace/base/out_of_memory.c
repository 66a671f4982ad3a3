#include "base/out_of_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* No holder of this lock may allocate, since a failed allocation takes it, and never lets go. */
static GMutex lock;
static Leftover *leftovers;
static bool is_left_to_parent;

MemoryLimit memory_limit_of_resource(int resource)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(resource, &limit);
    return (MemoryLimit){
        .name = resource == RLIMIT_AS ? "the address space limit (ulimit -v)"
                                      : "the data limit (ulimit -d)",
        .bytes = limit.rlim_cur,
    };
}

static MemoryLimit lowest_resource_limit(void)
{
    MemoryLimit space = memory_limit_of_resource(RLIMIT_AS);
    MemoryLimit data = memory_limit_of_resource(RLIMIT_DATA);
    return space.bytes <= data.bytes ? space : data;
}

void out_of_memory_exit(MemoryLimit limit)
{
    if (is_left_to_parent)
        _exit(ENOMEM);
    g_mutex_lock(&lock);
    for (const Leftover *each = leftovers; each; each = each->next)
        unlinkat(each->folder, each->name, each->is_folder ? AT_REMOVEDIR : 0);
    char message[200] = "out of memory, as the system has no more to give";
    if (limit.bytes != UINT64_MAX)
        snprintf(message, sizeof message,
                 "out of memory under %s of %" PRIu64 " MB; raise that limit", limit.name,
                 limit.bytes >> 20);
    fprintf(stderr, "jprof-bpf: %s\n", message);
    _exit(EXIT_FAILURE);
}

void out_of_memory_check(void)
{
    if (errno == ENOMEM)
        out_of_memory_exit(lowest_resource_limit());
}

/* GLib aborts if there is not even memory for its message. */
static void on_abort(int number)
{
    out_of_memory_check();
    raise(number);
}

void out_of_memory_catch(void)
{
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort, .sa_flags = SA_RESETHAND}, NULL);
    json_set_alloc_funcs(g_malloc, g_free); /* or jansson would leave values out in silence */
    /* Each thread's own heap would take 64 MB of address space. */
    if (lowest_resource_limit().bytes != UINT64_MAX)
        mallopt(M_ARENA_MAX, 1);
}

void out_of_memory_leave_to_parent(void)
{
    is_left_to_parent = true;
}

int leftover_create(Leftover *leftover, mode_t mode)
{
    g_mutex_lock(&lock);
    /* O_EXCL also refuses a link, wherever it points. */
    int result = leftover->is_folder ? mkdirat(leftover->folder, leftover->name, mode)
                                     : openat(leftover->folder, leftover->name,
                                              O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (result >= 0) {
        leftover->next = leftovers;
        leftovers = leftover;
    }
    g_mutex_unlock(&lock);
    return result;
}

void leftover_forget(Leftover *leftover)
{
    g_mutex_lock(&lock);
    Leftover **link = &leftovers;
    while (*link && *link != leftover)
        link = &(*link)->next;
    if (*link)
        *link = leftover->next;
    g_mutex_unlock(&lock);
}
