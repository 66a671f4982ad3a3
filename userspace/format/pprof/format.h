/* What the writer and the reader agree on, beyond the messages of profile.proto. */
#pragma once

#include "format/pprof/profile.pb-c.h"
#include "profile/recording.h"

/* Of our additions. A new field does not raise it, only a change that older readers would misread.
 */
#define PPROF_VERSION 1

/* A window of the agent has one for each cgroup that ran, and no host comes near this. */
#define PPROF_MAX_OWNERS 200000

#define PPROF_LABEL_PROFILE "profile"
#define PPROF_LABEL_CONTAINER "container"
#define PPROF_LABEL_CONTAINER_ID "container_id"
#define PPROF_LABEL_POD "pod"
#define PPROF_LABEL_NAMESPACE "namespace"
#define PPROF_LABEL_PROCESS "process"
#define PPROF_LABEL_THREAD "thread"
#define PPROF_LABEL_TRUNCATED "truncated"
#define PPROF_LABEL_TIME "time"

/* The first mapping, which pprof takes for the program. Its one function is PPROF_TRUNCATED. */
#define PPROF_OWN_MAPPING "[jprof-bpf]"
#define PPROF_TRUNCATED "[truncated]"

/* The names of the mappings for code that is in no known file. */
extern const char *const PPROF_KIND_NAMES[LANGUAGE_COUNT][TIER_COUNT];

extern const char *const PPROF_HELPER_NAMES[HELPER_FAILED + 1];
