#include "runtime/hotspot/attach/circuit_breaker.h"

#include "base/fd.h"

#include <fcntl.h>

static CircuitBreaker state;

void circuit_breaker_trip(pid_t pid, const JvmTraits *traits, bool has_crashed)
{
    if (state.pid_in_other_cgroup)
        return;
    if (state.pid && traits->cgroup != state.traits.cgroup)
        state.pid_in_other_cgroup = pid;
    else if (!state.pid || (has_crashed && !state.has_crashed))
        state = (CircuitBreaker){.pid = pid, .traits = *traits, .has_crashed = has_crashed};
}

CircuitBreaker circuit_breaker_state(void)
{
    return state;
}

static guint hash_start_of(int proc_fd, const char *name)
{
    char start[4096];
    scoped_fd int fd = openat(proc_fd, name, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, start, sizeof start);
    g_autoptr(GBytes) bytes = g_bytes_new_static(start, MAX(length, 0));
    return g_bytes_hash(bytes);
}

void jvm_traits_read(int proc_fd, JvmTraits *traits)
{
    traits->cgroup = hash_start_of(proc_fd, "cgroup");
    traits->command = hash_start_of(proc_fd, "cmdline");
}

static const char *shared_trait(const CircuitBreaker *breaker, const JvmTraits *traits)
{
    if (traits->cgroup == breaker->traits.cgroup)
        return "cgroup";
    if (traits->command == breaker->traits.command)
        return "command line";
    if (breaker->has_crashed && traits->release == breaker->traits.release)
        return "JDK release";
    return NULL;
}

bool circuit_breaker_admits(const CircuitBreaker *breaker, const JvmTraits *traits, GError **error)
{
    if (breaker->pid_in_other_cgroup)
        return verdict_skip(error,
                            "the JVMs with pids %d and %d may have been harmed by the helper, so "
                            "this run loads no more",
                            breaker->pid, breaker->pid_in_other_cgroup);
    const char *shared = breaker->pid ? shared_trait(breaker, traits) : NULL;
    return !shared || verdict_skip(error,
                                   "the JVM with pid %d, which has the same %s, may have been "
                                   "harmed by the helper",
                                   breaker->pid, shared);
}
