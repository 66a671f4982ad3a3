#include "runtime/native/kallsyms.h"

#include "base/fd.h"

#include <criterion/criterion.h>
#include <glib/gstdio.h>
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
    cr_assert_str_eq(kallsyms_name(kallsyms, 0xffffffffc0002010), "ext4_read\t[ext4]");
    cr_assert_str_eq(kallsyms_name(kallsyms, 0xffffffffc0401000), "[bpf]");
    cr_assert_null(kallsyms_name(kallsyms, 0xffffffff81000200));
    cr_assert_null(kallsyms_name(kallsyms, 0xffffffff82000000));
    cr_assert_null(kallsyms_name(kallsyms, 0xffffffffc0100000));
    cr_assert_null(kallsyms_name(kallsyms, 0x1000));
}

Test(kallsyms, arm64_has_its_kernel_elsewhere_and_modules_below_it)
{
    g_autoptr(Kallsyms) kallsyms = from_text("ffffb2a008010000 T vfs_read\n"
                                             "ffffb29fd0002000 t $x\t[ext4]\n"
                                             "ffffb29fd0002000 t ext4_read\t[ext4]\n"
                                             "ffffb29fd0002040 t $d\t[ext4]\n"
                                             "ffff800008010000 t bpf_prog_1234_step\t[bpf]\n");
    cr_assert_str_eq(kallsyms_name(kallsyms, 0xffffb2a008010010), "vfs_read");
    cr_assert_str_eq(kallsyms_name(kallsyms, 0xffffb29fd0002050), "ext4_read\t[ext4]");
    cr_assert_null(kallsyms_name(kallsyms, 0xffff800008010010));
}

Test(kallsyms, hidden_addresses_give_no_table)
{
    cr_assert_null(from_text("0000000000000000 T vfs_read\n0000000000000000 t helper\n"));
}

#define ZEROS "0000000000000000 T vfs_read\n"
#define WITH_SYSLOG "CapEff:\t0000000400000000\n"
#define WITHOUT_SYSLOG "CapEff:\t000001fbffffffff\n"

static char *warning_for(const char *kallsyms, const char *kptr_restrict, const char *status)
{
    const char *names[] = {"self",     "sys",         "sys/kernel",
                           "kallsyms", "self/status", "sys/kernel/kptr_restrict"};
    const char *texts[] = {NULL, NULL, NULL, kallsyms, status, kptr_restrict};
    g_autofree char *proc = g_dir_make_tmp(NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(proc, names[i], NULL);
        cr_assert(texts[i] ? g_file_set_contents(path, texts[i], -1, NULL) : !g_mkdir(path, 0700));
    }
    char *warning = kallsyms_warning(proc);
    for (size_t i = G_N_ELEMENTS(names); i-- > 0;) {
        g_autofree char *path = g_build_filename(proc, names[i], NULL);
        g_remove(path);
    }
    g_remove(proc);
    return warning;
}

Test(kallsyms, the_warning_gives_the_fixes_that_are_needed_and_no_other)
{
    static const char *const fixes[] = {"kptr_restrict=1", "grant", "unmask", "policy"};
    static const struct {
        const char *kallsyms, *kptr_restrict, *status;
        bool needs[G_N_ELEMENTS(fixes)];
    } cases[] = {
        {ZEROS, "2\n", WITH_SYSLOG, {1, 0, 0, 0}},    {ZEROS, "2\n", WITHOUT_SYSLOG, {1, 1, 0, 0}},
        {ZEROS, "1\n", WITHOUT_SYSLOG, {0, 1, 0, 0}}, {ZEROS, "0\n", WITHOUT_SYSLOG, {0, 1, 0, 0}},
        {"", "1\n", WITH_SYSLOG, {0, 0, 1, 0}},       {ZEROS, "1\n", WITH_SYSLOG, {0, 0, 0, 1}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *warning =
            warning_for(cases[i].kallsyms, cases[i].kptr_restrict, cases[i].status);
        for (size_t fix = 0; fix < G_N_ELEMENTS(fixes); fix++)
            cr_expect_eq(strstr(warning, fixes[fix]) != NULL, cases[i].needs[fix], "%s", warning);
    }
}
