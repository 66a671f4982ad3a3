#include "format/pprof/format.h"

#include "base/clock.h"

/* Compiled as part of this file, so that every build of the product's sources has it. */
#include "format/pprof/profile.pb-c.c" // NOLINT(bugprone-suspicious-include)

#define BY_TIER(language, runtime)                                                                 \
    {                                                                                              \
        [TIER_UNKNOWN] = ("[" language "]"), [TIER_INTERPRETED] = ("[" language " interpreted]"),  \
        [TIER_C1] = ("[" language " c1]"), [TIER_C2] = ("[" language " c2]"),                      \
        [TIER_COMPILED] = ("[" language " compiled]"),                                             \
        [TIER_INLINED] = ("[" language " inlined]"), [TIER_STUB] = ("[" runtime " stub]"),         \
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

const IdentityLabel PPROF_IDENTITY_LABELS[] = {
    {"profile", offsetof(ProfileIdentity, name)},
    {"container", offsetof(ProfileIdentity, container)},
    {"container_id", offsetof(ProfileIdentity, container_id)},
    {"pod", offsetof(ProfileIdentity, pod)},
    {"namespace", offsetof(ProfileIdentity, namespace)},
    {NULL, 0},
};

const EventTypes PPROF_TYPES[] = {
    [EVENT_CPU] = {"samples", {"cpu", "nanoseconds"}, {"cpu", "nanoseconds"}, "process_cpu"},
    [EVENT_WALL] = {"samples", {"wall", "nanoseconds"}, {"wall", "nanoseconds"}, "wall"},
    [EVENT_LOCK] = {"contentions", {"delay", "nanoseconds"}, {"contentions", "count"}, "block"},
    [EVENT_ALLOC] = {"alloc_objects", {"alloc_space", "bytes"}, {"space", "bytes"}, "memory"},
    [EVENT_RSS] = {"inuse_objects", {"inuse_space", "bytes"}, {"space", "bytes"}, "memory"},
    [EVENT_HOLDER] = {"holder_samples",
                      {"holder", "nanoseconds"},
                      {"contentions", "count"},
                      "mutex"},
};

EventTypes pprof_pushed_types(Event event)
{
    EventTypes types = PPROF_TYPES[event];
    /* Only the name tells these two apart, and over OTLP Pyroscope takes it from the period. */
    if (event == EVENT_LOCK || event == EVENT_HOLDER) {
        types.weight = PPROF_TYPES[EVENT_LOCK].weight;
        types.period.type = types.pyroscope_name;
    }
    return types;
}

bool pprof_counts_lock_samples(const RecordingFacts *facts, Event event)
{
    return event == EVENT_LOCK && facts->sampled_events & EVENT_BIT(EVENT_LOCK);
}

int64_t pprof_weight_factor(Recording *recording, Measure measure)
{
    if (measure.unit != UNIT_SAMPLES)
        return measure.unit == UNIT_MICROSECONDS ? MICROSECOND_NS : 1;
    unsigned hz = measure.event == EVENT_CPU ? recording->facts.frequency_hz : 0;
    uint64_t period_ns = hz ? (SECOND_NS + hz / 2) / hz : 0;
    bool fits = period_ns && recording->totals[EVENT_CPU].weight <= INT64_MAX / period_ns;
    return fits ? (int64_t)period_ns : 0;
}

int64_t pprof_period(Recording *recording, Measure measure)
{
    return measure.unit == UNIT_SAMPLES ? pprof_weight_factor(recording, measure) : 1;
}

char **pprof_string_table(const Interner *texts, size_t *length)
{
    *length = 1 + interner_count(texts);
    char **strings = g_new(char *, *length);
    for (size_t i = 0; i < *length; i++)
        strings[i] = i > 0 ? (char *)interner_key(texts, i - 1) : "";
    return strings;
}
