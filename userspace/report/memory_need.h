/* Estimates, without reading the samples, the memory that writing a report takes. */
#pragma once

#include "profile/recording.h"

uint64_t memory_for_pprof(const Recording *recording, const GPtrArray *profiles);

/* For a page or a folded file, if no two samples and no two calls are alike. */
uint64_t most_memory_for_page(const Recording *recording, const GPtrArray *profiles);

/* What a recording keeps free: enough to write all files one at a time, with usual stacks. */
uint64_t memory_for_report(const Recording *recording);

/* What its samples and stacks take now. */
uint64_t memory_of_samples(const Recording *recording);
