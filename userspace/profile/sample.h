/* A sample as it is given to a profile, and as a profile stores it. */
#pragma once

#include "profile/frame.h"
#include "profile/stack_tree.h"

#define NO_TIME UINT64_MAX

/*
 * The most that the counts, or the weights, of one event may add up to, so that every sum is exact
 * in JSON and in the pages. Whoever reads a file must keep to it.
 */
#define MAX_SAMPLE_COUNT (UINT64_C(1) << 53)

/* An interned string. NO_NAME stands for NULL. */
typedef uint32_t NameId;
#define NO_NAME 0

/*
 * A sample's labels of text, by name and as an array. To add one, add it here and to LABEL_KEYS.
 * `truncation` is the cause, and missing for a whole stack. `state` is the thread's, and
 * `class_name` that of the object that was allocated or waited for.
 */
#define LABEL_COUNT 5
#define TEXT_LABELS(type)                                                                          \
    union {                                                                                        \
        struct {                                                                                   \
            type process;                                                                          \
            type thread;                                                                           \
            type truncation;                                                                       \
            type state;                                                                            \
            type class_name;                                                                       \
        };                                                                                         \
        type texts[LABEL_COUNT];                                                                   \
    }

/* What files call them. */
extern const char *const LABEL_KEYS[LABEL_COUNT];

/* What is not known is NULL, 0 or NO_TIME. Ids are as the collector sees them. */
typedef struct {
    uint64_t time_ns; /* since the start of the recording */
    uint64_t weight;  /* in its profile's unit; not read if that is UNIT_SAMPLES */
    uint32_t pid;
    uint32_t tid;
    TEXT_LABELS(const char *);
    const FrameId *frames; /* root first */
    size_t frame_count;
} Sample;

typedef struct {
    uint32_t pid;
    uint32_t tid;
    TEXT_LABELS(NameId);
} Labels;

/* Equal labels have equal ids within a profile. They count up from 0. */
typedef uint32_t LabelsId;

/* Stands for `count` equal samples, or for that many of a file's events, such as allocations. */
typedef struct {
    uint64_t time_ns;
    uint64_t count;
    uint64_t weight; /* of them all. Shares and sizes go by this; in UNIT_SAMPLES it is `count` */
    StackId stack;   /* in its profile's `stacks`, whose frames are FrameIds */
    LabelsId labels; /* for profile_labels() */
} StoredSample;

/* Samples of one profile with the same key differ only in time and amount, and can be added up. */
static inline uint64_t sample_key(const StoredSample *sample)
{
    return (uint64_t)sample->stack << 32 | sample->labels;
}
