#include "system/host/btf.h"

#include "base/fd.h"
#include "system/host/btf_file.h"
#include "system/host/fixes.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/utsname.h>
#include <sys/vfs.h>

#define BTF_PATH "/sys/kernel/btf/vmlinux"

static bool is_other_filesystem(const char *path)
{
    struct statfs filesystem;
    return statfs(path, &filesystem) == 0 && filesystem.f_type != SYSFS_MAGIC;
}

static Finding *miss_btf(const char *advice)
{
    return finding_new(CHECK_FAILED,
                       "the kernel's BTF is missing (" BTF_PATH "): %s a kernel built with "
                       "CONFIG_DEBUG_INFO_BTF=y, or supply it with --btf FILE",
                       advice);
}

static Finding *mount_btf(Finding *finding)
{
    return fix_by_mounts(finding, (const char *[]){"/sys/kernel/btf", NULL}, "/");
}

/* Without the kernel's own BTF, libbpf would pick a file from /boot or the like by name alone. */
static Finding *check_kernels_own(void)
{
    scoped_fd int fd = open(BTF_PATH, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && read(fd, &(char){0}, 1) == 1)
        return finding_new(CHECK_OK, BTF_PATH);
    if (access("/sys", F_OK) < 0 || is_other_filesystem("/sys"))
        return finding_fix(mount_btf(miss_btf("mount /sys, on")), FIX_SHELL,
                           "sudo mkdir -p /sys && sudo mount -t sysfs sysfs /sys");
    const char *masks[] = {"/sys/kernel", "/sys/kernel/btf", BTF_PATH};
    for (size_t i = 0; i < G_N_ELEMENTS(masks); i++) {
        if (is_other_filesystem(masks[i]))
            return finding_fix(mount_btf(miss_btf("remove the mount that hides it, on")), FIX_SHELL,
                               "sudo umount %s", masks[i]);
    }
    return miss_btf("boot");
}

Finding *btf_check(const char *path)
{
    if (!path)
        return check_kernels_own();
    g_autoptr(GError) error = NULL;
    return btf_file_is_sound(path, &error) ? finding_new(CHECK_OK, "%s", path)
                                           : finding_new(CHECK_FAILED, "%s", error->message);
}

bool btf_is_built_in(void)
{
    return access(BTF_PATH, F_OK) == 0 && !is_other_filesystem(BTF_PATH);
}

Finding *btf_refuse_foreign(const char *path)
{
    struct utsname kernel;
    uname(&kernel);
    return finding_new(CHECK_FAILED,
                       "the BTF in %s does not fit this kernel: give --btf that of the very build "
                       "that runs, %s for %s",
                       path ?: BTF_PATH, kernel.release, kernel.machine);
}
