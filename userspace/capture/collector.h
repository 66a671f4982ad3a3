/* The pipeline from BPF's samples to a recording. It runs in the default main context. */
#pragma once

#include "capture/sampler.h"

typedef struct Collector Collector;

/* Loads the BPF program. Nothing is sampled, and no process is touched, yet. */
Collector *collector_new(const CollectorOptions *options, Recording *recording, GPtrArray *warnings,
                         GError **error);

/* The recording's lists of JVMs, and the warnings (strings), are complete after this. */
void collector_free(Collector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Collector, collector_free)

/* Prepares the JVMs that are running, and starts to sample. */
bool collector_start(Collector *collector, GError **error);

const Selection *collector_selection(const Collector *collector);

/* True once every process that was selected by its pid has ended. */
bool collector_targets_are_gone(const Collector *collector);

/* Stops sampling, finishes the last samples, and stops the helpers. */
void collector_finish(Collector *collector);

/*
 * Moves all since the start or the last call into a new recording, and forgets what has ended, so
 * that memory stays flat. It can also follow collector_finish().
 */
Recording *collector_take_window(Collector *collector);

MapUse collector_map_use(const Collector *collector);
