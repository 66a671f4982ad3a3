/* A recording of a past time, from agents' stores. docs/query.md gives the rules. */
#pragma once

#include "agent/query/thinning.h"
#include "agent/query/times.h"
#include "system/container/selection.h"

/* At this size, a report's rows take about 130 MB to write, and render and diff can read it. */
#define QUERY_SIZE_LIMIT ((RecordingSize){.stored_samples = 2000000, .stack_nodes = 8000000})

/* Each has three files, and the index has a row for it. */
#define MAX_QUERY_PROFILES 10000

typedef struct {
    const char *const *stores; /* ends with NULL */
    EventSet events;           /* 0 for all */
    const Targets *targets;
    TimeRange range;
    RecordingSize limit;
} Query;

/* Fails, saying what there is, rather than return no samples. Show the warnings in either case. */
Recording *query_run(const Query *query, GPtrArray *warnings, GError **error);
