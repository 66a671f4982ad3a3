/* jprof-bpf doctor: tries all that a recording needs, and prints the fix for what is missing. */
#include "cli/commands.h"

#include "base/fd_limit.h"
#include "cli/doctor_output.h"
#include "cli/trial.h"
#include "runtime/native/kallsyms.h"
#include "system/host/btf.h"
#include "system/host/cgroups.h"
#include "system/host/confinement.h"
#include "system/host/kernel.h"
#include "system/host/name_sources.h"
#include "system/host/namespaces.h"
#include "system/host/privileges.h"

/* In the order in which they run: each after those that it needs. */
typedef enum {
    PRIVILEGES,
    KERNEL,
    BTF,
    PROC,
    USER_NAMESPACE,
    SECCOMP,
    PERF_EVENTS,
    LOCKDOWN,
    BPF,
    PROCESS_EVENTS,
    SAMPLE,
    OTHER_PROCESSES,
    KERNEL_SYMBOLS,
    PID_NAMESPACE,
    CGROUPS,
    NAME_SOURCES,
    CONTAINER_NAMES,
    CHECK_COUNT,
} CheckId;

#define BIT(check) (1U << (check))
#define AS_ROOT (BIT(PRIVILEGES) | BIT(USER_NAMESPACE))

static const struct {
    const char *id;
    unsigned needs;      /* the checks that must have been tried and not have failed */
    bool opens_the_node; /* with calls that a seccomp filter may refuse, but must not kill for */
} CHECKS[CHECK_COUNT] = {
    [PRIVILEGES] = {.id = "privileges"},
    [KERNEL] = {.id = "kernel"},
    [BTF] = {.id = "btf"},
    [PROC] = {.id = "proc"},
    [USER_NAMESPACE] = {.id = "user_namespace"},
    [SECCOMP] = {.id = "seccomp"},
    [PERF_EVENTS] = {.id = "perf_events", .needs = AS_ROOT | BIT(SECCOMP)},
    [LOCKDOWN] = {.id = "lockdown"},
    [BPF] = {.id = "bpf", .needs = BIT(BPF) - 1},
    [PROCESS_EVENTS] = {.id = "process_events", .needs = BIT(BPF)},
    [SAMPLE] = {.id = "sample", .needs = BIT(BPF)},
    [OTHER_PROCESSES] = {.id = "other_processes", .needs = AS_ROOT | BIT(PROC)},
    [KERNEL_SYMBOLS] = {.id = "kernel_symbols", .needs = AS_ROOT | BIT(PROC)},
    [PID_NAMESPACE] = {.id = "pid_namespace", .needs = BIT(PROC)},
    [CGROUPS] = {.id = "cgroups", .needs = BIT(PROC), .opens_the_node = true},
    [NAME_SOURCES] = {.id = "name_sources", .opens_the_node = true},
    [CONTAINER_NAMES] = {.id = "container_names", .needs = BIT(PROC) | BIT(NAME_SOURCES)},
};

static Finding *check_kernel_symbols(void)
{
    g_autoptr(Kallsyms) kallsyms = kallsyms_read("/proc/kallsyms");
    return kallsyms ? finding_new(CHECK_OK, "/proc/kallsyms") : kallsyms_explain("/proc");
}

static Finding *check_cgroups(void)
{
    g_autoptr(CgroupTree) tree = cgroup_tree_new(NULL, NULL);
    return cgroups_check(tree);
}

static Finding *check_bpf(Trial *trial, const char *btf_path)
{
    g_autoptr(CgroupTree) tree = cgroup_tree_new(NULL, NULL);
    return trial_load(trial, cgroup_tree_layout(tree), btf_path);
}

static Finding *run_check(CheckId check, const Options *options, Trial *trial)
{
    const char *host_root = options->collector.targets.host_root ?: "/";
    switch (check) {
    case PRIVILEGES:
        return privileges_check();
    case KERNEL:
        return kernel_check(options->host.assume_fixed_kernel);
    case BTF:
        return btf_check(options->host.btf_path);
    case PROC:
        return namespaces_check_proc();
    case USER_NAMESPACE:
        return confinement_check_user_namespace();
    case SECCOMP:
        return confinement_check_seccomp();
    case PERF_EVENTS:
        return trial_open_clocks(trial);
    case LOCKDOWN:
        return confinement_check_lockdown();
    case BPF:
        return check_bpf(trial, options->host.btf_path);
    case PROCESS_EVENTS:
        return trial_open_process_events(trial);
    case SAMPLE:
        return trial_take_sample(trial);
    case OTHER_PROCESSES:
        return confinement_check_other_processes();
    case KERNEL_SYMBOLS:
        return check_kernel_symbols();
    case PID_NAMESPACE:
        return namespaces_check_pids();
    case CGROUPS:
        return check_cgroups();
    case NAME_SOURCES:
        return name_sources_check(host_root);
    default:
        return name_sources_check_containers(host_root);
    }
}

/* The id of a failed check that stands in this one's way, directly or not; else NULL. */
static const char *find_obstacle(CheckId check, const CheckResult *earlier)
{
    for (CheckId need = 0; need < check; need++) {
        const Finding *finding = earlier[need].finding;
        if (CHECKS[check].needs & BIT(need) && finding->status >= CHECK_FAILED)
            return finding->status == CHECK_FAILED ? earlier[need].id : finding->message;
    }
    return CHECKS[check].opens_the_node && confinement_is_deadly() ? CHECKS[SECCOMP].id : NULL;
}

bool doctor_command(const Options *options, GError **error)
{
    fd_limit_raise();
    g_autoptr(Trial) trial = trial_new(options->collector.frequency_hz);
    CheckResult results[CHECK_COUNT] = {0};
    bool can_record = true;
    for (CheckId check = 0; check < CHECK_COUNT; check++) {
        const char *obstacle = find_obstacle(check, results);
        results[check].id = CHECKS[check].id;
        results[check].finding = obstacle ? finding_new(CHECK_NOT_TRIED, "%s", obstacle)
                                          : run_check(check, options, trial);
        can_record &= results[check].finding->status != CHECK_FAILED;
    }

    (options->json ? doctor_print_json : doctor_print_text)(results, CHECK_COUNT, stdout);
    for (CheckId check = 0; check < CHECK_COUNT; check++)
        finding_free(results[check].finding);
    fflush(stdout); /* ahead of the error; main() sees to a failure */
    return can_record || fail(error, "a recording cannot work here");
}
