/* What a sample's CPU time went to. docs/reports.md gives the rule. */
#pragma once

#include "profile/recording.h"

typedef enum {
    ACTIVITY_JAVA,
    ACTIVITY_GC,
    ACTIVITY_JIT,
    ACTIVITY_JAVASCRIPT,
    ACTIVITY_PYTHON,
    ACTIVITY_NATIVE, /* all other code in user space */
    ACTIVITY_KERNEL,
    ACTIVITY_COUNT,
} Activity;

/* Each sample counts exactly once. */
typedef struct {
    uint64_t samples[ACTIVITY_COUNT];
} ActivitySplit;

/* A new array: the Activity of each of its stored samples. */
uint8_t *activities_of_samples(const Profile *profile);

ActivitySplit activity_split(const Profile *profile);
