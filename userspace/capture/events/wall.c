/* Time off a CPU: the scheduler runs the hooks of bpf/events/wall.bpf.h. */
#include "capture/event_sources.h"

#include "base/clock.h"
#include "system/host/checks.h"

/* The finest period is the power of two at or below that of the CPU's clocks. */
static void configure(struct sampler_bpf *bpf, unsigned frequency_hz)
{
    bool has_tracepoint = scheduler_has_exit_tracepoint();
    bpf_program__set_autoload(bpf->progs.wall_resume, has_tracepoint);
    bpf_program__set_autoload(bpf->progs.wall_resume_probe, !has_tracepoint);
    bpf->rodata->stamps_waits = true;
    bpf->rodata->finest_period_bits = g_bit_storage(SECOND_NS / frequency_hz) - 1;
}

/* This one does nothing until the others are attached. */
static bool attach_resume_hook(EventContext *context, GError **error)
{
    struct sampler_bpf *bpf = context->bpf;
    if (bpf_program__autoload(bpf->progs.wall_resume)) {
        bpf->links.wall_resume = bpf_program__attach(bpf->progs.wall_resume);
    } else {
        g_autofree char *function = scheduler_switch_function();
        bpf->links.wall_resume =
            function ? bpf_program__attach_kprobe(bpf->progs.wall_resume_probe, false, function)
                     : NULL;
    }
    return bpf->links.wall_resume || fail_errno(error, "cannot watch threads resume");
}

/* In this order, no wait is stamped whose waking is missed. */
static bool attach_stamping_hooks(EventContext *context, GError **error)
{
    struct sampler_bpf *bpf = context->bpf;
    return ((bpf->links.wall_waking = bpf_program__attach(bpf->progs.wall_waking)) &&
            (bpf->links.wall_switch = bpf_program__attach(bpf->progs.wall_switch))) ||
           fail_errno(error, "cannot watch the scheduler");
}

static void detach(EventContext *context)
{
    g_clear_pointer(&context->bpf->links.wall_switch, bpf_link__destroy);
    g_clear_pointer(&context->bpf->links.wall_waking, bpf_link__destroy);
    g_clear_pointer(&context->bpf->links.wall_resume, bpf_link__destroy);
}

const EventSource wall_source = {
    .configure = configure,
    .open = attach_resume_hook,
    .attach = attach_stamping_hooks,
    .detach = detach,
};
