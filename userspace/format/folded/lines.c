#include "format/folded/lines.h"

static void line_clear(gpointer line)
{
    g_slist_free(((Line *)line)->stored);
}

static Line line_without_samples(const Profile *profile, const StoredSample *sample)
{
    const Recording *recording = profile_recording(profile);
    return (Line){
        .recording = recording,
        .stacks = profile_stacks(profile),
        .stack = sample->stack,
        .process = recording_name(recording, profile_labels(profile, sample)->process),
        .thread = recording_name(recording, profile_labels(profile, sample)->thread),
        .truncation = recording_name(recording, profile_labels(profile, sample)->truncation),
    };
}

static void add_lines(GArray *lines, const Profile *profile)
{
    g_autoptr(StackTree) keys = stack_tree_new();
    g_autoptr(GArray) line_by_key = g_array_new(false, true, sizeof(guint)); /* index + 1 */
    for (size_t i = 0; i < profile_stored_count(profile); i++) {
        const StoredSample *sample = profile_sample(profile, i);
        const uint32_t parts[] = {profile_labels(profile, sample)->process,
                                  profile_labels(profile, sample)->thread,
                                  profile_labels(profile, sample)->truncation, sample->stack};
        StackId key = stack_tree_extend(keys, EMPTY_STACK, parts, G_N_ELEMENTS(parts));
        guint *place =
            &g_array_index(g_array_set_size(line_by_key, stack_tree_size(keys)), guint, key);
        if (!*place) {
            Line first = line_without_samples(profile, sample);
            *place = g_array_append_val(lines, first)->len;
        }
        Line *line = &g_array_index(lines, Line, *place - 1);
        line->count += sample->count;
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
