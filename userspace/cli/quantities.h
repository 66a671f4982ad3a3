/* Numbers, sizes and times, as users type them. Each quantity is more than 0. */
#pragma once

#include "agent/query/times.h"
#include "base/error.h"

/* A whole number that fits an int. */
bool quantity_parse_count(const char *text, double *count);

/* 90s, 1.5m, 1h or 7d. The first also takes a bare 60. */
bool quantity_parse_seconds(const char *text, double *seconds);
bool quantity_parse_time_with_unit(const char *text, double *seconds);

/* 4096, 500K, 200M, 1.5G or 1T, in powers of 1024, with or without a further B, i or iB. */
bool quantity_parse_bytes(const char *text, double *bytes);

/* 5, 2.5 or 10%. */
bool quantity_parse_percent(const char *text, double *percent);

/* --since and --until, or NULL for a default. Times without a zone are in that of `now`. */
bool query_range_parse(const char *since, const char *until, GDateTime *now, TimeRange *range,
                       GError **error);
