#include "profile/waits.h"

#include "profile/origin.h"

StackId stack_up_to_site(const Profile *profile, StackId stack)
{
    StackId site = EMPTY_STACK;
    for (Origin best = ORIGIN_HIDDEN; stack != EMPTY_STACK && best < ORIGIN_LIBRARY;
         stack = stack_tree_parent(profile->stacks, stack)) {
        Origin origin = origin_of(profile->recording, profile_top_frame(profile, stack));
        if (origin > best) {
            best = origin;
            site = stack;
        }
    }
    return site;
}

const Frame *site_of_stack(const Profile *profile, StackId stack)
{
    StackId site = stack_up_to_site(profile, stack);
    return site == EMPTY_STACK ? NULL : profile_top_frame(profile, site);
}

State state_of_stack(const Profile *profile, StackId stack)
{
    const Frame *top = stack == EMPTY_STACK ? NULL : profile_top_frame(profile, stack);
    if (!top || !frame_is_ending(top) || top->name[0] != '[')
        return STATE_COUNT;
    char word[16];
    g_strlcpy(word, top->name + 1, sizeof word);
    word[strcspn(word, " ]")] = '\0';
    return state_named(word);
}

/* A thread runs or is stopped anywhere, so by site, these would fall into many small parts. */
static bool is_tied_to_site(State state)
{
    return state != STATE_RUNNING && state != STATE_RUNNABLE && state != STATE_THROTTLED &&
           state != STATE_SAFEPOINT;
}

static int compare_waits(gconstpointer left, gconstpointer right)
{
    const Wait *a = left;
    const Wait *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return strcmp(a->ending, b->ending) ?: g_strcmp0(a->site, b->site) ?:
                                           strcmp(a->suffix, b->suffix);
}

GArray *waits_rank(const Profile *profile, GHashTable *weights)
{
    GArray *waits = g_array_new(false, false, sizeof(Wait));
    g_autoptr(Interner) places = interner_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, weights);
    for (gpointer key, weight; g_hash_table_iter_next(&each, &key, &weight);) {
        StackId stack = GPOINTER_TO_UINT(key);
        State state = state_of_stack(profile, stack);
        if (state == STATE_COUNT || !weight)
            continue;
        const Frame *site = is_tied_to_site(state) ? site_of_stack(profile, stack) : NULL;
        Wait wait = {profile_top_frame(profile, stack)->name, site ? site->name : NULL,
                     site ? frame_suffix(site) : "", state, 0};
        const uintptr_t identity[] = {(uintptr_t)wait.ending, (uintptr_t)wait.site, !*wait.suffix};
        uint32_t place = interner_add(places, identity, sizeof identity);
        if (place == waits->len)
            g_array_append_val(waits, wait);
        g_array_index(waits, Wait, place).weight += GPOINTER_TO_SIZE(weight);
    }
    g_array_sort(waits, compare_waits);
    return waits;
}

char *wait_format_site(const Wait *wait)
{
    return wait->site ? g_strconcat(wait->site, wait->suffix, NULL) : NULL;
}
