/* The BPF object, the sources of events that run its programs, and the ring of their samples. */
#pragma once

#include "base/error.h"
#include "bpf/records.h"
#include "profile/recording.h"
#include "runtime/tables/tables.h"
#include "system/container/cgroup_tree.h"
#include "system/container/share.h"

typedef struct Sampler Sampler;

/* The record is valid during the call. */
typedef void (*SampleHandler)(const struct sample_record *record, void *context);

/* Called before the first sample from a cgroup, while it lacks a verdict, and sometimes again. */
typedef void (*CgroupHandler)(uint64_t id, const char *path, void *context);

typedef struct {
    EventSet events; /* some of sampler_available_events() */
    unsigned frequency_hz;
    const char *btf_path; /* NULL for the kernel's */
    CgroupLayout cgroup_layout;
    const GArray *pids;       /* of pid_t; NULL or empty to select all */
    const GArray *cgroup_ids; /* of uint64_t; likewise */
    pid_t command_pid;        /* as in Targets */
    bool selects_by_name;     /* so only cgroups that sampler_set_verdict() has let in */
    SampleHandler on_sample;
    CgroupHandler on_cgroup;
    void *context;
} SamplerConfig;

EventSet sampler_available_events(void);

Sampler *sampler_new(const SamplerConfig *config, GError **error);
void sampler_free(Sampler *sampler);

const UnwindTables *sampler_tables(const Sampler *sampler);
const RingBacklog *sampler_backlog(const Sampler *sampler);

bool sampler_start(Sampler *sampler, GError **error);
void sampler_stop(Sampler *sampler);

/* As arena_recycle(), unless a walk that was preempted may still read the old tables. */
void sampler_recycle_tables(Sampler *sampler);

/* Starts at 0, and grows while a CPU goes online or offline. It takes no system call. */
uint32_t sampler_hotplug_steps(const Sampler *sampler);

/* Moves the events to the CPUs that are online now. If that fails, they go on as they were. */
bool sampler_follow_cpus(Sampler *sampler, GError **error);

/* For a selected process that has ended, since its pid may be used again. */
void sampler_unselect_pid(Sampler *sampler, pid_t pid);

void sampler_reselect_cgroup(Sampler *sampler, uint64_t old_id, uint64_t new_id);

/* For each cgroup that the collector knows, whether or not it selects by name. */
void sampler_set_verdict(Sampler *sampler, uint64_t cgroup_id, bool is_selected);
void sampler_forget_verdict(Sampler *sampler, uint64_t cgroup_id);

/* Only with other events than the CPU's: a container's cgroups share one budget. 0 for none. */
void sampler_set_container(Sampler *sampler, uint64_t cgroup_id, uint64_t container_cgroup_id);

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
