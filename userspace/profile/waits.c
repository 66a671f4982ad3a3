#include "profile/waits.h"

#include "base/java_name.h"

static const char *const JDK_PACKAGES[] = {"java.", "javax.", "jdk.", "sun.", "com.sun.", NULL};

static const char *const JDK_WAITS[] = {
    "jdk.internal.misc.",
    "sun.misc.Unsafe.",
    "java.lang.Object.wait",
    "java.lang.Thread.sleep",
    "java.net.",
    "java.util.concurrent.locks.",
    "java.util.concurrent.ForkJoinPool.compensatedBlock",
    "java.util.concurrent.ForkJoinPool.managedBlock",
    "java.util.concurrent.ForkJoinPool.unmanagedBlock",
    "java.io.",
    "sun.nio.",
    NULL,
};

static const char *const C_LIBRARIES[] = {"libc.", "libc-", "libpthread", "ld-", "libstdc++", NULL};

/* For files that name no binaries, and static programs. The last four are Go's. */
static const char *const SYSTEM_FUNCTIONS[] = {
    "__",       "pthread_", "futex",     "epoll_", "syscall",
    "runtime.", "runtime/", "internal/", "os.",    NULL,
};

static bool starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && !g_str_has_prefix(text, *starts))
        starts++;
    return *starts;
}

static SiteRank rank_of_java(const char *name)
{
    if (java_name_is_glue(name) || starts_with_any(name, JDK_WAITS))
        return SITE_SYSTEM;
    return starts_with_any(name, JDK_PACKAGES) ? SITE_RUNTIME : SITE_OF_PROGRAM;
}

/* A script's function has its file in its name. */
static SiteRank rank_of_script(const char *name)
{
    bool is_of_python = strstr(name, "/lib/python3") && !strstr(name, "-packages/");
    return is_of_python || strstr(name, "node:") ? SITE_RUNTIME : SITE_OF_PROGRAM;
}

static SiteRank rank_of_native(const Frame *frame)
{
    const char *slash = frame->binary ? strrchr(frame->binary, '/') : NULL;
    bool is_of_system = starts_with_any(slash ? slash + 1 : frame->name, C_LIBRARIES) ||
                        starts_with_any(frame->name, SYSTEM_FUNCTIONS);
    return is_of_system ? SITE_SYSTEM : SITE_NATIVE;
}

SiteRank site_rank_of(const Frame *frame)
{
    if (!frame_is_named_code(frame))
        return SITE_NEVER;
    if (frame->language == LANGUAGE_KERNEL || frame->tier == TIER_STUB)
        return SITE_SYSTEM;
    if (frame->language == LANGUAGE_NATIVE)
        return rank_of_native(frame);
    return frame_is_java(frame) ? rank_of_java(frame->name) : rank_of_script(frame->name);
}

StackId stack_up_to_site(const Profile *profile, StackId stack)
{
    StackId site = EMPTY_STACK;
    for (SiteRank best = SITE_NEVER; stack != EMPTY_STACK && best < SITE_OF_PROGRAM;
         stack = stack_tree_parent(profile->stacks, stack)) {
        SiteRank rank = site_rank_of(profile_top_frame(profile, stack));
        if (rank > best) {
            best = rank;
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
