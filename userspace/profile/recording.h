/* The profile model. It feeds every output, and knows nothing of BPF or HotSpot. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define UNKNOWN_JAVA_NAME "[unknown java]"
/* Stands in for a missing name, which would leave a hole in a folded line. */
#define UNKNOWN_NAME "[unknown]"
#define KERNEL_SUFFIX "_[k]"

typedef enum {
    FRAME_JAVA_INTERPRETED,
    FRAME_JAVA_C1,
    FRAME_JAVA_C2,
    FRAME_JAVA_COMPILED, /* by another compiler, or by one that is not known */
    FRAME_JAVA_INLINED,
    FRAME_JAVA,     /* from a file that does not say how it ran */
    FRAME_JVM_STUB, /* generated code that is no Java method */
    FRAME_NATIVE,
    FRAME_KERNEL, /* named without the KERNEL_SUFFIX that text outputs add */
    FRAME_KIND_COUNT,
} FrameKind;

/* What is not known is NULL or 0. */
typedef struct {
    const char *name;
    FrameKind kind : 8;
    bool is_coarse; /* the JVM did not record which inlined method, if any, ran above it */
    uint32_t line;
    const char *source_file;
    const char *unnamed_cause; /* why it is UNKNOWN_JAVA_NAME */
    const char *binary;        /* the path of the file that holds native code */
    const char *build_id;      /* of `binary`, in hexadecimal */
    uint64_t address;          /* of the function's start, as `binary` counts addresses */
} Frame;

typedef uint32_t FrameId;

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

#define NO_TIME UINT64_MAX

/* So that every sum is exact in JSON and in the pages. Whoever reads a file must keep to it. */
#define MAX_SAMPLE_COUNT (UINT64_C(1) << 53)

/* A sample from a file may lack its time, process and thread. */
typedef struct {
    uint64_t time_ns; /* since the start of the recording, or NO_TIME */
    uint32_t pid;     /* as the collector sees it, or 0 */
    const char *process;
    const char *thread;
    const char *truncation; /* NULL for a whole stack, else the cause */
    const FrameId *frames;  /* root first */
    size_t frame_count;
} Sample;

typedef enum {
    LOSS_COLLECTOR_BEHIND,
    LOSS_CGROUP_UNKNOWN,
    LOSS_NO_MEMORY,
    LOSS_CAUSE_COUNT,
} LossCause;

/* What is not known is 0. */
typedef struct {
    unsigned frequency_hz;
    int64_t start_unix_seconds;
    uint32_t start_nanoseconds; /* within that second */
    double duration_seconds;
    uint64_t lost_samples[LOSS_CAUSE_COUNT];
    uint64_t unexplained_lost_samples; /* by a file that gives no cause */
    bool truncation_is_unknown;        /* a file may hold cut stacks without saying so */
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
uint64_t recording_sample_count(const Recording *recording);
uint64_t recording_lost_count(const Recording *recording);

/* Once further samples have taken that much memory, profile_add_samples() only counts them. */
void recording_set_room(Recording *recording, uint64_t bytes);
uint64_t recording_refused_count(const Recording *recording);

/* Equal frames get equal ids, valid in all of the recording's profiles. */
FrameId recording_intern_frame(Recording *recording, const Frame *given);

/* The recording owns the profile. Profiles without samples are left out of every output. */
Profile *recording_add_profile(Recording *recording, const ProfileIdentity *identity);

void profile_set_identity(Profile *profile, const ProfileIdentity *identity);
void profile_set_throttling(Profile *profile, Throttling throttling);
/* For a profile that was not sampled throughout its recording, as after a merge. */
void profile_set_duration(Profile *profile, double seconds);
void profile_drop_samples(Profile *profile);
void profile_add_samples(Profile *profile, const Sample *sample, uint64_t count);
/* Adds samples that differ from those added last only in their time. */
void profile_repeat_sample(Profile *profile, uint64_t time_ns, uint64_t count);
void profile_add_jvm(Profile *profile, const JvmSummary *jvm);
