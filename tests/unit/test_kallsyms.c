#include "native/kallsyms.h"

#include "base/fd.h"

#include <criterion/criterion.h>
#include <sys/mman.h>

static Kallsyms *from_text(const char *text)
{
    scoped_fd int fd = memfd_create("kallsyms", 0);
    cr_assert_eq(write(fd, text, strlen(text)), (ssize_t)strlen(text));
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    return kallsyms_read(path);
}

Test(kallsyms, only_addresses_within_functions_are_named)
{
    g_autoptr(Kallsyms) kallsyms = from_text("0000000000001000 A per_cpu_variable\n"
                                             "ffffffff81000000 T vfs_read\n"
                                             "ffffffff81000100 t helper\n"
                                             "ffffffff81000200 T _etext\n"
                                             "ffffffffc0002000 t ext4_read\t[ext4]\n"
                                             "ffffffffc0400000 t bpf_prog_1234_step\t[bpf]\n"
                                             "ffffffff82000000 D jiffies\n");
    cr_assert_str_eq(kallsyms_name(kallsyms, 0xffffffff810000ff), "vfs_read");
    cr_assert_str_eq(kallsyms_name(kallsyms, 0xffffffff81000100), "helper");
    cr_assert_str_eq(kallsyms_name(kallsyms, 0xffffffffc0002010), "ext4_read");
    cr_assert_str_eq(kallsyms_name(kallsyms, 0xffffffffc0401000), "[bpf]");
    cr_assert_null(kallsyms_name(kallsyms, 0xffffffff81000200));
    cr_assert_null(kallsyms_name(kallsyms, 0xffffffff82000000));
    cr_assert_null(kallsyms_name(kallsyms, 0xffffffffc0100000));
    cr_assert_null(kallsyms_name(kallsyms, 0x1000));
}

Test(kallsyms, hidden_addresses_give_no_table)
{
    cr_assert_null(from_text("0000000000000000 T vfs_read\n0000000000000000 t helper\n"));
}
