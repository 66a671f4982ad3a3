/* The pipeline from BPF's samples to a recording. It runs in the default main context. */
#pragma once

#include "base/error.h"
#include "capture/sampler.h"
#include "profile/recording.h"
#include "runtime/hotspot/attach/gate.h"
#include "system/container/selection.h"

#include <sys/types.h>

typedef struct Collector Collector;

typedef struct {
    Targets targets;
    const char *command;  /* the program that targets.command_pid is about to run, or NULL */
    const char *btf_path; /* NULL for the kernel's */
    EventSet events;      /* some of collector_available_events() */
    unsigned frequency_hz;
    uint64_t max_memory_bytes; /* NO_MEMORY_LIMIT for the agent */
    HelperMode helper_mode;
    bool keep_perf_map;
} CollectorOptions;

/* The events that this build can sample. It needs no privileges. */
EventSet collector_available_events(void);

/* Loads the BPF program. Nothing is sampled, and no process is touched, yet. */
Collector *collector_new(const CollectorOptions *options, Recording *recording, GPtrArray *warnings,
                         GError **error);

/* The recording's lists of JVMs, and the warnings (strings), are complete after this. */
void collector_free(Collector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Collector, collector_free)

/* Prepares the JVMs that are running, and starts to sample. */
bool collector_start(Collector *collector, GError **error);

/* Once it has started: a new array of lines on selectors that match nothing yet, and the like. */
GPtrArray *collector_explain_misses(const Collector *collector);

/* Whether any process was selected when it started. */
bool collector_found_targets(const Collector *collector);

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
