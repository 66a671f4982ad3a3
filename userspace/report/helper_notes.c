#include "report/helper_notes.h"

#include "base/terminal_text.h"

#include <stdbool.h>

#define MAX_NAME_WIDTH 40

typedef struct {
    const char *outcome;
    const char *reason;
    const char *first_owner;
    unsigned others;
} Note;

HelperNotes *helper_notes_new(void)
{
    return g_array_new(false, false, sizeof(Note));
}

void helper_notes_add(HelperNotes *notes, const char *outcome, const char *owner,
                      const char *reason)
{
    Note added = {.outcome = outcome, .reason = reason ?: "no reason given", .first_owner = owner};
    for (guint i = 0; i < notes->len; i++) {
        Note *note = &g_array_index(notes, Note, i);
        if (g_str_equal(note->outcome, outcome) && g_str_equal(note->reason, added.reason)) {
            note->others++;
            return;
        }
    }
    g_array_append_val(notes, added);
}

static void append_note(GString *text, const Note *note)
{
    g_autofree char *name = terminal_text_clean(note->first_owner);
    g_autofree char *short_name = terminal_text_elide(name, MAX_NAME_WIDTH, MAX_NAME_WIDTH / 2);
    g_autofree char *reason = terminal_text_clean(note->reason);

    g_string_append_printf(text, "Helper %s in %s", note->outcome, short_name);
    if (note->others > 0)
        g_string_append_printf(text, " and %u more JVM%s", note->others,
                               note->others == 1 ? "" : "s");
    g_string_append_printf(text, ": %s\n", reason);
}

void helper_notes_append(const HelperNotes *notes, GString *text)
{
    for (guint i = 0; i < notes->len; i++)
        append_note(text, &g_array_index(notes, Note, i));
}
