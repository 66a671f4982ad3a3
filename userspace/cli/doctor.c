/* jprof-bpf doctor: tries all that a recording needs, and prints the fix for what is missing. */
#include "cli/commands.h"

#include "base/fd.h"
#include "base/terminal_text.h"
#include "runtime/native/kallsyms.h"
#include "system/host/checks.h"
#include "system/process/events.h"

#include <jansson.h>

/* In the order in which they run: each after those that it needs. */
typedef enum {
    PRIVILEGES,
    KERNEL,
    BTF,
    PROC,
    USER_NAMESPACE,
    SECCOMP,
    PERF_EVENTS,
    LOCKDOWN,
    BPF,
    PROCESS_EVENTS,
    SAMPLE,
    WAITS,
    OTHER_PROCESSES,
    KERNEL_SYMBOLS,
    PID_NAMESPACE,
    CGROUPS,
    NAME_SOURCES,
    CONTAINER_NAMES,
    CHECK_COUNT,
} CheckId;

#define BIT(check) (1U << (check))
#define AS_ROOT (BIT(PRIVILEGES) | BIT(USER_NAMESPACE))

/* Of CPU time, so that a loaded host is only slower. A sample is due after a hundredth. */
#define MAX_SPIN_SECONDS 2

#define DOCTOR_FORMAT 1
#define STATUS_WIDTH 11
#define ID_WIDTH 17

typedef struct {
    const char *text, *json;
} Words;

static const Words STATUSES[CHECK_STATUS_COUNT] = {
    [CHECK_OK] = {"ok", "ok"},
    [CHECK_WARNING] = {"warning", "warning"},
    [CHECK_FAILED] = {"failed", "failed"},
    [CHECK_NOT_TRIED] = {"not tried", "not_tried"},
};

static const Words PLACES[FIX_PLACE_COUNT] = {
    [FIX_SHELL] = {"shell:", "shell"},
    [FIX_OPTION] = {"option:", "option"},
    [FIX_DOCKER] = {"docker run:", "docker"},
    [FIX_POD_SPEC] = {"pod spec:", "pod_spec"},
    [FIX_CONTAINER_SPEC] = {"container spec:", "container_spec"},
    [FIX_BOOT] = {"boot option:", "boot"},
};

/* The kernel's side of a recording is tried step by step, on this process alone. */
typedef struct {
    Targets itself;
    Selection *selection;
    Sampler *sampler;
    bool has_sample, has_stack;
} Trial;

static Finding *check_process_events(void)
{
    g_autoptr(GError) error = NULL;
    ProcessEvents *events = process_events_new(NULL, NULL, &error);
    if (!events)
        return refusal_of_process_events(error);
    process_events_free(events);
    return finding_new(CHECK_OK, "starts, mappings and exits can be followed");
}

static Finding *check_kernel_symbols(void)
{
    g_autoptr(Kallsyms) kallsyms = kallsyms_read("/proc/kallsyms");
    return kallsyms ? finding_new(CHECK_OK, "/proc/kallsyms") : kallsyms_explain("/proc");
}

