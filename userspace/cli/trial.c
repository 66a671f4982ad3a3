#include "cli/trial.h"

#include "capture/events/cpu/clocks.h"
#include "capture/sampler.h"
#include "system/host/refusals.h"
#include "system/process/events.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

/* Of CPU time, so that a loaded host is only slower. A sample is due after a hundredth. */
#define MAX_SPIN_SECONDS 2

struct Trial {
    unsigned frequency_hz;
    GArray *own_pid;
    Sampler *sampler;
    bool has_sample;
    bool has_stack;
};

Trial *trial_new(unsigned frequency_hz)
{
    Trial *trial = g_new0(Trial, 1);
    trial->frequency_hz = frequency_hz;
    trial->own_pid = g_array_new(false, false, sizeof(pid_t));
    g_array_append_vals(trial->own_pid, &(pid_t){getpid()}, 1);
    return trial;
}

void trial_free(Trial *trial)
{
    g_clear_pointer(&trial->sampler, sampler_free);
    g_array_unref(trial->own_pid);
    g_free(trial);
}

Finding *trial_open_clocks(const Trial *trial)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Clocks) clocks = clocks_open(trial->frequency_hz, &error);
    if (!clocks)
        return refusal_of_clocks(trial->frequency_hz, error);
    return finding_new(CHECK_OK, "each CPU's clock opens at %u Hz", trial->frequency_hz);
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

static void on_cgroup(uint64_t id, const char *path, void *context)
{
}

Finding *trial_load(Trial *trial, CgroupLayout layout, const char *btf_path)
{
    SamplerConfig config = {
        .events = EVENT_BIT(EVENT_CPU),
        .frequency_hz = trial->frequency_hz,
        .btf_path = btf_path,
        .cgroup_layout = layout,
        .pids = trial->own_pid,
        .on_sample = on_sample,
        .on_cgroup = on_cgroup,
        .context = trial,
    };
    g_autoptr(GError) error = NULL;
    if ((trial->sampler = sampler_new(&config, &error)))
        return finding_new(CHECK_OK, "the kernel accepts the sampler");
    /* An error has no lines to paste, so the finding behind it is made again. */
    g_autoptr(Finding) refusal = refusal_of_bpf();
    if (g_str_equal(refusal->message, error->message))
        return g_steal_pointer(&refusal);
    return finding_new(CHECK_FAILED, "%s", error->message);
}

Finding *trial_open_process_events(const Trial *trial)
{
    g_autoptr(GError) error = NULL;
    ProcessEvents *events = process_events_new(NULL, NULL, &error);
    if (!events)
        return refusal_of_process_events(error);
    process_events_free(events);
    return finding_new(CHECK_OK, "starts, mappings and exits can be followed");
}

Finding *trial_take_sample(Trial *trial)
{
    g_autoptr(GError) error = NULL;
    if (!sampler_start(trial->sampler, &error))
        return refusal_of_perf(error);
    clock_t end = clock() + MAX_SPIN_SECONDS * CLOCKS_PER_SEC;
    while (!trial->has_stack && clock() < end)
        sampler_drain(trial->sampler);
    sampler_stop(trial->sampler);
    if (trial->has_stack)
        return finding_new(CHECK_OK, "took one of this process, with its stack");
    return finding_new(CHECK_FAILED, "%s in %d s of CPU time: report this, with `uname -a`",
                       trial->has_sample ? "no sample of this process had a stack"
                                         : "no sample of this process came",
                       MAX_SPIN_SECONDS);
}
