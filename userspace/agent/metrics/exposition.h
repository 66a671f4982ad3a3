/* The text of /metrics. It holds numbers and fixed words, and nothing of a profiled process. */
#pragma once

#include "agent/metrics/counters.h"
#include "agent/metrics/usage.h"

#define EXPOSITION_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

char *exposition_format(const Counters *counters, const Usage *usage);