static const struct {
    const char *id;
    Finding *(*run)(void); /* NULL for those of run_check() */
    unsigned needs;        /* the checks that must have been tried and not have failed */
    bool opens_the_node;   /* with calls that a seccomp filter may refuse, but must not kill for */
} CHECKS[CHECK_COUNT] = {
    [PRIVILEGES] = {"privileges", .run = privileges_check},
    [KERNEL] = {.id = "kernel"},
    [BTF] = {.id = "btf"},
    [PROC] = {"proc", .run = namespaces_check_proc},
    [USER_NAMESPACE] = {"user_namespace", .run = confinement_check_user_namespace},
    [SECCOMP] = {"seccomp", .run = confinement_check_seccomp},
    [PERF_EVENTS] = {"perf_events", .needs = AS_ROOT | BIT(SECCOMP)},
    [LOCKDOWN] = {"lockdown", .run = confinement_check_lockdown},
    [BPF] = {"bpf", .needs = BIT(BPF) - 1},
    [PROCESS_EVENTS] = {"process_events", check_process_events, .needs = BIT(BPF)},
    [SAMPLE] = {"sample", .needs = BIT(BPF)},
    [WAITS] = {"waits", .needs = BIT(BTF) | BIT(PROC)},
    [OTHER_PROCESSES] = {"other_processes", confinement_check_other_processes,
                         .needs = AS_ROOT | BIT(PROC)},
    [KERNEL_SYMBOLS] = {"kernel_symbols", check_kernel_symbols, .needs = AS_ROOT | BIT(PROC)},
    [PID_NAMESPACE] = {"pid_namespace", namespaces_check_pids, .needs = BIT(PROC)},
    [CGROUPS] = {"cgroups", namespaces_check_cgroups, BIT(PROC), .opens_the_node = true},
    [NAME_SOURCES] = {"name_sources", .opens_the_node = true},
    [CONTAINER_NAMES] = {"container_names", .needs = BIT(PROC) | BIT(NAME_SOURCES)},
};

static Finding *check_clocks(unsigned frequency_hz)
{
    g_autoptr(GError) error = NULL;
    return cpu_clocks_can_open(frequency_hz, &error)
               ? finding_new(CHECK_OK, "each CPU's clock opens at %u Hz", frequency_hz)
               : refusal_of_clocks(frequency_hz, error);
}

/* The sampler has no unwind tables here, so it copies the stack. */
static void on_sample(const struct sample_record *record, void *context)
{
    Trial *trial = context;
    if ((pid_t)record->pid != getpid())
        return;
    trial->has_sample = true;
    trial->has_stack |= record->stack_size > 0;
}

static Finding *check_bpf(Trial *trial, const CollectorOptions *options)
{
    g_autoptr(GError) error = NULL;
    if ((trial->selection = selection_new(&trial->itself, &error)) &&
        (trial->sampler = sampler_new(options, trial->selection, on_sample, trial, &error)))
        return finding_new(CHECK_OK, "the kernel accepts the sampler");
    /* An error has no lines to paste, so the finding behind it is made again. */
    g_autoptr(Finding) refusal = refusal_of_bpf();
    if (g_str_equal(refusal->message, error->message))
        return g_steal_pointer(&refusal);
    return finding_new(CHECK_FAILED, "%s", error->message);
}

static Finding *check_sample(Trial *trial)
{
    g_autoptr(GError) error = NULL;
    if (!sampler_start(trial->sampler, &error))
        return refusal_of_perf(error);
    clock_t end = clock() + MAX_SPIN_SECONDS * CLOCKS_PER_SEC;
    while (!trial->has_stack && clock() < end)
        sampler_drain(trial->sampler);
    sampler_stop(trial->sampler, ALL_EVENTS);
    if (trial->has_stack)
        return finding_new(CHECK_OK, "took one of this process, with its stack");
    return finding_new(CHECK_FAILED, "%s in %d s of CPU time: report this, with `uname -a`",
                       trial->has_sample ? "no sample of this process had a stack"
                                         : "no sample of this process came",
                       MAX_SPIN_SECONDS);
}

static Finding *run_check(CheckId check, const Options *options, Trial *trial)
{
    const char *host_root = options->collector.targets.host_root ?: "/";
    switch (check) {
    case KERNEL:
        return kernel_check(options->assume_fixed_kernel);
    case BTF:
        return btf_check(options->collector.btf_path);
    case PERF_EVENTS:
        return check_clocks(options->collector.frequency_hz);
    case BPF:
        return check_bpf(trial, &options->collector);
    case SAMPLE:
        return check_sample(trial);
    case WAITS:
        return scheduler_check(false, options->collector.btf_path);
    case NAME_SOURCES:
        return name_sources_check(host_root);
    case CONTAINER_NAMES:
        return name_sources_check_containers(host_root);
    default:
        return CHECKS[check].run();
    }
}

