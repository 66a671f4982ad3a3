/* Which times a store's windows cover. Arrays of TimeRange may overlap, after a step of the clock.
 */
#pragma once

#include "agent/query/times.h"
#include "agent/store/reader.h"

/* By its name, so a millisecond wider than it is. */
TimeRange coverage_of_window(const StoredWindow *window);

/* Those of `windows` (StoredWindow) that reach into the range, in the same order. */
GArray *coverage_choose(const GArray *windows, TimeRange range);

/* From the first start to the last end of `windows`, which are not none. */
TimeRange coverage_extent(const GArray *windows);

/* Fails, saying what `windows` do cover, since none of them reaches into the range. */
bool coverage_refuse(const GArray *windows, TimeRange range, GError **error);

/* Adds warnings about gaps and overlaps within `whole`. It sorts `sampled`, of TimeRange. */
void coverage_warn(GArray *sampled, TimeRange whole, GPtrArray *warnings);
