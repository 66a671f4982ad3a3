/* What the commands that load BPF share: a collector, from its start until it has to stop. */
#pragma once

#include "cli/options.h"

typedef struct {
    Recording *recording;
    Collector *collector;
    GPtrArray *warnings; /* not yet printed */
    guint duration_timer;
    bool should_stop;
} Sampling;

/* Whether this release and this host can sample what the options ask for. */
bool sampling_check(const Options *options, GError **error);

/*
 * Has SIGINT, SIGTERM and SIGHUP set `should_stop`. The handlers stay to the end, so that a second
 * Ctrl-C cannot leave helpers or half a report.
 */
void sampling_stop_on_signals(Sampling *sampling);

/* Clear it even after a failure. The first only makes the collector, and does not start it. */
bool sampling_open(Sampling *sampling, const Options *options, GError **error);
bool sampling_start(Sampling *sampling, const Options *options, GError **error);
void sampling_clear(Sampling *sampling);

/* Sets `should_stop` after that time, unless it is 0. */
void sampling_stop_after(Sampling *sampling, double seconds);

/* Waits for events and handles them. False, at once, if it should stop or has no target. */
bool sampling_iterate(Sampling *sampling);

void sampling_print_warnings(Sampling *sampling);
