/* How a recording is held. Only for the files of this folder. */
#pragma once

#include "base/interner.h"
#include "profile/model.h"

typedef struct {
    uint64_t count;
    uint64_t weight;
} SampleTotals;

/* The memory of a recording's names and frames. Counted references keep it for its windows. */
typedef struct {
    Interner *names;
    Interner *frames;
} Interners;

struct Recording {
    RecordingFacts facts;
    SampleTotals totals[EVENT_COUNT];
    Interners *interners;
    /* Their keys, by id. A window has its own copies, since the interners may grow meanwhile. */
    GPtrArray *names, *frames;
    uint64_t name_bytes;
    GPtrArray *profiles;
    uint64_t room_bytes;        /* for further samples */
    uint64_t other_event_bytes; /* taken by samples of other events than the CPU's */
    uint64_t refused_counts[EVENT_COUNT];
};

struct Profile {
    Recording *recording;
    ProfileIdentity identity;
    Measure measure;
    Throttling throttling;
    double duration_seconds; /* 0 for that of the recording */
    StackTree *stacks;
    Interner *labels; /* of Labels */
    SampleTotals totals;
    GArray *samples; /* of StoredSample */
    GArray *jvms;    /* of JvmSummary */
};

/* It takes the reference and the arrays. */
Recording *recording_new_with(Interners *interners, GPtrArray *names, GPtrArray *frames);

/* Adds one that has no identity yet. */
Profile *profile_new(Recording *recording);

NameId recording_intern_name(Recording *recording, const char *bytes);
const char *recording_intern_text(Recording *recording, const char *bytes);
ProfileIdentity recording_intern_identity(Recording *recording, const ProfileIdentity *identity);

/* For a name that is valid UTF-8 already. */
NameId recording_store_name(Recording *recording, const char *name);

LabelsId profile_intern_labels(Profile *profile, const Labels *labels);

void profile_store_sample(Profile *profile, const StoredSample *sample);

/* The frame's strings are interned already. */
FrameId recording_store_frame(Recording *recording, const Frame *frame);
