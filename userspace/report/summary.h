/* summary.json. The pages carry it too, and build their text from it. */
#pragma once

#include "report/entry.h"

/*
 * The JSON text for the recording and these entries of it. It is ASCII and has no `<`, so it is
 * safe on a terminal and inside a <script> element.
 */
char *summary_format(Recording *recording, const ReportEntry *const *entries, size_t count);
