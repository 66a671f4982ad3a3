/* Lists a JVM's generated code from its memory. */
#pragma once

#include "runtime/hotspot/jvm.h"
#include "runtime/perf_map/perf_map.h"

/* A perf map of all the code that stays in the code cache while this runs. */
PerfMap *code_cache_list(const Jvm *jvm);

/* A new name for the code blob at the address, and the offset from its code's start; or NULL. */
char *code_cache_locate(const Jvm *jvm, uint64_t address, uint64_t *offset);
