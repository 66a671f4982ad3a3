/* The kernel's side of a recording, tried step by step on this process alone. */
#pragma once

#include "system/container/cgroup_tree.h"
#include "system/host/finding.h"

typedef struct Trial Trial;

Trial *trial_new(unsigned frequency_hz);
void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

Finding *trial_open_clocks(const Trial *trial);

/* Only on a host that would pass host_check(). */
Finding *trial_load(Trial *trial, CgroupLayout layout, const char *btf_path);

/* These two need a trial_load() that has passed. */
Finding *trial_open_process_events(const Trial *trial);
Finding *trial_take_sample(Trial *trial);
