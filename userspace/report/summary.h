/* summary.json. The pages carry it too, and build their text from it. */
#pragma once

#include "report/merged.h"

/*
 * The JSON text for the recording and these entries of it. It is ASCII and has no `<`, so it is
 * safe on a terminal and inside a <script> element.
 */
char *summary_format(Recording *recording, const ReportEntry *const *entries, size_t count);

/*
 * The same for a whole report, from report_entries_new() and merged_pages_new().
 * `left_out` has the names of those of their files that were not written.
 */
char *summary_format_report(Recording *recording, const GPtrArray *entries,
                            const GPtrArray *merged_pages, const GPtrArray *left_out);
