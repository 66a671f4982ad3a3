/*
 * The JFR format, as the reader and the writer share it. docs/jfr.md says what goes where.
 *
 * A file is chunks in a row, and each chunk stands alone: a header, then events. An event is its
 * size, its type's id, and its fields. Numbers take 7 bits a byte, the lowest first. Two kinds of
 * event describe the others. The metadata lists each type's fields, which differ between releases
 * and writers. Checkpoints hold the constants, such as stacks and methods, to which fields refer
 * by key. Both may come after the events that need them.
 */
#pragma once

#include "profile/frame.h"

#define JFR_MAGIC "FLR" /* with its NUL */
#define JFR_METADATA_ID 0
#define JFR_CHECKPOINT_ID 1

/* Big-endian. Offsets count from the start of the chunk. */
typedef struct __attribute__((packed)) {
    char magic[sizeof JFR_MAGIC];
    uint16_t major, minor;
    uint64_t size, last_checkpoint_offset, metadata_offset;
    uint64_t start_unix_ns, duration_ns;
    uint64_t start_ticks, ticks_per_second;
    uint8_t is_unfinished, unused[2], flags;
} JfrHeader;

#define JFR_HAS_SHORT_NUMBERS 1 /* in `flags` */

/* The first byte of a string. */
typedef enum {
    JFR_NULL,
    JFR_EMPTY,
    JFR_POOLED,
    JFR_UTF8,
    JFR_UTF16,
    JFR_LATIN1,
} JfrEncoding;

/* The types that are read or written, by name. Their ids differ from file to file. */
typedef enum {
    TYPE_OTHER,
    TYPE_BOOLEAN,
    TYPE_BYTE,
    TYPE_CHAR,
    TYPE_SHORT,
    TYPE_INT,
    TYPE_LONG,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_STRING,
    TYPE_SYMBOL,
    TYPE_CLASS,
    TYPE_CLASS_LOADER,
    TYPE_PACKAGE,
    TYPE_METHOD,
    TYPE_FRAME_TYPE,
    TYPE_STACK_FRAME,
    TYPE_STACK_TRACE,
    TYPE_THREAD,
    TYPE_THREAD_GROUP,
    TYPE_THREAD_STATE,
    TYPE_PROFILE,
    /* Annotations. */
    TYPE_LABEL,
    TYPE_CONTENT_TYPE,
    TYPE_TIMESTAMP,
    TYPE_TIMESPAN,
    TYPE_DATA_AMOUNT,
    /* Events. */
    TYPE_EXECUTION_SAMPLE,
    TYPE_CPU_TIME_SAMPLE,
    TYPE_CPU_TIME_LOST,
    TYPE_WALL_SAMPLE,
    TYPE_MONITOR_ENTER,
    TYPE_THREAD_PARK,
    TYPE_LOCK_HOLDER,
    TYPE_IN_NEW_TLAB,
    TYPE_OUTSIDE_TLAB,
    TYPE_ALLOCATION_SAMPLE,
    TYPE_RESIDENT_MEMORY,
    TYPE_SETTING,
    TYPE_PROFILER_LOG,
    TYPE_RECORDING,
    TYPE_LOST_SAMPLES,
    TYPE_COUNT,
} JfrTypeName;

/* Likewise for fields, in whichever type. */
typedef enum {
    FIELD_OTHER,
    FIELD_START_TIME,
    FIELD_DURATION,
    FIELD_EVENT_THREAD,
    FIELD_SAMPLED_THREAD,
    FIELD_STACK_TRACE,
    FIELD_STATE,
    FIELD_SAMPLES,
    FIELD_TIME_SPAN,
    FIELD_SAMPLING_PERIOD,
    FIELD_LOST_SAMPLES,
    FIELD_MONITOR_CLASS,
    FIELD_PARKED_CLASS,
    FIELD_OBJECT_CLASS,
    FIELD_ALLOCATION_SIZE,
    FIELD_TLAB_SIZE,
    FIELD_WEIGHT,
    FIELD_NAME,
    FIELD_VALUE,
    FIELD_TRUNCATED,
    FIELD_FRAMES,
    FIELD_METHOD,
    FIELD_LINE_NUMBER,
    FIELD_TYPE,
    FIELD_DESCRIPTOR,
    FIELD_MODIFIERS,
    FIELD_OS_NAME,
    FIELD_OS_THREAD_ID,
    FIELD_JAVA_NAME,
    FIELD_GROUP,
    /* The rest are only in our own files. */
    FIELD_PID,
    FIELD_PROFILE,
    FIELD_CGROUP,
    FIELD_CONTAINER_ID,
    FIELD_CONTAINER,
    FIELD_IMAGE,
    FIELD_POD,
    FIELD_NAMESPACE,
    FIELD_POD_UID,
    FIELD_LIMIT_MILLICORES,
    FIELD_THROTTLED_TIME,
    FIELD_SAMPLED_TIME,
    FIELD_LACKS_TIMES,
    FIELD_RECORDING_ID,
    FIELD_FREQUENCY,
    FIELD_TRUNCATION_IS_UNKNOWN,
    FIELD_WHOLE_RUNS,
    FIELD_HAS_CLOSED_GAPS,
    FIELD_COUNT,
} JfrFieldName;

extern const char *const JFR_TYPE_NAMES[TYPE_COUNT];
extern const char *const JFR_FIELD_NAMES[FIELD_COUNT];

/* Readers of async-profiler's files go by these numbers, and not by the names. */
typedef enum {
    FRAME_INTERPRETED,
    FRAME_COMPILED,
    FRAME_INLINED,
    FRAME_NATIVE, /* to the JDK, a Java method without bytecodes; to async-profiler, C */
    FRAME_CPP,
    FRAME_KERNEL,
    FRAME_C1,
    FRAME_TYPE_COUNT,
} JfrFrameType;

extern const char *const JFR_FRAME_TYPES[FRAME_TYPE_COUNT];

/* What async-profiler gives a function that is not Java. No method has it. */
#define JFR_NO_DESCRIPTOR "()L;"
#define JFR_NATIVE_MODIFIER 0x100

/* JFR has no frame type for these, so our files give them as C, in a library of this name. */
extern const char *const JFR_PSEUDO_LIBRARIES[LANGUAGE_COUNT];

#define JFR_STATE_PREFIX "STATE_"
#define JFR_CPU_STATE "STATE_DEFAULT" /* tells CPU samples from those of the wall clock */
