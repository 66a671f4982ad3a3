/* What the writer and the reader agree on, beyond the messages of profile.proto. */
#pragma once

#include "base/interner.h"
#include "format/pprof/profile.pb-c.h"
#include "profile/recording.h"

/*
 * The highest version of our additions. A new field does not raise it, only a change that older
 * readers would misread: those of version 1 would show a part of a file that mixes events, and
 * those of version 2 would not find the counts of locks that we sampled.
 */
#define PPROF_VERSION 3

/* A window has a profile for each event of each cgroup that ran, and no host comes near this. */
#define PPROF_MAX_PROFILES 200000

/* The labels that say whose a sample is, for tools that do not read the facts. NULL ends them. */
typedef struct {
    const char *key;
    size_t offset; /* in a ProfileIdentity */
} IdentityLabel;

extern const IdentityLabel PPROF_IDENTITY_LABELS[];

/* The first mapping, which pprof takes for the program. Its one function is PPROF_TRUNCATED. */
#define PPROF_OWN_MAPPING "[jprof-bpf]"
#define PPROF_TRUNCATED "[truncated]"

/* The names of the mappings for code that is in no known file. */
extern const char *const PPROF_KIND_NAMES[LANGUAGE_COUNT][TIER_COUNT];

extern const char *const PPROF_HELPER_NAMES[HELPER_FAILED + 1];

typedef struct {
    const char *type, *unit;
} SampleType;

/* What `go tool pprof` and Pyroscope call an event's values. */
typedef struct {
    const char *count; /* a type, whose unit is "count" */
    SampleType weight;
    SampleType period;
    const char *pyroscope_name;
} EventTypes;

extern const EventTypes PPROF_TYPES[EVENT_COUNT];

/* Those that backends know. In a file, no two events may have the same. */
EventTypes pprof_pushed_types(Event event);

/* Other profilers count contentions. Our samples of a lock do not, so they have another type. */
bool pprof_counts_lock_samples(const RecordingFacts *facts, Event event);

/* What turns a weight into the unit of its sample type. 0 if there are only counts. */
int64_t pprof_weight_factor(Recording *recording, Measure measure);

/* In the unit of its period type. Only the CPU has one that its counts could be multiplied by. */
int64_t pprof_period(Recording *recording, Measure measure);

/* A new array of "" and then the interner's texts, which are not copied. */
char **pprof_string_table(const Interner *texts, size_t *length);
