/* Fits the BPF object to the host, the targets and the events, and loads it into the kernel. */
#pragma once

#include "capture/event_sources.h"
#include "capture/sampler.h"

/* It follows the targets and the CPUs from now on, but no event is attached yet. */
struct sampler_bpf *loader_load(const SamplerConfig *config, GError **error);
