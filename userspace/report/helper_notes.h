/* The lines below a table that say why JVMs go without the helper: one for each reason. */
#pragma once

#include <glib.h>

typedef GArray HelperNotes; /* in order of appearance */

HelperNotes *helper_notes_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HelperNotes, g_array_unref)

/*
 * Counts one JVM. `outcome` follows the word "Helper", as "skipped" does. `owner` and `reason` are
 * untrusted UTF-8. All three are borrowed.
 */
void helper_notes_add(HelperNotes *notes, const char *outcome, const char *owner,
                      const char *reason);

void helper_notes_append(const HelperNotes *notes, GString *text);
