/*
 * What the collector's files share. collector.c builds, starts and ends it, main_loop.c feeds it
 * samples and ticks, and window.c completes its recording or window.
 */
#pragma once

#include "capture/collector.h"
#include "capture/hotplug.h"
#include "capture/intake.h"
#include "capture/pace.h"
#include "capture/tracker.h"

enum {
    SOURCE_TICK,
    SOURCE_SAMPLES,
    SOURCE_EVENTS,
    SOURCE_COUNT,
};

struct Collector {
    Recording *recording;
    GPtrArray *warnings;
    const char *command;
    Selection *selection;
    GPtrArray *watched_pids; /* one for each --pid */
    guint ended_pids;
    Sampler *sampler;
    ProcessEvents *events;
    Hotplug hotplug;
    Symbolizer *symbolizer;
    ProcessServices services;
    Profiles profiles;
    Tracker *tracker;
    Intake intake;
    guint sources[SOURCE_COUNT];
    Pace pace;
    uint64_t ticked_ms;
    GQueue unplaced_modules;            /* whose rows wait for room */
    bool modules_have_changed;          /* so that processes' tables are out of date */
    Losses earlier_losses[EVENT_COUNT]; /* before the open window */
    uint64_t samples_of_forgotten_cgroups[EVENT_COUNT];
};

/* All of collector_start() but the sampling, and what undoes that. */
void collector_prepare(Collector *collector);
void collector_stop_runtimes(Collector *collector);

void main_loop_start(Collector *collector);
void main_loop_take_sample(const struct sample_record *record, void *context); /* a Collector */

/* Takes the samples and process events so far. */
void main_loop_catch_up(Collector *collector);

ModuleHooks module_rows_hooks(Collector *collector);

/* Drops modules that are out of use, and gives their room to those that wait. */
void module_rows_sweep(Collector *collector, uint64_t now_ns);

void window_begin(Collector *collector, uint64_t start_ns);
void window_note_duration(const Collector *collector);

/* Gives the profiles their final names, and the recording its losses. */
void window_finish(Collector *collector);
