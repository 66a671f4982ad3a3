/* Which times the windows of stores cover. They may overlap, as after a step of the clock. */
#pragma once

#include "agent/query/times.h"
#include "agent/store/reader.h"

/* What wrote a store, and so its copies too. */
typedef struct {
    uint64_t id;
    const char *path; /* of its first store */
    TimeRange extent; /* of its windows */
    GArray *sampled;  /* of TimeRange: the caller adds what it has read of them */
} Agent;

typedef struct {
    StoredWindow name;
    const StoreReader *store;
    Agent *agent;
} ListedWindow;

typedef struct {
    GPtrArray *stores;
    GPtrArray *agents;
    GArray *windows; /* of ListedWindow */
} Coverage;

/* Lists the stores, whose `paths` end with NULL. Clear it even after a failure. */
bool coverage_open(Coverage *coverage, const char *const *paths, GError **error);
void coverage_clear(Coverage *coverage);

/* A new array of the windows that reach into the range, earliest first. */
GArray *coverage_choose(const Coverage *coverage, TimeRange range);

/* From the first start to the last end of `windows`, which are not none. */
TimeRange coverage_extent(const GArray *windows);

/* About how much of the range `windows` cover. */
int64_t coverage_length_ns(const GArray *windows, TimeRange range);

/* Fails, saying what the stores do cover, since none of their windows reaches into the range. */
bool coverage_refuse(const Coverage *coverage, TimeRange range, GError **error);

/* Of gaps, and of times that came twice. `found` is the part of `asked` that has windows. */
void coverage_warn(const Coverage *coverage, TimeRange asked, TimeRange found, GPtrArray *warnings);
