/*
 * The BPF object, the sources of events that run its programs, and the ring of their samples. It
 * tells the selection of each cgroup that BPF meets, and BPF of the selection's verdicts.
 */
#pragma once

#include "bpf/records.h"
#include "profile/recording.h"
#include "runtime/hotspot/attach/gate.h"
#include "runtime/tables/tables.h"
#include "system/container/selection.h"

typedef struct Sampler Sampler;

typedef struct {
    Targets targets;
    const char *command;  /* the program that targets.command_pid is about to run, or NULL */
    const char *btf_path; /* NULL for the kernel's */
    EventSet events;      /* some of sampler_available_events() */
    bool lists_threads;   /* for a dump: see capture/threads.h */
    unsigned frequency_hz;
    uint64_t max_memory_bytes; /* NO_MEMORY_LIMIT for the agent */
    HelperMode helper_mode;
    bool keep_perf_map;
    bool fine_inlining;
} CollectorOptions;

/* The record is valid during the call. */
typedef void (*SampleHandler)(const struct sample_record *record, void *context);

/* The events that this build can sample. It needs no privileges. */
EventSet sampler_available_events(void);

/* The events whose sources give these: waits are split into several, and ticks are wall time. */
EventSet sampler_sources_of(EventSet events);

/* Whether the kernel gives each CPU a clock at this rate. */
bool cpu_clocks_can_open(unsigned frequency_hz, GError **error);

/* Fits the BPF object to the host, the targets and the events, and loads it. Attaches no event. */
struct sampler_bpf *loader_load(const CollectorOptions *options, const Selection *selection,
                                GError **error);

/*
 * Most dumps need no ticks, and the kernel takes 0.1 s to verify their program. So with
 * `lists_threads` it is loaded only by this, into `bpf`. The result owns it.
 */
struct sampler_bpf *loader_load_tick(struct sampler_bpf *bpf, GError **error);

/* The targets are those of `selection`, which has not scanned yet. */
Sampler *sampler_new(const CollectorOptions *options, Selection *selection, SampleHandler on_sample,
                     void *context, GError **error);
void sampler_free(Sampler *sampler);

struct sampler_bpf *sampler_programs(const Sampler *sampler);
const UnwindTables *sampler_tables(const Sampler *sampler);

bool sampler_start(Sampler *sampler, GError **error);
void sampler_stop(Sampler *sampler, EventSet sources);

/* As arena_recycle(), unless a walk that was preempted may still read the old tables. */
void sampler_recycle_tables(Sampler *sampler);

/* Starts at 0, and grows while a CPU goes online or offline. It takes no system call. */
uint32_t sampler_hotplug_steps(const Sampler *sampler);

/* Moves the events to the CPUs that are online now. If that fails, they go on as they were. */
bool sampler_follow_cpus(Sampler *sampler, GError **error);

/* For a selected process that has ended, since its pid may be used again. */
void sampler_unselect_pid(Sampler *sampler, pid_t pid);

/* Looks for new cgroups at the selected paths, as systemd makes for a unit at each restart. */
void sampler_follow_selected_cgroups(Sampler *sampler);

void sampler_forget_cgroup(Sampler *sampler, uint64_t cgroup_id);

/* Becomes readable when samples should not wait for the next regular sampler_drain(). */
int sampler_fd(const Sampler *sampler);

/* Hands over the samples taken so far. */
void sampler_drain(Sampler *sampler);

/* Since the start. Call it before forgetting a cgroup, or its losses get the wrong cause. */
void sampler_count_losses(Sampler *sampler, Losses lost[EVENT_COUNT]);

typedef struct {
    uint64_t entries; /* of the maps that grow with processes and cgroups */
    uint64_t table_bytes;
} MapUse;

/* It asks the kernel, at a system call for each entry. */
MapUse sampler_map_use(const Sampler *sampler);
