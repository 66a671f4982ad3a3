#include "system/host/checks.h"

#include "base/fd.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define KILLED (-1)

typedef struct {
    long number;
    const char *name;
    const char *loss; /* NULL if no recording works without it */
} Call;

static const Call CALLS[] = {
    {SYS_bpf, "bpf", NULL},
    {SYS_perf_event_open, "perf_event_open", NULL},
    {SYS_openat2, "openat2", "no file is found by its path in a container"},
    {SYS_pidfd_open, "pidfd_open", "--pid fails and no JVM gets the helper"},
    {SYS_setns, "setns", "a private cgroup namespace cannot be left"},
};

Finding *confinement_check_user_namespace(void)
{
    if (namespace_is_the_hosts(NAMESPACE_USER))
        return finding_new(CHECK_OK, "the host's");
    Finding *finding = finding_new(
        CHECK_FAILED, "it runs in a user namespace, where not even root may load BPF programs: use "
                      "the host's, which rootless Docker and Podman cannot");
    finding_fix(finding, FIX_DOCKER, "--userns=host");
    return finding_fix(finding, FIX_POD_SPEC, "hostUsers: true");
}

/* Returns the call's errno, 0 or KILLED. It is made in a child, since a filter may kill for it. */
static int try_call(long number, long a, long b, long c, long d, long e)
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        _exit(syscall(number, a, b, c, d, e) < 0 ? errno : 0);
    }
    int status = 0;
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return WIFSIGNALED(status) ? KILLED : WEXITSTATUS(status);
}

/* Returns 0 if the call gets through. The kernel finds its arguments invalid, and does nothing. */
static int try_filter(const Call *call)
{
    if (call->number == SYS_setns && namespace_is_the_hosts(NAMESPACE_CGROUP))
        return 0; /* A recording makes no such call there. */
    int result = prctl(PR_GET_SECCOMP) ? try_call(call->number, -1, 0, 0, 0, -1) : 0;
    return result == KILLED || result == EPERM || result == EACCES || result == ENOSYS ? result : 0;
}

bool confinement_is_deadly(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(CALLS); i++) {
        if (try_filter(&CALLS[i]) == KILLED)
            return true;
    }
    return false;
}

static Finding *lift_filter(Finding *finding)
{
    finding_fix(finding, FIX_DOCKER, "--security-opt=seccomp=unconfined");
    return finding_fix(finding, FIX_CONTAINER_SPEC,
                       "securityContext: {seccompProfile: {type: Unconfined}}");
}

/* The kernel lets us read a JVM's seccomp filter only if we have none ourselves. */
static Finding *warn_of_any_filter(void)
{
    Finding *finding =
        finding_new(CHECK_WARNING, "jprof-bpf has a seccomp filter, so JVMs that have one get no "
                                   "helper: run without the filter");
    finding->costs_only_helper = true;
    return lift_filter(finding);
}

Finding *confinement_check_seccomp(void)
{
    if (!prctl(PR_GET_SECCOMP))
        return finding_new(CHECK_OK, "no filter");
    if (privileges_obstacle() && !confinement_is_deadly())
        return finding_new(CHECK_NOT_TRIED, "%s", privileges_obstacle());

    g_autoptr(GString) calls = g_string_new(NULL);
    CheckStatus status = CHECK_OK;
    for (const Call *call = CALLS; call < CALLS + G_N_ELEMENTS(CALLS); call++) {
        int result = try_filter(call);
        if (result == 0)
            continue;
        bool is_fatal = result == KILLED || !call->loss;
        status = MAX(status, is_fatal ? CHECK_FAILED : CHECK_WARNING);
        g_string_append_printf(calls, "%s%s", calls->len ? ", " : "", call->name);
        if (!is_fatal)
            g_string_append_printf(calls, " (so %s)", call->loss);
    }
    if (status == CHECK_OK)
        return warn_of_any_filter();
    return lift_filter(finding_new(
        status, "a seccomp filter forbids %s: allow that, or run without the filter", calls->str));
}

