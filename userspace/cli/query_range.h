/* --since and --until. */
#pragma once

#include "agent/query/times.h"
#include "base/error.h"

/* Either text may be NULL, for its default. Times without a zone are in that of `now`. */
bool query_range_parse(const char *since, const char *until, GDateTime *now, TimeRange *range,
                       GError **error);
