/* Warns of, and counts, the JVMs that cannot be walked or are newer than those tested. */
#pragma once

#include "runtime/hotspot/unwalkable.h"

typedef struct {
    unsigned unwalkable[UNWALKABLE_KIND_COUNT];
    unsigned untested;
} JvmCounts;

/* Adds a warning if the release is untested, and none was given for it yet. */
void jvm_support_warn_of_release(int feature, GPtrArray *warnings);

/* Likewise, once for each container and problem: its JVMs may come and go every second. */
void jvm_support_warn_of_problem(const char *owner, pid_t pid, const char *problem,
                                 GPtrArray *warnings);

void jvm_support_count_untested(void);
void jvm_support_count_unwalkable(UnwalkableKind kind);

/* What was counted since the last call. */
JvmCounts jvm_support_take_counts(void);
