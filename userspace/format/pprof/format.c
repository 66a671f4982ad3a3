#include "format/pprof/format.h"

/* Compiled as part of this file, so that every build of the product's sources has it. */
#include "format/pprof/profile.pb-c.c" // NOLINT(bugprone-suspicious-include)

#define BY_TIER(language, runtime)                                                                 \
    {                                                                                              \
        [TIER_UNKNOWN] = "[" language "]", [TIER_INTERPRETED] = "[" language " interpreted]",      \
        [TIER_C1] = "[" language " c1]", [TIER_C2] = "[" language " c2]",                          \
        [TIER_COMPILED] = "[" language " compiled]", [TIER_INLINED] = "[" language " inlined]",    \
        [TIER_STUB] = "[" runtime " stub]",                                                        \
    }

const char *const PPROF_KIND_NAMES[LANGUAGE_COUNT][TIER_COUNT] = {
    [LANGUAGE_NATIVE] = BY_TIER("native", "native"),
    [LANGUAGE_KERNEL] = BY_TIER("kernel", "kernel"),
    [LANGUAGE_JAVA] = BY_TIER("java", "jvm"),
    [LANGUAGE_JAVASCRIPT] = BY_TIER("javascript", "v8"),
    [LANGUAGE_PYTHON] = BY_TIER("python", "python"),
    [LANGUAGE_NONE] = BY_TIER("no code", "no code"),
};

const char *const PPROF_HELPER_NAMES[] = {
    [HELPER_LOADED] = "loaded",
    [HELPER_SKIPPED] = "skipped",
    [HELPER_FAILED] = "failed",
};
