/* What the terminal shows at the end: a table for each event, notices, and what to open. */
#pragma once

#include "report/entry.h"

/* `entries` is from report_entries_new(). */
void tables_append(GString *text, const GPtrArray *entries, bool with_idle);

/* A new string: those, and which page of the folder to open. */
char *table_format(const GPtrArray *entries, const char *folder, bool with_idle);
