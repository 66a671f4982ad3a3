/* The source of the tests' own event, which alloc.bpf.h describes. */
#include "capture/event_sources.h"

#include <sys/syscall.h>

static void configure(struct sampler_bpf *bpf, unsigned frequency_hz)
{
    bpf->rodata->alloc_system_call = SYS_getsid;
}

static bool attach(EventContext *context, GError **error)
{
    context->state = bpf_program__attach(context->bpf->progs.alloc_on_getsid);
    return context->state || fail_errno(error, "cannot watch system calls");
}

static void detach(EventContext *context)
{
    bpf_link__destroy(context->state);
}

const EventSource alloc_source = {.configure = configure, .attach = attach, .detach = detach};
