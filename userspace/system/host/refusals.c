#include "system/host/refusals.h"

#include "system/host/fixes.h"
#include "system/host/kernel.h"
#include "system/host/privileges.h"

#include <errno.h>
#include <sys/resource.h>

static bool locked_memory_is_limited(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/* libbpf has lifted the limit by now, if it may. */
Finding *refusal_of_bpf(void)
{
    if (kernel_charges_bpf_to_memlock() && locked_memory_is_limited())
        return privileges_add_fix(
            finding_new(CHECK_FAILED, "this kernel counts BPF maps as locked memory, and ulimit -l "
                                      "is too low: grant CAP_SYS_RESOURCE, which lifts it"),
            CAP_SYS_RESOURCE);
    return fix_by_privileged_container(finding_new(
        CHECK_FAILED,
        "not permitted to load BPF programs: allow them in the SELinux or AppArmor policy"));
}

Finding *refusal_of_perf(const GError *error)
{
    Finding *finding = finding_new(CHECK_FAILED, "%s", error->message);
    return error->code == EPERM || error->code == EACCES ? fix_by_privileged_container(finding)
                                                         : finding;
}

/* The kernel lowers this limit by itself when sampling is slow. 100,000 is its default. */
Finding *refusal_of_clocks(unsigned frequency_hz, const GError *error)
{
    g_autofree char *limit = NULL;
    if (g_file_get_contents("/proc/sys/kernel/perf_event_max_sample_rate", &limit, NULL, NULL) &&
        g_ascii_strtoull(limit, NULL, 10) < frequency_hz)
        return finding_fix(finding_new(CHECK_FAILED, "%s", error->message), FIX_SHELL,
                           "sudo sysctl kernel.perf_event_max_sample_rate=100000");
    return refusal_of_perf(error);
}

/* Buffers beyond the user's kernel.perf_event_mlock_kb count as locked memory. */
Finding *refusal_of_process_events(const GError *error)
{
    if (error->code != EPERM || privileges_include(CAP_IPC_LOCK) || !locked_memory_is_limited())
        return refusal_of_perf(error);
    return privileges_add_fix(
        finding_new(CHECK_FAILED, "perf's buffers exceed ulimit -l: grant CAP_IPC_LOCK"),
        CAP_IPC_LOCK);
}
