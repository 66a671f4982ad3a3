/* Which times the windows of stores cover. They may overlap, as after a step of the clock. */
#pragma once

#include "agent/query/times.h"
#include "agent/store/reader.h"

typedef struct {
    StoredWindow name;
    const StoreReader *store;
    unsigned agent; /* the same for a store and its copies */
} ListedWindow;

/* The time that its name gives, made a little wider since names are rounded. */
TimeRange coverage_of_window(const StoredWindow *window);

/* Those of `windows` (ListedWindow) that reach into the range, earliest first. */
GArray *coverage_choose(const GArray *windows, TimeRange range);

/* From the first start to the last end of `windows`, which are not none. */
TimeRange coverage_extent(const GArray *windows);

/* Fails, saying what `windows` do cover, since none of them reaches into the range. */
bool coverage_refuse(const GArray *windows, TimeRange range, GError **error);

/* These sort `sampled`, of TimeRange, and begin their warning with `prefix`. */
void coverage_warn_of_gaps(GArray *sampled, TimeRange whole, const char *prefix,
                           GPtrArray *warnings);
void coverage_warn_of_overlaps(GArray *sampled, const char *prefix, GPtrArray *warnings);
