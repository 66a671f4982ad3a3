/* Where a JVM's threads note their last Java frame, for bpf/walk/hotspot/anchor.h. */
#pragma once

#include "runtime/hotspot/jvm.h"

/* All zero if the release does not export what is needed. */
struct anchor_layout anchors_describe(const Jvm *jvm);
