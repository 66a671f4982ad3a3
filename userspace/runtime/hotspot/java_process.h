/* A profiled process that has loaded a libjvm: its JVM, its helper, and its frames' names. */
#pragma once

#include "runtime/hotspot/java_frames.h"
#include "runtime/hotspot/jvm.h"
#include "runtime/hotspot/unwalkable.h"
#include "runtime/native/module.h"

typedef enum {
    STAGE_PREPARING,
    STAGE_SAMPLING,
    STAGE_ENDING,  /* no helper is loaded any more */
    STAGE_LISTING, /* there is no recording, and helpers are only forecasts */
} Stage;

typedef struct {
    Recording *recording;
    HelperMode helper_mode;
    bool keep_perf_map;
    GPtrArray *warnings;
    Stage stage;
} JavaSettings;

typedef struct {
    const JavaSettings *settings;
    pid_t pid;
    bool is_fork; /* a JVM's child before its exec: it has the JVM's memory, but is none */
    int proc_fd;
    Guard *guard;
    JvmState state;
    char *problem;       /* why it is unsupported */
    UnwalkableKind kind; /* if it is */
    Jvm jvm;
    JavaFrames *frames; /* once it is ready */
    Helper *helper;     /* once it is ready, unless it is a fork or the recording is ending */
    uint64_t found_ns;
    uint64_t next_look_ns;
    bool lacks_libjvm; /* it is unsupported only since that file could not be read */
    bool stopped;
    bool has_warned_of_names;
    bool has_warned_of_problem;
    char *reported_trouble;
} JavaProcess;

/* By its name, or once its module is read, by its soname. */
bool mapping_is_libjvm(const Mapping *mapping);
bool mapping_may_be_code_cache(const Mapping *mapping);

/* Returns NULL if the process is gone. */
JavaProcess *java_process_new(const JavaSettings *settings, pid_t pid, Guard *guard, bool is_fork);
void java_process_free(JavaProcess *java);

/* Looks at a starting JVM again, if it is time to. Returns true if its state changed. */
bool java_process_advance(JavaProcess *java, const Mapping *libjvm);

/* For one that `lacks_libjvm`, when that file gets another try. It is then starting again. */
void java_process_reconsider(JavaProcess *java);

/* Ends the helper's work. It is done when java_process_is_busy() is false. */
void java_process_stop(JavaProcess *java);
bool java_process_is_busy(const JavaProcess *java);

/* False while a sample taken at this time is too fresh for its only source of names. */
bool java_process_can_name(const JavaProcess *java, uint64_t time_ns);

/* Its strings last as long as it stays unchanged. */
JvmSummary java_process_summary(const JavaProcess *java);

/* Adds it to the profile's list of JVMs, if it is one, new trouble to the warnings, and counts it
 * in jvm_support.h. */
void java_process_list(JavaProcess *java, Profile *profile);

/* When it was found, or last had a frame that could not be named. */
uint64_t java_process_restless_ns(const JavaProcess *java);
