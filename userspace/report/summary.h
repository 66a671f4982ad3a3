/* summary.json. The pages carry it too, less the fields that repeat those of the event `cpu`. */
#pragma once

#include "report/entry.h"

#include <jansson.h>

/* A new object: summary.json without its merged pages. */
json_t *summary_describe(Recording *recording, const GPtrArray *entries);

/*
 * A page's JSON text, for the recording and these entries of it. It is ASCII and has no `<`, so
 * it is safe on a terminal and inside a <script> element.
 */
char *summary_format(Recording *recording, const ReportEntry *const *entries, size_t count);

/*
 * The same for a whole report, from report_entries_new() and merged_pages_new().
 * `left_out` has the names of those of their files that were not written.
 * Unless it is `for_page`, this is summary.json itself.
 */
char *summary_format_report(Recording *recording, const GPtrArray *entries,
                            const GPtrArray *merged_pages, const GPtrArray *left_out,
                            bool for_page);
