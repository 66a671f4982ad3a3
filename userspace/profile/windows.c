#include "profile/windows.h"

#include "profile/storage.h"

/* Forgetting means naming a window's frames again, so it is done only once most are out of use. */
#define ENTRIES_PER_FRAME_IN_USE 12
#define HARMLESS_ENTRIES 4096

/*
 * Copies the pointers, as the lender's array may move while it grows, and keeps their owner alive.
 */
static void borrow(GPtrArray *borrower, GPtrArray *lender, GPtrArray *lenders)
{
    g_ptr_array_set_free_func(borrower, NULL);
    g_ptr_array_set_size(borrower, (int)lender->len);
    if (lender->len)
        memcpy(borrower->pdata, lender->pdata, lender->len * sizeof *lender->pdata);
    g_ptr_array_add(lenders, g_ptr_array_ref(lender));
}

static Recording *window_new(const Recording *recording)
{
    Recording *window = recording_new();
    window->facts = recording->facts;
    memcpy(window->totals, recording->totals, sizeof window->totals);
    window->lenders = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    borrow(window->names, recording->names, window->lenders);
    borrow(window->frames, recording->frames, window->lenders);
    return window;
}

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
    Recording *window = window_new(recording);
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
        const StackTree *stacks = profile_stacks(window->profiles->pdata[i]);
        for (StackId stack = EMPTY_STACK + 1; stack < stack_tree_size(stacks); stack++) {
            count += !is_used[stack_tree_top(stacks, stack)];
            is_used[stack_tree_top(stacks, stack)] = true;
        }
    }
    return count;
}

bool recording_is_cluttered(const Recording *recording, const Recording *window)
{
    size_t entries = (size_t)recording->names->len + recording->frames->len;
    return entries > HARMLESS_ENTRIES &&
           entries > ENTRIES_PER_FRAME_IN_USE * count_frames_in_use(window);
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
