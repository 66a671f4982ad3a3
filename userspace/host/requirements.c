#include "host/requirements.h"

#include <linux/capability.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define BTF_PATH "/sys/kernel/btf/vmlinux"
#define VERSION(major, minor, patch) ((major)*1000000 + (minor)*1000 + (patch))

static bool has_capability(int capability)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    return syscall(SYS_capget, &header, sets) == 0 &&
           (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability));
}

static bool check_privileges(GError **error)
{
    if (has_capability(CAP_SYS_ADMIN) && has_capability(CAP_SYS_PTRACE))
        return true;
    return fail(error, "not enough privileges to load BPF programs and read other processes: "
                       "run it as root, with sudo or in a privileged container");
}

static int parse_version(const char *text)
{
    int major = 0;
    int minor = 0;
    int patch = 0;
    sscanf(text, "%3d.%3d.%3d", &major, &minor, &patch);
    return VERSION(major, minor, patch);
}

/* Reading user memory from a perf interrupt can deadlock until commit d319f344561d. */
static bool can_lock_up(int version)
{
    return (version >= VERSION(5, 19, 0) && version < VERSION(6, 1, 36)) ||
           (version >= VERSION(6, 2, 0) && version < VERSION(6, 3, 10));
}

bool host_check_kernel(const char *release, const char *version, const HostOverrides *overrides,
                       GError **error)
{
    /* Debian's release, such as 6.1.0-50, hides the patch level. */
    const char *debian = strstr(version, "Debian ");
    int number = parse_version(debian ? debian + strlen("Debian ") : release);
    if (number < VERSION(5, 10, 0))
        return fail(error, "kernel %s is too old: use Linux 5.10 or later", release);
    if (can_lock_up(number) && !overrides->assume_fixed_kernel)
        return fail(error,
                    "sampling can lock up kernel %s: use 6.1.36, 6.3.10 or later, or pass "
                    "--assume-fixed-kernel if yours has commit d319f344561d",
                    release);
    return true;
}

static bool check_btf(GError **error)
{
    return access(BTF_PATH, R_OK) == 0 ||
           fail(error, "the kernel's BTF is missing (" BTF_PATH "): mount /sys, or boot a kernel "
                       "built with CONFIG_DEBUG_INFO_BTF=y");
}

/* Otherwise the pids of samples would lead to the files of other processes. */
static bool check_proc(GError **error)
{
    g_autofree char *own_pid = g_strdup_printf("\nNSpid:\t%d\n", getpid());
    g_autofree char *status = NULL;
    if (g_file_get_contents("/proc/self/status", &status, NULL, NULL) && strstr(status, own_pid))
        return true;
    return fail(error,
                "/proc is not that of this PID namespace: mount it, as unshare --mount-proc does");
}

bool host_check(const HostOverrides *overrides, GError **error)
{
    struct utsname kernel;
    uname(&kernel);
    return check_privileges(error) &&
           host_check_kernel(kernel.release, kernel.version, overrides, error) &&
           check_btf(error) && check_proc(error);
}
