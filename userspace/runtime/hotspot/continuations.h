/* Finds what the walker needs to get past a virtual thread's frozen frames. */
#pragma once

#include "runtime/hotspot/jvm.h"

/* All zero for a JVM without virtual threads. Its code cache must have been described. */
struct continuation_layout continuations_describe(const Jvm *jvm);
