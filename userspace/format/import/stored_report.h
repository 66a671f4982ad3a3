/* A report folder of this or an earlier release, as its summary.json describes it. */
#pragma once

#include "base/error.h"
#include "profile/model.h"

#define SUMMARY_FILE "summary.json"

typedef struct StoredReport StoredReport;

StoredReport *stored_report_open(const char *folder, GError **error);
void stored_report_free(StoredReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoredReport, stored_report_free)

size_t stored_report_profile_count(const StoredReport *report);

/* A new string: the path of a profile's file of the kind "pprof" or "folded", or NULL. */
char *stored_report_path(const StoredReport *report, size_t index, const char *kind);

/* A descriptor, or -1. A folder from elsewhere may hold links that lead out of it, or pipes. */
int stored_report_open_file(const char *path, GError **error);

/* Gives what was read from the profile's folded file all else that the summary knows. */
void stored_report_describe(const StoredReport *report, size_t index, Recording *recording);
