#include "format/pprof/format.h"

/* Compiled as part of this file, so that every build of the product's sources has it. */
#include "format/pprof/profile.pb-c.c" // NOLINT(bugprone-suspicious-include)

const char *const PPROF_KIND_NAMES[] = {
    [FRAME_JAVA_INTERPRETED] = "[java interpreted]",
    [FRAME_JAVA_C1] = "[java c1]",
    [FRAME_JAVA_C2] = "[java c2]",
    [FRAME_JAVA_COMPILED] = "[java compiled]",
    [FRAME_JAVA_INLINED] = "[java inlined]",
    [FRAME_JAVA] = "[java]",
    [FRAME_JVM_STUB] = "[jvm stub]",
    [FRAME_NATIVE] = "[native]",
    [FRAME_KERNEL] = "[kernel]",
};

const char *const PPROF_HELPER_NAMES[] = {
    [HELPER_LOADED] = "loaded",
    [HELPER_SKIPPED] = "skipped",
    [HELPER_FAILED] = "failed",
};
