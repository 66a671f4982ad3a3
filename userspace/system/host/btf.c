#include "system/host/checks.h"

#include "base/fd.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <elf.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/vfs.h>

#define BTF_PATH "/sys/kernel/btf/vmlinux"
#define HEAD_BYTES 4

typedef struct btf Btf;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Btf, btf__free)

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

static bool is_compressed(const char *head)
{
    static const char *const magics[] = {"\x1f\x8b", "\xfd\x37zX", "\x28\xb5\x2f\xfd", "BZh"};
    for (size_t i = 0; i < G_N_ELEMENTS(magics); i++) {
        if (g_str_has_prefix(head, magics[i]))
            return true;
    }
    return false;
}

static bool is_raw_btf(const char *head)
{
    return memcmp(head, &(uint16_t){BTF_MAGIC}, sizeof(uint16_t)) == 0;
}

/* libbpf opens the path several times, so a pipe will not do. */
static bool read_head(const char *path, char *head, GError **error)
{
    scoped_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(error, "--btf takes a regular file, which %s is not", path);
    return (fd >= 0 && read(fd, head, HEAD_BYTES) >= 0) ||
           fail_errno(error, "cannot read the BTF in %s", path);
}

/* Returns false also for a chain of typedefs and qualifiers that never ends. */
static bool leads_to_type(const Btf *btf, uint32_t id)
{
    const int max_depth = 32;
    for (int depth = 0; depth < max_depth && id < btf__type_cnt(btf); depth++) {
        const struct btf_type *type = btf__type_by_id(btf, id);
        if (!btf_is_mod(type) && !btf_is_typedef(type))
            return true;
        id = type->type;
    }
    return false;
}

static bool members_are_sound(const Btf *btf, const struct btf_type *type)
{
    const struct btf_member *members = btf_members(type);
    for (int i = 0; i < btf_vlen(type); i++) {
        if (!btf__name_by_offset(btf, members[i].name_off) || !leads_to_type(btf, members[i].type))
            return false;
    }
    return true;
}

static bool enumerators_are_sound(const Btf *btf, const struct btf_type *type)
{
    for (int i = 0; i < btf_vlen(type); i++) {
        uint32_t name =
            btf_is_enum(type) ? btf_enum(type)[i].name_off : btf_enum64(type)[i].name_off;
        if (!btf__name_by_offset(btf, name))
            return false;
    }
    return true;
}

/* Before 1.3, libbpf follows a damaged reference out of bounds. */
static bool type_is_sound(const Btf *btf, uint32_t id)
{
    const struct btf_type *type = btf__type_by_id(btf, id);
    if (!btf__name_by_offset(btf, type->name_off) || !leads_to_type(btf, id))
        return false;
    if (btf_is_composite(type))
        return members_are_sound(btf, type);
    if (btf_is_any_enum(type))
        return enumerators_are_sound(btf, type);
    if (btf_is_array(type))
        return leads_to_type(btf, btf_array(type)->type);
    return !btf_is_ptr(type) || leads_to_type(btf, type->type);
}

static bool types_are_sound(const Btf *btf)
{
    for (uint32_t id = 1; id < btf__type_cnt(btf); id++) {
        if (!type_is_sound(btf, id))
            return false;
    }
    return true;
}

static bool miss_btf_in(const char *path, GError **error)
{
    return fail(error,
                "%s holds no BTF: give --btf a raw BTF file, or an uncompressed vmlinux with a "
                ".BTF section",
                path);
}

/* Whether it describes some kernel, and libbpf can follow all its references. */
static bool btf_file_is_sound(const char *path, GError **error)
{
    char head[HEAD_BYTES + 1] = "";
    if (!read_head(path, head, error))
        return false;
    if (is_compressed(head))
        return fail(error, "%s is compressed: unpack it for --btf", path);
    if (!is_raw_btf(head) && !g_str_has_prefix(head, ELFMAG))
        return miss_btf_in(path, error);

    libbpf_set_print(NULL);
    g_autoptr(Btf) btf = btf__parse(path, NULL);
    if (!btf && (errno == ENOENT || errno == ENODATA))
        return miss_btf_in(path, error);
    if (!btf || !types_are_sound(btf))
        return fail(error, "the BTF in %s is damaged, or is only a module's", path);
    return btf__find_by_name_kind(btf, "task_struct", BTF_KIND_STRUCT) > 0 ||
           fail(error, "the BTF in %s is not a kernel's", path);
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
