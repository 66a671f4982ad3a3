/* Adds windows up to one recording, as far as they are selected and within a range of time. */
#pragma once

#include "agent/query/filter.h"
#include "agent/query/thinning.h"
#include "agent/query/times.h"

/* Each has three files, and the index has a row for it. */
#define MAX_QUERY_PROFILES 10000

typedef struct Sum Sum;

/* The recording will begin with `range`. `owners` must outlive it. */
Sum *sum_new(Owners *owners, TimeRange range, Thinning thinning);
void sum_free(Sum *sum);

/* `own` is the time of the window, which has a rate and reaches into the range. */
bool sum_add(Sum *sum, Recording *window, TimeRange own, GError **error);

/* Once the owners are settled. The caller owns the result. */
Recording *sum_finish(Sum *sum, GPtrArray *warnings);
