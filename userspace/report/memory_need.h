/* Estimates, without reading the samples, the memory that writing a report takes. */
#pragma once

#include "profile/recording.h"

/* What the memory of a file grows with. */
typedef struct {
    uint64_t samples; /* as they are stored */
    uint64_t nodes;
    uint64_t forks; /* nodes that are not their parent's first child */
} ProfileSize;

void profile_size_add(ProfileSize *size, const Profile *profile);

uint64_t memory_for_pprof(const Recording *recording, ProfileSize size);

/* For a page or a folded file, if no two samples and no two calls are alike. */
uint64_t most_memory_for_page(const Recording *recording, ProfileSize size);

/* What a recording keeps free: enough to write all files one at a time, with usual stacks. */
uint64_t memory_for_report(const Recording *recording);

/* What its samples and stacks take now. */
uint64_t memory_of_samples(const Recording *recording);
