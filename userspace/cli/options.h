/* What the command line asks for. */
#pragma once

#include "agent/push/push.h"
#include "agent/query/times.h"
#include "agent/store/store.h"
#include "capture/collector.h"
#include "cli/syntax.h"
#include "report/report.h"
#include "system/host/requirements.h"

typedef struct {
    CommandId command;
    CollectorOptions collector;
    ReportOptions report;
    HostOverrides host;
    double duration_seconds; /* 0: until a signal */
    char *output;
    char **files;   /* of render and diff */
    char **program; /* the part of argv after "--", or NULL */
    StoreOptions store;
    double window_seconds;
    PushOptions push;
    char *listen;
    TimeRange range; /* of query */
    bool json;
    bool show_help, show_version;
} Options;

/* Clear the options even after a failure. */
bool options_parse(Options *options, char **argv, GError **error);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)
