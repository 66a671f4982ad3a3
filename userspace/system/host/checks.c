#include "system/host/checks.h"

#include <errno.h>
#include <sys/resource.h>

bool host_check(bool assume_fixed_kernel, const char *btf_path, GError **error)
{
    return finding_passes(privileges_check(), error) &&
           finding_passes(kernel_check(assume_fixed_kernel), error) &&
           finding_passes(btf_check(btf_path), error) &&
           finding_passes(namespaces_check_proc(), error) &&
           finding_passes(confinement_check_user_namespace(), error) &&
           finding_passes(confinement_check_seccomp(), error) &&
           finding_passes(confinement_check_lockdown(), error);
}

void host_add_warnings(GPtrArray *warnings, bool wants_helper)
{
    Finding *(*const checks[])(void) = {privileges_check, confinement_check_seccomp,
                                        confinement_check_other_processes};
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        g_autoptr(Finding) finding = checks[i]();
        if (finding->status == CHECK_WARNING && (wants_helper || !finding->costs_only_helper))
            g_ptr_array_add(warnings, g_steal_pointer(&finding->message));
    }
}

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
