/* The BPF program and the clock events that run it. */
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

Sampler *sampler_new(const SamplerConfig *config, GError **error);
void sampler_free(Sampler *sampler);

const UnwindTables *sampler_tables(const Sampler *sampler);
const RingBacklog *sampler_backlog(const Sampler *sampler);

bool sampler_start(Sampler *sampler, GError **error);
void sampler_stop(Sampler *sampler);

/* Starts at 0, and grows while a CPU goes online or offline. It takes no system call. */
uint32_t sampler_hotplug_steps(const Sampler *sampler);

/* For the CPUs that are online now. If that fails, the old clocks go on. */
bool sampler_renew_clocks(Sampler *sampler, GError **error);

/* For a selected process that has ended, since its pid may be used again. */
void sampler_unselect_pid(Sampler *sampler, pid_t pid);

void sampler_reselect_cgroup(Sampler *sampler, uint64_t old_id, uint64_t new_id);

/* For each cgroup that the collector knows, whether or not it selects by name. */
void sampler_set_verdict(Sampler *sampler, uint64_t cgroup_id, bool is_selected);
void sampler_forget_verdict(Sampler *sampler, uint64_t cgroup_id);

/* Becomes readable when samples should not wait for the next regular sampler_drain(). */
int sampler_fd(const Sampler *sampler);

/* Hands over the samples taken so far. */
void sampler_drain(Sampler *sampler);

/* Since the start. Call it before a cgroup is forgotten, or its losses count as an unknown one's.
 */
void sampler_count_losses(Sampler *sampler, uint64_t lost[LOSS_CAUSE_COUNT]);

typedef struct {
    uint64_t entries; /* of the maps that grow with processes and cgroups */
    uint64_t table_bytes;
} MapUse;

/* It asks the kernel, at a system call for each entry. */
MapUse sampler_map_use(const Sampler *sampler);