/* The id of a failed check that stands in this one's way, directly or not; else NULL. */
static const char *find_obstacle(CheckId check, Finding *const *earlier)
{
    for (CheckId need = 0; need < check; need++) {
        const Finding *finding = earlier[need];
        if (CHECKS[check].needs & BIT(need) && finding->status >= CHECK_FAILED)
            return finding->status == CHECK_FAILED ? CHECKS[need].id : finding->message;
    }
    return CHECKS[check].opens_the_node && confinement_is_deadly() ? CHECKS[SECCOMP].id : NULL;
}

static char *describe(const Finding *finding)
{
    if (finding->status == CHECK_NOT_TRIED)
        return g_strconcat("waits on ", finding->message, NULL);
    return g_utf8_make_valid(finding->message, -1);
}

static void print_line(const char *first, const char *second, const char *text)
{
    g_autofree char *clean = terminal_text_clean(text);
    printf("%-*s%-*s%s\n", STATUS_WIDTH, first, ID_WIDTH, second, clean);
}

static void print_text(Finding *const *findings, bool can_record)
{
    bool has_warning = false;
    for (CheckId check = 0; check < CHECK_COUNT; check++) {
        const Finding *finding = findings[check];
        g_autofree char *message = describe(finding);
        print_line(STATUSES[finding->status].text, CHECKS[check].id, message);
        for (int place = 0; place < FIX_PLACE_COUNT; place++) {
            if (finding->fixes[place])
                print_line("  fix", PLACES[place].text, finding->fixes[place]);
        }
        has_warning |= finding->status == CHECK_WARNING;
    }
    if (can_record)
        puts(has_warning ? "\nA recording works here, but lacks what the warnings name."
                         : "\nA recording works here.");
}

static json_t *describe_result(const char *id, const Finding *finding)
{
    json_t *fixes = json_object();
    for (int place = 0; place < FIX_PLACE_COUNT; place++) {
        g_autofree char *fix =
            finding->fixes[place] ? g_utf8_make_valid(finding->fixes[place], -1) : NULL;
        if (fix)
            json_object_set_new(fixes, PLACES[place].json, json_string(fix));
    }
    g_autofree char *message = describe(finding);
    return json_pack("{s:s, s:s, s:s, s:s?, s:o}", "id", id, "status",
                     STATUSES[finding->status].json, "message", message, "waits_on",
                     finding->status == CHECK_NOT_TRIED ? finding->message : NULL, "fixes", fixes);
}

static void print_json(Finding *const *findings, bool can_record)
{
    json_t *checks = json_array();
    for (CheckId check = 0; check < CHECK_COUNT; check++)
        json_array_append_new(checks, describe_result(CHECKS[check].id, findings[check]));
    json_auto_t *json = json_pack("{s:i, s:b, s:o}", "format", DOCTOR_FORMAT, "can_record",
                                  can_record, "checks", checks);
    json_dumpf(json, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
}

bool doctor_command(const Options *options, GError **error)
{
    fd_limit_raise();
    g_autoptr(GArray) own_pid = g_array_new(false, false, sizeof(pid_t));
    g_array_append_vals(own_pid, &(pid_t){getpid()}, 1);
    Trial trial = {.itself.pids = own_pid};
    Finding *findings[CHECK_COUNT] = {0};
    bool can_record = true;
    for (CheckId check = 0; check < CHECK_COUNT; check++) {
        const char *obstacle = find_obstacle(check, findings);
        findings[check] = obstacle ? finding_new(CHECK_NOT_TRIED, "%s", obstacle)
                                   : run_check(check, options, &trial);
        can_record &= findings[check]->status != CHECK_FAILED;
    }
    g_clear_pointer(&trial.sampler, sampler_free);
    g_clear_pointer(&trial.selection, selection_free);

    (options->json ? print_json : print_text)(findings, can_record);
    for (CheckId check = 0; check < CHECK_COUNT; check++)
        finding_free(findings[check]);
    fflush(stdout); /* ahead of the error; main() sees to a failure */
    return can_record || fail(error, "a recording cannot work here");
}
