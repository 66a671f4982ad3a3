/* Which of a file's values is CPU time, and how it turns into a count of samples. */
#pragma once

#include "format/pprof/unpacked.h"

typedef struct {
    size_t column;         /* index into a sample's values, which are not negative there */
    uint64_t per_sample;   /* how much of that value makes one sample */
    unsigned frequency_hz; /* 0 if it is not known */
} Counting;

bool measure_choose(Unpacked *file, Counting *measure, GError **error);

uint64_t measure_count(const Counting *measure, const Pprof__Sample *sample);
