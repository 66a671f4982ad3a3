/* /proc/kallsyms, in which BPF programs and modules choose their names. */

#include "runtime/native/kallsyms.h"
#include "base/fd.h"
#include "tests/fuzz/fuzz.h"

static void run(const uint8_t *data, size_t size)
{
    scoped_fd int fd = fuzz_file(data, size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(Kallsyms) kallsyms = kallsyms_read(path);
    if (!kallsyms)
        return;
    g_autofree char *text = fuzz_text(data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *name = kallsyms_name(kallsyms, g_ascii_strtoull(*line, NULL, 16));
        if (!name)
            continue;
        g_assert(!strchr(name, '\n') && memmem(data, size, name, strlen(name)));
        fuzz_reached_depth();
    }
    g_assert(!kallsyms_name(kallsyms, 0x400000));
}

static void write_seeds(void)
{
    FUZZ_SEED_TEXT("0000000000000000 A fixed_percpu_data\nffffffff81000000 T _stext\n"
                   "ffffffff81000100 t __pfx_read\nffffffff81000110 W read\n"
                   "ffffffff81000200 T _etext\nffffffff81000300 D data\n"
                   "ffffffffc0000000 t init\t[module]\nffffffffc0001000 t bpf_prog_1\t[bpf]\n");
}

FUZZ_TARGET(kallsyms, .ci_runs = 10000)
