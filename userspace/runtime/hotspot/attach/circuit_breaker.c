#include "runtime/hotspot/attach/circuit_breaker.h"

#include "base/fd.h"

#include <fcntl.h>

static Casualties so_far;

void casualties_add(pid_t pid, const JvmTraits *traits, bool has_crashed)
{
    if (so_far.pid_in_other_cgroup)
        return;
    if (so_far.pid && traits->cgroup != so_far.traits.cgroup)
        so_far.pid_in_other_cgroup = pid;
    else if (!so_far.pid || (has_crashed && !so_far.has_crashed))
        so_far = (Casualties){.pid = pid, .traits = *traits, .has_crashed = has_crashed};
}

Casualties casualties_so_far(void)
{
    return so_far;
}

static guint hash_start_of(int proc_fd, const char *name)
{
    char start[4096];
    scoped_fd int fd = openat(proc_fd, name, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, start, sizeof start);
    g_autoptr(GBytes) bytes = g_bytes_new_static(start, MAX(length, 0));
    return g_bytes_hash(bytes);
}

void casualties_read_traits(int proc_fd, JvmTraits *traits)
{
    traits->cgroup = hash_start_of(proc_fd, "cgroup");
    traits->command = hash_start_of(proc_fd, "cmdline");
}

static const char *shared_trait(const Casualties *casualties, const JvmTraits *traits)
{
    if (traits->cgroup == casualties->traits.cgroup)
        return "cgroup";
    if (traits->command == casualties->traits.command)
        return "command line";
    if (casualties->has_crashed && traits->release == casualties->traits.release)
        return "JDK release";
    return NULL;
}

bool casualties_admit(const Casualties *casualties, const JvmTraits *traits, GError **error)
{
    if (casualties->pid_in_other_cgroup)
        return verdict_skip(error,
                            "the JVMs with pids %d and %d may have been harmed by the helper, so "
                            "this run loads no more",
                            casualties->pid, casualties->pid_in_other_cgroup);
    const char *shared = casualties->pid ? shared_trait(casualties, traits) : NULL;
    return !shared || verdict_skip(error,
                                   "the JVM with pid %d, which has the same %s, may have been "
                                   "harmed by the helper",
                                   casualties->pid, shared);
}
