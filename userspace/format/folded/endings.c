#include "format/folded/endings.h"

#define LOCK_START "[lock "

static const char *const STATES[] = {"[running]", "[runnable]", "[throttled]", "[safepoint]",
                                     "[wait]",    "[sleep]",    "[network]",   "[disk]",
                                     "[other]",   "[idle]",     NULL};

bool ending_is_lock(const char *word)
{
    return g_str_equal(word, "[lock]") ||
           (g_str_has_prefix(word, LOCK_START) && g_str_has_suffix(word, "]"));
}

bool ending_is_state(const char *word)
{
    return word[0] == '[' && (ending_is_lock(word) || g_strv_contains(STATES, word));
}

FrameId ending_of_class(Recording *recording, Event event, const char *class_name)
{
    g_autofree char *name =
        g_strdup_printf(event == EVENT_LOCK ? LOCK_START "%s]" : "%s", class_name);
    return recording_intern_frame(recording, &(Frame){.name = name, .language = LANGUAGE_NONE});
}

char *ending_label_sample(const Recording *recording, Sample *sample)
{
    size_t count = sample->frame_count;
    const Frame *last = count ? recording_frame(recording, sample->frames[count - 1]) : NULL;
    if (!last || last->language != LANGUAGE_NONE)
        return NULL;
    if (!ending_is_state(last->name)) {
        sample->class_name = last->name;
        return NULL;
    }
    char *inside = g_strndup(last->name + 1, strlen(last->name) - 2);
    char *rest = inside;
    sample->state = strsep(&rest, " ");
    sample->class_name = rest;
    return inside;
}
