/* The profile model. It feeds every output, and knows nothing of BPF or HotSpot. */
#pragma once

#include "base/interner.h"
#include "profile/measure.h"
#include "profile/sample.h"

typedef enum {
    HELPER_LOADED,
    HELPER_SKIPPED,
    HELPER_FAILED,
} HelperOutcome;

/* The reason for a skip under --helper never. */
#define HELPER_NOT_WANTED "--helper never is in effect"

typedef struct {
    int pid;
    const char *version; /* NULL if unknown */
    HelperOutcome helper;
    const char *reason;       /* why it was skipped or failed; a note or NULL if it was loaded */
    bool has_virtual_threads; /* it has started some; those that are not mounted are in no stack */
} JvmSummary;

/* Whose samples a profile holds. All but `name` may be NULL. */
typedef struct {
    const char *name;
    const char *cgroup;
    const char *container_id;
    const char *container;
    const char *image;
    const char *pod;
    const char *namespace;
    const char *pod_uid;
} ProfileIdentity;

typedef struct {
    double limit_cores; /* 0 if there is no limit, or it is not known */
    double throttled_seconds;
} Throttling;

typedef enum {
    LOSS_COLLECTOR_BEHIND,
    LOSS_CGROUP_UNKNOWN,
    LOSS_NO_MEMORY,
    LOSS_CAUSE_COUNT,
} LossCause;

/* The samples of one event that reached no profile. */
typedef struct {
    uint64_t by_cause[LOSS_CAUSE_COUNT];
    uint64_t unexplained; /* by a file that gives no cause */
} Losses;

/* What is not known is 0. */
typedef struct {
    uint64_t id;             /* the same in all files of one recording or window, and in no other */
    unsigned frequency_hz;   /* of EVENT_CPU */
    EventSet sampled_events; /* also those without a sample */
    int64_t start_unix_seconds;
    uint32_t start_nanoseconds; /* within that second */
    double duration_seconds;
    Losses losses[EVENT_COUNT];
    bool truncation_is_unknown; /* a file may hold cut stacks without saying so */
    uint32_t whole_runs;  /* of a command, from its start to its exit, if it holds nothing else */
    bool has_closed_gaps; /* by a merge, so a sample's time does not tell the time of day */
    double collector_cpu_seconds;
    uint64_t peak_memory_bytes;
} RecordingFacts;

/* Once a part is no whole run, neither is the sum. */
static inline uint32_t whole_runs_add(uint32_t runs, uint64_t more)
{
    return runs && more ? MIN(runs + MIN(more, UINT32_MAX), UINT32_MAX) : 0;
}

typedef struct {
    uint64_t count;
    uint64_t weight;
} SampleTotals;

/* The memory of a recording's names and frames. Counted references keep it for its windows. */
typedef struct {
    Interner *names;
    Interner *frames;
} Interners;

/*
 * Its owner sets `facts`, `room_bytes` and `application`, and changes the rest only by functions.
 * Pointers into it last until it is changed, and its strings until it is freed.
 */
typedef struct Recording {
    RecordingFacts facts;
    SampleTotals totals[EVENT_COUNT];
    GPtrArray *profiles; /* also those without samples */
    Interners *interners;
    /* Their keys, by id. A window has its own copies, since the interners may grow meanwhile. */
    GPtrArray *names, *frames;
    const char *const *application; /* borrowed prefixes of its code; NULL leaves it to origin.c */
    uint64_t name_bytes;
    uint64_t room_bytes;        /* once samples have used it up, further ones are refused */
    uint64_t other_event_bytes; /* taken by samples of other events than the CPU's */
    uint64_t refused_counts[EVENT_COUNT];
} Recording;

/* Likewise, only `throttling` and `duration_seconds` are set directly. */
typedef struct Profile {
    Recording *recording;
    ProfileIdentity identity;
    Measure measure;
    Throttling throttling;
    double duration_seconds; /* 0 if it was sampled throughout; read profile_duration_seconds() */
    SampleTotals totals;
    StackTree *stacks;
    Interner *labels; /* of Labels */
    GArray *samples;  /* of StoredSample, in the order in which they were added */
    GArray *jvms;     /* of JvmSummary, likewise */
} Profile;

/* Strings given to these functions are copied, may hold any bytes, and are made valid UTF-8. */
Recording *recording_new(void);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

uint64_t recording_lost_count(const Recording *recording, Event event);
/* Those that it has samples of. */
EventSet recording_events(const Recording *recording);
/* Those that the agent sampled during a window. One that does not say is of the CPU. */
EventSet window_sampled_events(const Recording *window);

/* A new array of the profiles that have samples: by event, then heaviest first, then by name. */
GPtrArray *recording_ranked_profiles(const Recording *recording);

/* How long it was sampled, which cores used are counted by. 0 if that is not known. */
double profile_duration_seconds(const Profile *profile);

/* Equal frames get equal ids, valid in all of the recording's profiles. */
FrameId recording_intern_frame(Recording *recording, const Frame *given);

/*
 * A profile holds one event of one container, so a container may have several. All profiles of an
 * event have the same unit. The recording owns them. Those without samples are in no output.
 */
Profile *recording_add_profile(Recording *recording, const ProfileIdentity *identity,
                               Measure measure);

void profile_set_identity(Profile *profile, const ProfileIdentity *identity);
void profile_drop_samples(Profile *profile);
/* The sample's weight is that of all `count` together. */
void profile_add_samples(Profile *profile, const Sample *sample, uint64_t count);
/* Adds samples that differ from those added last only in their time and amount. */
void profile_repeat_sample(Profile *profile, uint64_t time_ns, uint64_t count, uint64_t weight);
/* The same, but of the thread `tid`, which has the same name. */
void profile_repeat_sample_in_thread(Profile *profile, uint32_t tid, uint64_t time_ns,
                                     uint64_t count, uint64_t weight);
void profile_add_jvm(Profile *profile, const JvmSummary *jvm);

static inline const char *recording_name(const Recording *recording, NameId id)
{
    return g_ptr_array_index(recording->names, id);
}

/* Its strings are interned: equal ones are equal pointers. */
static inline const Frame *recording_frame(const Recording *recording, FrameId id)
{
    return g_ptr_array_index(recording->frames, id);
}

static inline Profile *recording_profile(const Recording *recording, size_t index)
{
    return g_ptr_array_index(recording->profiles, index);
}

static inline const StoredSample *profile_sample(const Profile *profile, size_t index)
{
    return &g_array_index(profile->samples, StoredSample, index);
}

static inline const JvmSummary *profile_jvm(const Profile *profile, size_t index)
{
    return &g_array_index(profile->jvms, JvmSummary, index);
}

static inline const Labels *profile_labels(const Profile *profile, const StoredSample *sample)
{
    return interner_key(profile->labels, sample->labels);
}

/* Folded files, and the pprof files of other profilers, do not say whose samples they hold. */
static inline bool profile_has_identity(const Profile *profile)
{
    return !g_str_equal(profile->identity.name, UNKNOWN_NAME);
}

/* Not defined for EMPTY_STACK. */
static inline const Frame *profile_top_frame(const Profile *profile, StackId stack)
{
    FrameId frame = stack_tree_top(profile->stacks, stack);
    return recording_frame(profile->recording, frame);
}
