#include "format/folded/endings.h"

#include "profile/state.h"

#define LOCK_START "[lock "

bool ending_is_lock(const char *word)
{
    return g_str_equal(word, "[lock]") ||
           (g_str_has_prefix(word, LOCK_START) && g_str_has_suffix(word, "]"));
}

bool ending_is_state(const char *word)
{
    if (word[0] != '[' || !g_str_has_suffix(word, "]"))
        return false;
    g_autofree char *inside = g_strndup(word + 1, strlen(word) - 2);
    return ending_is_lock(word) || state_named(inside) != STATE_COUNT;
}

FrameId ending_of_class(Recording *recording, Event event, const char *class_name)
{
    if (event == EVENT_LOCK || event == EVENT_HOLDER)
        return state_ending(recording, STATE_LOCK, class_name);
    return recording_intern_frame(recording,
                                  &(Frame){.name = class_name, .language = LANGUAGE_NONE});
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
