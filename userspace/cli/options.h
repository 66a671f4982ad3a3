/* What the command line asks for. */
#pragma once

#include "agent/push/push.h"
#include "agent/query/times.h"
#include "agent/store/store.h"
#include "capture/collector.h"
#include "cli/arguments.h"
#include "report/diff/comparison.h"
#include "report/report.h"

/* But for `output`, its strings are those of argv, and its lists those of `given`. */
typedef struct {
    Arguments given;
    CommandId command;
    CollectorOptions collector;
    ReportOptions report;
    bool assume_fixed_kernel;
    double duration_seconds; /* 0: until a signal */
    char *output;
    char **files;     /* of render, summary and diff */
    char **program;   /* the part of argv after "--", or NULL */
    EventSet events;  /* as --event names them; 0 if it was not given */
    const char *unit; /* of a folded file: samples, nanoseconds, microseconds or bytes; or NULL */
    char **stores;    /* of query */
    StoreOptions store;
    double window_seconds;
    PushOptions push;
    char *listen;
    TimeRange range; /* of query */
    Basis basis;     /* of diff */
    double fail_above_percent;
    bool json, verbose;
    bool show_help, show_version;
} Options;

/* Clear the options even after a failure. */
bool options_parse(Options *options, char **argv, GError **error);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)
