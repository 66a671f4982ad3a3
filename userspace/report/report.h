/* The report folder: index.html, summary.json, each profile's files, and the merged pages. */
#pragma once

#include "base/error.h"
#include "profile/recording.h"

#include <stdio.h>

typedef struct Report Report;

typedef enum {
    FORMAT_REPORT,
    FORMAT_PPROF, /* these write one file in place of the folder */
    FORMAT_JFR,
} ReportFormat;

typedef struct {
    ReportFormat format;
    bool threads;                   /* thread names as a frame below the process */
    bool lines;                     /* line numbers on Java frames */
    bool idle;                      /* the terminal's table counts the time of idle threads */
    const char *const *application; /* the prefixes of --app, or NULL */
} ReportOptions;

/*
 * Creates the folder, or takes an empty one, and proves that it can be written. For another format,
 * it checks the file's place. Call it before sampling. The error is one line with the cause and the
 * fix.
 */
Report *report_new(const char *output, const ReportOptions *options, GError **error);

/* Removes the folder if report_new() created it and nothing was written. */
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/*
 * For the report of this process's own recording. Writing keeps resident memory below `max_bytes`,
 * and at its end, `measure_peak` gives the recording's peak_memory_bytes anew.
 */
void report_limit_memory(Report *report, uint64_t max_bytes, uint64_t (*measure_peak)(void));

/* After a failure, those files of the profiles that could be written stay. */
bool report_write(Report *report, Recording *recording, GError **error);

/* After report_write(): fails if it left out pages or folded files that did not fit in memory. */
bool report_check_complete(const Report *report, GError **error);

/* Removes what a failed report_write() left, for a caller that can make the report again. */
void report_discard(Report *report);

/* After report_write(): the table of profiles, why helpers were not loaded, and what to open.
 * It goes to stderr instead if the file went to stdout. */
void report_print_table(const Report *report, FILE *out);
