#include "format/folded/lines.h"

#include "base/interner.h"

static void line_clear(gpointer line)
{
    g_slist_free(((Line *)line)->stored);
}

static Line line_without_samples(const Profile *profile, const StoredSample *sample)
{
    const Recording *recording = profile_recording(profile);
    const Labels *labels = profile_labels(profile, sample);
    return (Line){
        .recording = recording,
        .stacks = profile_stacks(profile),
        .stack = sample->stack,
        .process = recording_name(recording, labels->process),
        .thread = recording_name(recording, labels->thread),
        .truncation = recording_name(recording, labels->truncation),
    };
}

static void add_lines(GArray *lines, const Profile *profile)
{
    g_autoptr(Interner) keys = interner_new();
    guint first_line = lines->len;
    for (size_t i = 0; i < profile_stored_count(profile); i++) {
        const StoredSample *sample = profile_sample(profile, i);
        const Labels *labels = profile_labels(profile, sample);
        const uint32_t key[] = {labels->process, labels->thread, labels->truncation, sample->stack};
        guint place = first_line + interner_add(keys, key, sizeof key);
        if (place == lines->len) {
            Line added = line_without_samples(profile, sample);
            g_array_append_val(lines, added);
        }
        Line *line = &g_array_index(lines, Line, place);
        line->weight += sample->weight;
        line->stored = g_slist_prepend(line->stored, (gpointer)sample);
    }
}

GArray *lines_collect(const Recording *recording)
{
    GArray *lines = g_array_new(false, false, sizeof(Line));
    g_array_set_clear_func(lines, line_clear);
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    for (guint i = 0; i < profiles->len; i++)
        add_lines(lines, g_ptr_array_index(profiles, i));
    return lines;
}