static int try_perf_event(uint64_t sample_type)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = sample_type,
        .sample_regs_intr = 1,
        .exclude_kernel = 1,
        .disabled = 1,
    };
    return try_call(SYS_perf_event_open, (long)&attributes, 0, -1, -1, 0);
}

static bool file_holds(const char *path, const char *part)
{
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) && strstr(text, part);
}

/* Lockdown can only be raised, so a second boot option does not undo the first. */
static Finding *refuse_lockdown(void)
{
    bool is_boot_option = file_holds("/proc/cmdline", "lockdown=confidentiality");
    Finding *finding = finding_new(
        CHECK_FAILED, "the kernel's lockdown is at confidentiality, which hides it from BPF: %s",
        is_boot_option ? "reboot with lockdown=integrity in place of lockdown=confidentiality"
                       : "reboot without what raised it, which dmesg names");
    return is_boot_option ? finding_fix(finding, FIX_BOOT, "lockdown=integrity") : finding;
}

static const char *find_obstacle_to_perf(void)
{
    g_autoptr(Finding) seccomp = confinement_check_seccomp();
    return privileges_obstacle() ?: seccomp->status == CHECK_FAILED ? "seccomp" : "perf_events";
}

Finding *confinement_check_lockdown(void)
{
    const char *levels = "/sys/kernel/security/lockdown";
    if (file_holds(levels, "[none]"))
        return finding_new(CHECK_OK, "none");
    if (file_holds(levels, "[integrity]"))
        return finding_new(CHECK_OK, "integrity, which allows a recording");
    if (file_holds(levels, "[confidentiality]"))
        return refuse_lockdown();

    /* Containers lack securityfs. But a lockdown that stops BPF also denies perf the registers. */
    if (try_perf_event(0) != 0)
        return finding_new(CHECK_NOT_TRIED, "%s", find_obstacle_to_perf());
    if (try_perf_event(PERF_SAMPLE_REGS_INTR) == EPERM)
        return refuse_lockdown();
    return finding_new(CHECK_OK, "none, or integrity, which allows a recording");
}

static bool read_own_child(GError **error)
{
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        while (getppid() == parent)
            pause();
        _exit(0);
    }
    if (child < 0)
        return fail_errno(error, "fork");
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", child);
    scoped_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool was_read = (fd >= 0 && pread(fd, &(char){0}, 1, (off_t)CALLS) == 1) ||
                    fail_errno(error, "cannot read %s", path);
    kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return was_read;
}

/* Docker's AppArmor profile allows a container's own processes, and so the child, but no other. */
static bool open_first_process(GError **error)
{
    scoped_fd int fd = open("/proc/1/root", O_PATH | O_CLOEXEC);
    return fd >= 0 || fail_errno(error, "cannot open %s", "/proc/1/root");
}

Finding *confinement_check_other_processes(void)
{
    g_autoptr(GError) error = NULL;
    if (read_own_child(&error) && open_first_process(&error))
        return finding_new(CHECK_OK, "their memory and files can be opened");
    if (file_holds("/proc/sys/kernel/yama/ptrace_scope", "3"))
        return finding_fix(
            finding_new(CHECK_WARNING, "JVMs have no Java frames, as kernel.yama.ptrace_scope is "
                                       "3: set it to 2, which takes a reboot"),
            FIX_SHELL,
            "sudo sh -c 'echo kernel.yama.ptrace_scope=2 > /etc/sysctl.d/zz-ptrace.conf'");
    Finding *finding = finding_new(CHECK_WARNING,
                                   "other processes' frames may have no names: %s; allow ptrace in "
                                   "the AppArmor or SELinux policy",
                                   error->message);
    finding_fix(finding, FIX_DOCKER,
                "--security-opt=apparmor=unconfined --security-opt=label=disable");
    return finding_fix(finding, FIX_CONTAINER_SPEC, "securityContext: {privileged: true}");
}
