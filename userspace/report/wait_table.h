/* The terminal's tables of wall and of lock, which have a few lines for each container. */
#pragma once

#include "report/entry.h"

/* `ranked` has the ReportEntries that have the event, in the table's order. */
void wall_table_append(GString *text, const GPtrArray *ranked, bool with_idle);
void lock_table_append(GString *text, const GPtrArray *ranked);
