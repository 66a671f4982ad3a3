/* What `summary` prints: the terminal's tables, and pruned call trees of the busiest containers. */
#pragma once

#include "report/entry.h"

/* New strings. `entries` is from report_entries_new(). */
char *digest_format_text(Recording *recording, const GPtrArray *entries, bool with_idle);
char *digest_format_json(Recording *recording, const GPtrArray *entries, bool with_idle);
