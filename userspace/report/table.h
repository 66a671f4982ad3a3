/* What the terminal shows at the end: a table for each event, notes on JVMs, and what to open. */
#pragma once

#include "report/entry.h"

/* `entries` is from report_entries_new(). */
char *table_format(const GPtrArray *entries, const char *folder, bool with_idle);
