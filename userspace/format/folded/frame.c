#include "format/folded/frame.h"

#include "format/folded/java_names.h"
#include "profile/stable_frames.h"

#include <string.h>

/* async-profiler's. stackcollapse-perf.pl gives the last two to other languages as well. */
static const struct {
    const char *suffix;
    Tier tier;
} SUFFIXES[] = {
    {"_[0]", TIER_INTERPRETED},
    {"_[1]", TIER_C1},
    {"_[j]", TIER_COMPILED},
    {"_[i]", TIER_INLINED},
};

static bool take_suffix(char *word, const char *suffix)
{
    if (!g_str_has_suffix(word, suffix))
        return false;
    word[strlen(word) - strlen(suffix)] = '\0';
    return true;
}

static Tier take_tier(char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SUFFIXES); i++) {
        if (take_suffix(word, SUFFIXES[i].suffix))
            return SUFFIXES[i].tier;
    }
    return TIER_UNKNOWN;
}

uint32_t folded_frame_take_line(char *word)
{
    char *colon = strrchr(word, ':');
    guint64 line;
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, G_MAXUINT32, &line, NULL))
        return 0;
    *colon = '\0';
    return line;
}

FrameId folded_frame_intern(Recording *recording, const char *word)
{
    g_autofree char *name = g_strdup(word);
    if (take_suffix(name, KERNEL_SUFFIX))
        return stable_frame_intern(recording, &(Frame){.name = name, .language = LANGUAGE_KERNEL});
    Tier tier = take_tier(name);
    if (g_str_equal(name, UNKNOWN_JAVA_NAME))
        return stable_frame_intern(recording,
                                   &(Frame){.name = name, .language = LANGUAGE_JAVA, .tier = tier});

    g_autofree char *without_line = g_strdup(name);
    uint32_t line = folded_frame_take_line(without_line);
    g_autofree char *method = java_names_recognize(without_line, tier != TIER_UNKNOWN);
    Frame java = {.name = method, .language = LANGUAGE_JAVA, .tier = tier, .line = line};
    Frame other = {.name = name, .language = LANGUAGE_NATIVE};
    return stable_frame_intern(recording, method ? &java : &other);
}
