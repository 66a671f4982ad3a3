/* The end of render and query. */
#pragma once

#include "report/report.h"

/*
 * Writes the report and prints its table. The input is still there, so a report that cannot be
 * written is removed. One that only lacks files for want of memory stays, and is a failure too.
 */
bool report_output(Report *report, Recording *recording, GError **error);
