/* What the kernel must offer for waits to be sampled, and for threads to be listed. */
#include "system/host/checks.h"

#include <bpf/libbpf.h>
#include <stdio.h>
#include <unistd.h>

#define SWITCH_FUNCTION "finish_task_switch"
#define KPROBE_SOURCE "/sys/bus/event_source/devices/kprobe/type"

/* Each look parses all of the kernel's BTF. */
bool scheduler_has_exit_tracepoint(void)
{
    static int type_id;
    if (!type_id) {
        libbpf_print_fn_t printer = libbpf_set_print(NULL);
        type_id = libbpf_find_vmlinux_btf_id("sched_exit_tp", BPF_TRACE_RAW_TP);
        libbpf_set_print(printer);
    }
    return type_id > 0;
}

/* A compiler adds a suffix such as ".isra.0". One with ".cold" is only a part of the function. */
static bool is_switch_function(const char *name)
{
    return g_str_equal(name, SWITCH_FUNCTION) ||
           (g_str_has_prefix(name, SWITCH_FUNCTION ".") && !strstr(name, ".cold"));
}

char *scheduler_switch_function(void)
{
    FILE *symbols = fopen("/proc/kallsyms", "re");
    char name[64];
    bool is_found = false;
    while (symbols && !is_found && fscanf(symbols, "%*s %*s %63s%*[^\n]", name) == 1)
        is_found = is_switch_function(name);
    if (symbols)
        fclose(symbols);
    return is_found ? g_strdup(name) : NULL;
}

static Finding *lack(bool is_needed, const char *what, const char *cause_and_fix)
{
    return finding_new(is_needed ? CHECK_FAILED : CHECK_WARNING, "%s, as %s", what, cause_and_fix);
}

Finding *scheduler_check_listing(bool is_needed, const char *btf_path)
{
    if (!btf_path && btf_is_built_in())
        return finding_new(CHECK_OK, "threads can be listed");
    return lack(is_needed, "waits cannot be sampled, nor threads dumped",
                "that takes the kernel's own BTF, which --btf cannot stand in for: leave it out, "
                "on a kernel built with CONFIG_DEBUG_INFO_BTF=y");
}

Finding *scheduler_check(bool is_needed, const char *btf_path)
{
    g_autoptr(Finding) listing = scheduler_check_listing(is_needed, btf_path);
    if (listing->status != CHECK_OK)
        return g_steal_pointer(&listing);
    if (scheduler_has_exit_tracepoint())
        return finding_new(CHECK_OK, "sampled at the tracepoint sched_exit_tp");
    if (access(KPROBE_SOURCE, F_OK) < 0)
        return lack(is_needed, "waits cannot be sampled",
                    "the kernel has neither sched_exit_tp nor kprobes: boot Linux 6.16 or later, "
                    "or a kernel built with CONFIG_KPROBE_EVENTS=y");
    g_autofree char *function = scheduler_switch_function();
    if (!function)
        return lack(is_needed, "waits cannot be sampled",
                    "the kernel has no sched_exit_tp, and /proc/kallsyms has no " SWITCH_FUNCTION
                    ": unmask that file, or boot Linux 6.16 or later");
    return finding_new(CHECK_OK, "sampled at a kprobe on %s", function);
}
