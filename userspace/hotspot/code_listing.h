/* Lists a JVM's generated code from its memory. */
#pragma once

#include "hotspot/jvm.h"
#include "native/perf_map.h"

/* A perf map of all that the code cache holds now. */
PerfMap *code_cache_list(const Jvm *jvm);
