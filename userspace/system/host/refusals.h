/* Why the kernel refuses BPF or perf events on a host that has passed host_check(). */
#pragma once

#include "system/host/finding.h"

/* For EPERM from loading the sampler. */
Finding *refusal_of_bpf(void);

/* For any error of a perf event. */
Finding *refusal_of_perf(const GError *error);

/* `error` is that of opening the clocks. */
Finding *refusal_of_clocks(unsigned frequency_hz, const GError *error);

/* `error` is that of process_events_new(). */
Finding *refusal_of_process_events(const GError *error);
