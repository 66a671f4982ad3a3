/*
 * Where the samples of each event come from. An event NAME is two files, which the build finds:
 * bpf/events/NAME.bpf.h has its BPF programs, and capture/events/NAME.c defines NAME_source.
 *
 * BPF programs and maps whose names begin with "NAME_" are loaded only if the event is asked for.
 */
#pragma once

#include "capture/sampler.h"

/* With bpf/records.h, the types of BPF's global variables, which the skeleton needs. */
#include "bpf/spare_ticks.h"

#include "bpf/sampler.skel.h"

typedef struct {
    struct sampler_bpf *bpf;
    unsigned frequency_hz;
    void *state; /* the source's own; NULL at first */
} EventContext;

/* In the order of their calls. All but `attach` and `detach` may be NULL. */
typedef struct {
    /* Before BPF is loaded: may set its constants, or choose among its programs. */
    void (*configure)(struct sampler_bpf *bpf, unsigned frequency_hz);
    /* Gets what it needs of the kernel, so that a refusal comes before any process is touched. */
    bool (*open)(EventContext *context, GError **error);
    /* Starts to sample. */
    bool (*attach)(EventContext *context, GError **error);
    /* At any time after `open`: CPUs have gone online or offline. A failure is tried again. */
    bool (*follow_cpus)(EventContext *context, GError **error);
    /* Stops sampling and frees its state. It is called once, also if `open` failed. */
    void (*detach)(EventContext *context);
} EventSource;

/* NULL if this build cannot sample the event. */
const EventSource *event_source(Event event);
