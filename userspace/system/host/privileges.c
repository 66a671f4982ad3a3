
#include "base/capabilities.h"
#include "system/host/checks.h"
#include "system/host/finding.h"

#include <stdint.h>
#include <unistd.h>

#define BIT(capability) (UINT64_C(1) << (capability))

static const char *const NAMES[] = {
    [CAP_CHOWN] = "CHOWN",
    [CAP_DAC_OVERRIDE] = "DAC_OVERRIDE",
    [CAP_KILL] = "KILL",
    [CAP_SETGID] = "SETGID",
    [CAP_SETUID] = "SETUID",
    [CAP_IPC_LOCK] = "IPC_LOCK",
    [CAP_SYS_PTRACE] = "SYS_PTRACE",
    [CAP_SYS_ADMIN] = "SYS_ADMIN",
    [CAP_SYS_RESOURCE] = "SYS_RESOURCE",
    [CAP_SYSLOG] = "SYSLOG",
};

#define TO_SAMPLE (BIT(CAP_SYS_ADMIN) | BIT(CAP_SYS_PTRACE))
#define TO_CHANGE_USER (BIT(CAP_SETUID) | BIT(CAP_SETGID))
#define TO_HAND_OVER_REPORT (BIT(CAP_CHOWN) | BIT(CAP_DAC_OVERRIDE))

/* What the lack of CAP_SYSLOG costs depends on sysctls, so runtime/native/kallsyms.c judges it. */
#define USUAL (TO_SAMPLE | TO_CHANGE_USER | BIT(CAP_DAC_OVERRIDE) | BIT(CAP_KILL) | BIT(CAP_SYSLOG))

bool privileges_include(int capability)
{
    return capabilities_effective() & BIT(capability);
}

const char *privileges_obstacle(void)
{
    if (~capabilities_effective() & TO_SAMPLE)
        return "privileges";
    return namespace_is_the_hosts(NAMESPACE_USER) ? NULL : "user_namespace";
}

static char *join_names(uint64_t set, const char *prefix, const char *separator)
{
    GString *text = g_string_new(NULL);
    for (size_t capability = 0; capability < G_N_ELEMENTS(NAMES); capability++) {
        if (set & BIT(capability))
            g_string_append_printf(text, "%s%s%s", text->len ? separator : "", prefix,
                                   NAMES[capability]);
    }
    return g_string_free(text, false);
}

/* Docker's flags add capabilities, but a pod's line replaces the list, so it must name all. */
static Finding *add_fix(Finding *finding, uint64_t wanted)
{
    bool is_root = geteuid() == 0;
    g_autofree char *flags = join_names(wanted & ~capabilities_effective(), "--cap-add=", " ");
    g_autofree char *list = join_names(wanted, "", ", ");
    finding_fix(finding, FIX_DOCKER, "%s%s", is_root ? "" : "--user=0 ", flags);
    finding_fix(finding, FIX_CONTAINER_SPEC, "securityContext: {%scapabilities: {add: [%s]}}",
                is_root ? "" : "runAsUser: 0, ", list);
    return is_root ? finding : fix_by_sudo(finding, "");
}

Finding *privileges_add_fix(Finding *finding, int capability)
{
    return add_fix(finding, USUAL | BIT(capability));
}

static Finding *refuse(uint64_t missing, const char *purpose)
{
    g_autofree char *names = join_names(missing, "CAP_", ", ");
    return add_fix(finding_new(CHECK_FAILED,
                               "not enough privileges to %s: it lacks %s; run it as root, with "
                               "sudo or in a privileged container",
                               purpose, names),
                   USUAL | missing);
}

static Finding *judge_losses(uint64_t held)
{
    g_autoptr(GString) losses = g_string_new(NULL);
    if (!(held & (BIT(CAP_DAC_OVERRIDE) | BIT(CAP_DAC_READ_SEARCH))))
        g_string_append(losses,
                        "; without CAP_DAC_OVERRIDE, other users' JVMs have no Java frames");
    if (!(held & BIT(CAP_KILL)))
        g_string_append(losses, "; without CAP_KILL, a child that hangs on a file cannot be ended");
    bool costs_only_helper = losses->len == 0;
    if (~held & TO_CHANGE_USER)
        g_string_append(losses, "; without CAP_SETUID and CAP_SETGID, the helper cannot be loaded");
    if (losses->len == 0)
        return finding_new(CHECK_OK, "it has the capabilities that a recording needs");
    Finding *finding =
        finding_new(CHECK_WARNING, "some capabilities are missing: %s", losses->str + 2);
    finding->costs_only_helper = costs_only_helper;
    return add_fix(finding, USUAL);
}

Finding *privileges_check(void)
{
    uint64_t missing = ~capabilities_effective();
    if (missing & TO_SAMPLE)
        return refuse(missing & TO_SAMPLE, "load BPF programs and read other processes");
    /* Root never parses a process's files itself, so no frame outside the kernel would be named. */
    if (missing & TO_CHANGE_USER && geteuid() == 0)
        return refuse(missing & TO_CHANGE_USER, "parse programs' files as the user nobody");
    const char *sudo_user = g_getenv("SUDO_UID");
    if (missing & TO_HAND_OVER_REPORT && sudo_user && !g_str_equal(sudo_user, "0"))
        return refuse(missing & TO_HAND_OVER_REPORT, "give the report to the user who called sudo");
    return judge_losses(~missing);
}
