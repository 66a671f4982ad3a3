/* Finds the JVMs among running processes, and what would become of the helper in each. */
#pragma once

#include "runtime/hotspot/attach/gate.h"
#include "runtime/hotspot/jvm_support.h"
#include "system/container/selection.h"

typedef enum {
    FORECAST_LOAD,
    FORECAST_IS_LOADED, /* by -agentpath or another collector */
    FORECAST_SKIP,
    FORECAST_FAIL,
    FORECAST_UNKNOWN, /* it is starting, or does not answer */
} Forecast;

typedef struct {
    pid_t pid;
    char *version;                     /* NULL if unknown */
    int feature;                       /* 0 if unknown */
    const UnwalkableWords *unwalkable; /* NULL unless it is */
    Forecast forecast;
    char *reason; /* valid UTF-8; NULL only for FORECAST_LOAD */
    Unchecked unchecked;
} SurveyedJvm;

typedef struct {
    const Container *container;
    GArray *jvms;       /* of SurveyedJvm, by pid */
    bool is_incomplete; /* some of its processes stalled, were closed to us, or took too long */
} SurveyedContainer;

/*
 * Returns a new array with a SurveyedContainer for each container of `processes` (SelectedProcess).
 * It only reads: no process is signalled, stopped or written to. Runs the default main context.
 */
GPtrArray *survey_processes(const GArray *processes, HelperMode helper_mode);
