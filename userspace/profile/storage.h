/* How a recording is held. Only for the files of this folder. */
#pragma once

#include "base/interner.h"
#include "profile/model.h"

typedef struct {
    uint64_t count;
    uint64_t weight;
} SampleTotals;

struct Recording {
    RecordingFacts facts;
    SampleTotals totals[EVENT_COUNT];
    GPtrArray *names;     /* by NameId */
    GHashTable *name_ids; /* keys belong to `names` */
    uint64_t name_bytes;
    GPtrArray *frames;     /* by FrameId */
    GHashTable *frame_ids; /* keys belong to `frames` */
    GPtrArray *profiles;
    uint64_t room_bytes;        /* for further samples */
    uint64_t other_event_bytes; /* taken by samples of other events than the CPU's */
    uint64_t refused_counts[EVENT_COUNT];
    GPtrArray *lenders; /* only in a window: the arrays of names and frames that it shares */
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

/* Adds one that has no identity yet. */
Profile *profile_new(Recording *recording);

NameId recording_intern_name(Recording *recording, const char *bytes);

LabelsId profile_intern_labels(Profile *profile, const Labels *labels);

void profile_store_sample(Profile *profile, const StoredSample *sample);

/* The frame's strings are interned already. */
FrameId recording_store_frame(Recording *recording, const Frame *frame);
