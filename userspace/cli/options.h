/* The command line of a recording. */
#pragma once

#include "collector/collector.h"
#include "host/requirements.h"
#include "report/report.h"

typedef struct {
    CollectorOptions collector;
    ReportOptions report;
    HostOverrides host;
    double duration_seconds; /* 0: until a signal */
    char *output;
    bool show_version;
} Options;

/* Prints the help and exits on --help. Clear the options even after a failure. */
bool options_parse(Options *options, char **argv, GError **error);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)
