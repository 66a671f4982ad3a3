/* A profiled process that has loaded a libjvm: its JVM, its helper, and its frames' names. */
#pragma once

#include "runtime/hotspot/fine_inlining.h"
#include "runtime/hotspot/java_frames.h"
#include "runtime/hotspot/java_waits.h"
#include "runtime/hotspot/jvm.h"
#include "runtime/hotspot/jvm_support.h"
#include "runtime/hotspot/thread_names.h"
#include "runtime/runtime.h"

typedef struct {
    Runtime runtime; /* of HOTSPOT_RUNTIME */
    const RuntimeSettings *settings;
    bool is_fork; /* a JVM's child before its exec: it has the JVM's memory, but is none */
    int proc_fd;
    JvmState state;
    char *problem;       /* why it is unsupported */
    UnwalkableKind kind; /* if it is */
    Jvm jvm;
    JavaFrames *frames;        /* once it is ready */
    ThreadNames *thread_names; /* likewise, if its objects can be read */
    JavaWaits *waits;          /* likewise */
    Helper *helper; /* once it is ready, unless it is a fork or the recording is ending */
    FineInlining *fine_inlining; /* likewise, if it is asked for */
    uint64_t named_ns;           /* the time of the sample that was named last */
    uint32_t id_round;           /* of the FrameIds in `frames` */
    uint64_t found_ns;
    uint64_t next_look_ns;
    uint64_t next_virtual_look_ns;
    bool lacks_libjvm; /* it is unsupported only since that file could not be read */
    bool has_ended;
    bool has_virtual_threads;
    bool has_warned_of_names;
    bool has_warned_of_objects;
    bool has_warned_of_virtual_threads;
    bool has_warned_of_problem;
    char *reported_trouble;
} JavaProcess;

/* Its strings last as long as it stays unchanged. */
JvmSummary java_process_summary(const JavaProcess *java);
