#include "runtime/native/kallsyms.h"

#include "base/fd.h"
#include "runtime/native/elf_digest.h"
#include "system/host/checks.h"
#include "system/host/finding.h"
#include "system/process/proc_text.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

/* The file gives no sizes. A function ends at the next symbol, and none is larger than this. */
#define MAX_FUNCTION_SIZE (64 * 1024)

/* Modules lie this close to the kernel, whose own symbols come first. */
#define MAX_DISTANCE (UINT64_C(2) << 30)

struct Kallsyms {
    uint64_t base; /* of the table's addresses */
    SymbolTable *functions;
    uint64_t scheduler_start, scheduler_end;
};

static void add_line(Kallsyms *kallsyms, char *line)
{
    uint64_t *base = &kallsyms->base;
    char *rest = NULL;
    uint64_t address = g_ascii_strtoull(line, &rest, 16);
    /* On arm64, $x and $d only mark where code and data begin. */
    if (address <= INT64_MAX || strnlen(rest, 4) < 4 || rest[3] == '$')
        return;
    *base = *base ?: address - MAX_DISTANCE;
    if (address - *base > UINT32_MAX - MAX_FUNCTION_SIZE)
        return;
    /* BPF programs that are not listed, such as seccomp filters, lie between those that are. */
    bool is_bpf = strstr(rest, "\t[bpf]") != NULL;
    rest[3 + strcspn(rest + 3, "\n")] = '\0';
    const char *name = is_bpf ? KALLSYMS_BPF_NAME : rest + 3;
    if (g_str_equal(name, "__sched_text_start"))
        kallsyms->scheduler_start = address;
    else if (g_str_equal(name, "__sched_text_end"))
        kallsyms->scheduler_end = address;
    /* Other symbols are kept without a name, to end the function before them. */
    bool is_function = strchr("tTwW", rest[1]) && !g_str_has_prefix(name, "__pfx_") &&
                       strcmp(name, "_etext") != 0 && strcmp(name, "_einittext") != 0;
    symbol_table_add(kallsyms->functions, address - *base, MAX_FUNCTION_SIZE,
                     is_function ? name : NULL);
}

Kallsyms *kallsyms_read(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    g_autoptr(Kallsyms) kallsyms = g_new0(Kallsyms, 1);
    kallsyms->functions = symbol_table_new();
    g_autofree char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0)
        add_line(kallsyms, line);
    fclose(file);
    if (kallsyms->functions->symbols->len == 0)
        return NULL;
    symbol_table_sort(kallsyms->functions);
    return g_steal_pointer(&kallsyms);
}

void kallsyms_free(Kallsyms *kallsyms)
{
    symbol_table_free(kallsyms->functions);
    g_free(kallsyms);
}

const char *kallsyms_name(const Kallsyms *kallsyms, uint64_t address)
{
    const Symbol *symbol = symbol_table_find(kallsyms->functions, address - kallsyms->base);
    return symbol ? symbol_table_name(kallsyms->functions, symbol) : NULL;
}

bool kallsyms_is_in_scheduler(const Kallsyms *kallsyms, uint64_t address)
{
    return address >= kallsyms->scheduler_start && address < kallsyms->scheduler_end;
}

static bool has_content(const char *proc)
{
    g_autofree char *path = g_build_filename(proc, "kallsyms", NULL);
    scoped_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read(fd, &(char){0}, 1) == 1;
}

static bool has_cap_syslog(const char *proc)
{
    g_autofree char *status = text_read(proc, "self/status");
    g_auto(GStrv) mask = text_field(status, "CapEff:");
    return mask[0] && g_ascii_strtoull(mask[0], NULL, 16) >> CAP_SYSLOG & 1;
}

static Finding *warn(const char *cause_and_fix)
{
    return finding_new(CHECK_WARNING, "kernel frames have no names, as %s", cause_and_fix);
}

static Finding *explain_emptiness(const char *proc)
{
    g_autofree char *path = g_build_filename(proc, "kallsyms", NULL);
    Finding *finding = warn("/proc/kallsyms is missing or empty: unmask it, or boot a kernel built "
                            "with CONFIG_KALLSYMS=y");
    if (access(path, F_OK) < 0)
        return finding;
    return finding_fix(fix_by_privileged_container(finding), FIX_SHELL, "sudo umount %s", path);
}

static Finding *lower_restriction(Finding *finding)
{
    return finding_fix(finding, FIX_SHELL, "sudo sysctl kernel.kptr_restrict=1");
}

/* With CAP_SYSLOG and a kptr_restrict below 2, addresses show at any perf_event_paranoid. */
Finding *kallsyms_explain(const char *proc)
{
    if (!has_content(proc))
        return explain_emptiness(proc);
    g_autofree char *restriction = text_read(proc, "sys/kernel/kptr_restrict");
    bool is_hidden_from_all = g_ascii_strtoull(restriction, NULL, 10) >= 2;
    if (is_hidden_from_all && has_cap_syslog(proc))
        return lower_restriction(
            warn("kernel.kptr_restrict is 2: run `sysctl kernel.kptr_restrict=1`"));
    if (is_hidden_from_all)
        return lower_restriction(privileges_add_fix(
            warn("kernel.kptr_restrict is 2 and jprof-bpf lacks CAP_SYSLOG: run `sysctl "
                 "kernel.kptr_restrict=1`, and grant that capability"),
            CAP_SYSLOG));
    if (!has_cap_syslog(proc))
        return privileges_add_fix(warn("jprof-bpf lacks CAP_SYSLOG: grant that capability"),
                                  CAP_SYSLOG);
    return fix_by_privileged_container(
        warn("/proc/kallsyms hides addresses even with CAP_SYSLOG: allow that capability in the "
             "SELinux or AppArmor policy"));
}

char *kallsyms_warning(const char *proc)
{
    g_autoptr(Finding) finding = kallsyms_explain(proc);
    return g_steal_pointer(&finding->message);
}

/* The columns of /proc/modules. The others change with a module's use. */
enum {
    NAME = 0,
    SIZE = 1,
    STATE = 4,
    ADDRESS = 5
};

char *kernel_modules_describe(const char *proc)
{
    g_autofree char *text = text_read(proc, "modules"); /* missing if it has no modules */
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *description = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) columns = g_strsplit(*line, " ", -1);
        if (g_strv_length(columns) > ADDRESS)
            g_string_append_printf(description, "%s %s %s %s\n", columns[NAME], columns[SIZE],
                                   columns[STATE], columns[ADDRESS]);
    }
    return g_string_free(description, false);
}

static size_t padded(size_t size)
{
    return (size + 3) / 4 * 4;
}

char *build_id_from_notes(const char *path)
{
    g_autofree char *notes = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &notes, &size, NULL))
        return NULL;
    Elf64_Nhdr note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        size_t owner = at + sizeof note;
        size_t content = owner + padded(note.n_namesz);
        if (content + note.n_descsz > size)
            break;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(notes + owner, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            return build_id_format((const uint8_t *)notes + content, note.n_descsz);
        at = content + padded(note.n_descsz);
    }
    return NULL;
}
