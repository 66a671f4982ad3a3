/* Numbers, lengths of time and sizes, as users type them. Each is more than 0. */
#pragma once

#include <stdbool.h>

/* A whole number that fits an int. */
bool quantity_parse_count(const char *text, double *count);

/* 90s, 1.5m, 1h or 7d. The first also takes a bare 60. */
bool quantity_parse_seconds(const char *text, double *seconds);
bool quantity_parse_time_with_unit(const char *text, double *seconds);

/* 4096, 500K, 200M, 1.5G or 1T, in powers of 1024, with or without a further B, i or iB. */
bool quantity_parse_bytes(const char *text, double *bytes);
