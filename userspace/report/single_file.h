/* --format pprof and --format jfr: all profiles in one file, or on stdout. */
#pragma once

#include "report/report.h"

#define STDOUT_PATH "-"

/* Whether single_file_write() could write there now. */
bool single_file_check(const char *path, GError **error);

bool single_file_write(const char *path, ReportFormat format, Recording *recording, GError **error);
