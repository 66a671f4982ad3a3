/* What the terminal shows at the end: the profiles, helpers that were not loaded, what to open. */
#pragma once

#include "report/entry.h"

/* `entries` is from report_entries_new(). */
char *table_format(const GPtrArray *entries, const char *folder);
