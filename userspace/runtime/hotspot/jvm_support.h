/* Warns of, and counts, the JVMs that cannot be walked or are newer than those tested. */
#pragma once

#include "system/process/mappings.h"

/* Which JVM it is whose Java frames cannot be walked. */
typedef enum {
    UNWALKABLE_OTHER, /* such as a HotSpot that lacks a field */
    UNWALKABLE_OPENJ9,
    UNWALKABLE_ZERO,
    UNWALKABLE_32_BIT,
    UNWALKABLE_KIND_COUNT,
} UnwalkableKind;

typedef struct {
    const char *key;   /* in metrics and JSON */
    const char *title; /* in a table; NULL for UNWALKABLE_OTHER, as is `cause` */
    const char *cause;
} UnwalkableWords;

const UnwalkableWords *unwalkable_words(UnwalkableKind kind);

/* OpenJ9 loads its libraries a moment after its libjvm.so, so a later look may tell more. */
UnwalkableKind unwalkable_kind_by_files(Guard *guard, int proc_fd);

typedef struct {
    unsigned unwalkable[UNWALKABLE_KIND_COUNT];
    unsigned untested;
} JvmCounts;

/* Adds a warning if the release is untested, and none was given for it yet. */
void jvm_support_warn_of_release(int feature, GPtrArray *warnings);

/*
 * Likewise, once for each container and problem: its JVMs may come and go every second. `problem`
 * follows "JVM 42 in shop".
 */
void jvm_support_warn_of_problem(const char *owner, pid_t pid, const char *problem,
                                 GPtrArray *warnings);

/* Each JVM adds itself as it is described. Taking the counts starts them anew. */
extern JvmCounts jvm_counts;
JvmCounts jvm_support_take_counts(void);
