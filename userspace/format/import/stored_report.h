/* A report folder of this or an earlier release, as its summary.json describes it. */
#pragma once

#include "base/error.h"
#include "profile/recording.h"

#include <jansson.h>

#define SUMMARY_FILE "summary.json"

typedef struct {
    char *folder;
    json_t *summary;
    json_t *profiles;
    uint64_t id; /* of its recording, once a file has given it */
} StoredReport;

StoredReport *stored_report_open(const char *folder, GError **error);
void stored_report_free(StoredReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoredReport, stored_report_free)

/* A new string: the path of a profile's file of the kind "pprof" or "folded", or NULL. */
char *stored_report_path(const StoredReport *report, size_t index, Event event, const char *kind);

/* A descriptor, or -1. A folder from elsewhere may hold links that lead out of it, or pipes. */
int stored_report_open_file(const char *path, GError **error);

/* Gives what was read from the folded file of its CPU time all else that the summary knows. */
void stored_report_describe(const StoredReport *report, size_t index, Recording *recording);
