/* The JVM's generated code as a whole: its heaps and its interpreter. */
#pragma once

#include "runtime/hotspot/jvm.h"

/* Fills in jvm->entry, but for what only naming needs, and the code cache's fullness. */
bool code_cache_describe(Jvm *jvm, GError **error);

/* The share of its reserved size that the JVM has committed by now. */
double code_cache_fullness(const Jvm *jvm);
