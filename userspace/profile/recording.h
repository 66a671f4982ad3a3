/* The profile model. It feeds every output, and knows nothing of BPF or HotSpot. */
#pragma once

#include "profile/measure.h"
#include "profile/sample.h"

typedef enum {
    HELPER_LOADED,
    HELPER_SKIPPED,
    HELPER_FAILED,
} HelperOutcome;

typedef struct {
    int pid;
    const char *version; /* NULL if unknown */
    HelperOutcome helper;
    const char *reason; /* why it was skipped or failed; a note or NULL if it was loaded */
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
    uint64_t id;           /* the same in all files of one recording or window, and in no other */
    unsigned frequency_hz; /* of EVENT_CPU */
    int64_t start_unix_seconds;
    uint32_t start_nanoseconds; /* within that second */
    double duration_seconds;
    Losses losses[EVENT_COUNT];
    bool truncation_is_unknown; /* a file may hold cut stacks without saying so */
    double collector_cpu_seconds;
    uint64_t peak_memory_bytes;
} RecordingFacts;

typedef struct Recording Recording;
typedef struct Profile Profile;

/* Strings given to these functions are copied, may hold any bytes, and are made valid UTF-8. */
Recording *recording_new(void);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/* Zero until whoever makes the recording fills them in. */
RecordingFacts *recording_facts(Recording *recording);
uint64_t recording_sample_count(const Recording *recording, Event event);
uint64_t recording_weight(const Recording *recording, Event event);
uint64_t recording_lost_count(const Recording *recording, Event event);
/* Those that it has samples of. */
EventSet recording_events(const Recording *recording);

/* Once further samples have taken that much memory, profile_add_samples() only counts them. */
void recording_set_room(Recording *recording, uint64_t bytes);
uint64_t recording_refused_count(const Recording *recording, Event event);

/* Equal frames get equal ids, valid in all of the recording's profiles. */
FrameId recording_intern_frame(Recording *recording, const Frame *given);

/*
 * A profile holds one event of one container, so a container may have several. All profiles of an
 * event have the same unit. The recording owns them. Those without samples are in no output.
 */
Profile *recording_add_profile(Recording *recording, const ProfileIdentity *identity,
                               Measure measure);

void profile_set_identity(Profile *profile, const ProfileIdentity *identity);
void profile_set_throttling(Profile *profile, Throttling throttling);
/* For a profile that was not sampled throughout its recording, as after a merge. */
void profile_set_duration(Profile *profile, double seconds);
void profile_drop_samples(Profile *profile);
/* The sample's weight is that of all `count` together. */
void profile_add_samples(Profile *profile, const Sample *sample, uint64_t count);
/* Adds samples that differ from those added last only in their time and amount. */
void profile_repeat_sample(Profile *profile, uint64_t time_ns, uint64_t count, uint64_t weight);
/* The same, but of the thread `tid`, which has the same name. */
void profile_repeat_sample_in_thread(Profile *profile, uint32_t tid, uint64_t time_ns,
                                     uint64_t count, uint64_t weight);
void profile_add_jvm(Profile *profile, const JvmSummary *jvm);
