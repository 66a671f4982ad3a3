#include "profile/windows.h"

#include "profile/storage.h"

/* Forgetting means naming a window's frames again, so it is done only once most are out of use. */
#define ENTRIES_PER_FRAME_IN_USE 12
#define ENTRIES_PER_THREAD_IN_USE 4
#define HARMLESS_ENTRIES 4096

static void move_profile(Recording *window, Profile *from)
{
    Profile *to = profile_new(window);
    Profile empty = *to;
    *to = *from;
    to->recording = window;
    empty.recording = from->recording;
    empty.identity = from->identity;
    empty.measure = from->measure;
    *from = empty;
}

Recording *recording_take_window(Recording *recording)
{
    Recording *window = recording_new_with(g_atomic_rc_box_acquire(recording->interners),
                                           g_ptr_array_copy(recording->names, NULL, NULL),
                                           g_ptr_array_copy(recording->frames, NULL, NULL));
    window->facts = recording->facts;
    memcpy(window->totals, recording->totals, sizeof window->totals);
    for (guint i = 0; i < recording->profiles->len; i++) {
        Profile *profile = recording->profiles->pdata[i];
        if (stack_tree_size(profile->stacks) > EMPTY_STACK + 1 || profile->samples->len > 0)
            move_profile(window, profile);
        g_array_set_size(profile->jvms, 0);
        profile->throttling = (Throttling){0};
    }
    memset(recording->totals, 0, sizeof recording->totals);
    return window;
}

static size_t count_frames_in_use(const Recording *window)
{
    g_autofree bool *is_used = g_new0(bool, window->frames->len);
    size_t count = 0;
    for (guint i = 0; i < window->profiles->len; i++) {
        const StackTree *stacks = recording_profile(window, i)->stacks;
        for (StackId stack = EMPTY_STACK + 1; stack < stack_tree_size(stacks); stack++) {
            count += !is_used[stack_tree_top(stacks, stack)];
            is_used[stack_tree_top(stacks, stack)] = true;
        }
    }
    return count;
}

/* Thousands of idle threads have a name each, and a few frames between them. */
static size_t count_thread_names_in_use(const Recording *window)
{
    g_autofree bool *is_used = g_new0(bool, window->names->len);
    size_t count = 0;
    for (guint i = 0; i < window->profiles->len; i++) {
        const Profile *profile = recording_profile(window, i);
        for (guint j = 0; j < profile->samples->len; j++) {
            NameId name = profile_labels(profile, profile_sample(profile, j))->thread;
            count += !is_used[name];
            is_used[name] = true;
        }
    }
    return count;
}

bool recording_is_cluttered(const Recording *recording, const Recording *window)
{
    size_t entries = (size_t)recording->names->len + recording->frames->len;
    return entries > HARMLESS_ENTRIES &&
           entries > ENTRIES_PER_FRAME_IN_USE * count_frames_in_use(window) +
                         ENTRIES_PER_THREAD_IN_USE * count_thread_names_in_use(window);
}

void recording_forget_frames(Recording *recording)
{
    g_autoptr(Recording) spare = recording_new();
    Recording old = *recording;
    GPtrArray *no_profiles = spare->profiles;
    *recording = *spare;
    recording->facts = old.facts;
    recording->profiles = old.profiles;
    *spare = old;
    spare->profiles = no_profiles;

    for (guint i = 0; i < recording->profiles->len; i++) {
        Profile *profile = recording->profiles->pdata[i];
        ProfileIdentity identity = profile->identity;
        profile_set_identity(profile, &identity);
    }
}

void recording_remove_profile(Recording *recording, Profile *profile)
{
    g_ptr_array_remove_fast(recording->profiles, profile);
}
