/* Time on a CPU: the clocks of each CPU that is online run bpf/events/cpu.bpf.h. */
#include "capture/event_sources.h"
#include "capture/events/cpu/clocks.h"

static bool open_cpu(EventContext *context, GError **error)
{
    return (context->state = clocks_open(context->frequency_hz, error));
}

static bool attach_cpu(EventContext *context, GError **error)
{
    const struct sampler_bpf *bpf = context->bpf;
    return clocks_attach(context->state, bpf_program__fd(bpf->progs.cpu_tick),
                         &bpf->bss->spare_ticks, error);
}

static void detach_cpu(EventContext *context)
{
    g_clear_pointer(&context->state, clocks_free);
}

/* If new clocks cannot be had, the old ones go on. */
static bool renew_clocks(EventContext *context, GError **error)
{
    EventContext old = *context;
    bool is_renewed =
        open_cpu(context, error) && (!clocks_are_attached(old.state) || attach_cpu(context, error));
    detach_cpu(is_renewed ? &old : context);
    if (!is_renewed)
        *context = old;
    return is_renewed;
}

const EventSource cpu_source = {
    .open = open_cpu,
    .attach = attach_cpu,
    .follow_cpus = renew_clocks,
    .detach = detach_cpu,
};
