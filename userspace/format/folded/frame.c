#include "format/folded/frame.h"

#include "format/folded/java_names.h"
#include "profile/stable_frames.h"

#include <string.h>

/* async-profiler's. stackcollapse-perf.pl gives the last two to other languages as well. */
static const struct {
    const char *suffix;
    FrameKind kind;
} SUFFIXES[] = {
    {KERNEL_SUFFIX, FRAME_KERNEL}, {"_[0]", FRAME_JAVA_INTERPRETED}, {"_[1]", FRAME_JAVA_C1},
    {"_[j]", FRAME_JAVA_COMPILED}, {"_[i]", FRAME_JAVA_INLINED},
};

/* Cuts off the suffix. Without one, the kind is FRAME_JAVA, which the name has yet to bear out. */
static FrameKind take_suffix(char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SUFFIXES); i++) {
        if (g_str_has_suffix(word, SUFFIXES[i].suffix)) {
            word[strlen(word) - strlen(SUFFIXES[i].suffix)] = '\0';
            return SUFFIXES[i].kind;
        }
    }
    return FRAME_JAVA;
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
    FrameKind kind = take_suffix(name);
    if (kind == FRAME_KERNEL || g_str_equal(name, UNKNOWN_JAVA_NAME))
        return stable_frame_intern(recording, &(Frame){.name = name, .kind = kind});

    g_autofree char *without_line = g_strdup(name);
    uint32_t line = folded_frame_take_line(without_line);
    g_autofree char *method = java_names_recognize(without_line, kind != FRAME_JAVA);
    Frame java = {.name = method, .kind = kind, .line = line};
    Frame other = {.name = name, .kind = FRAME_NATIVE};
    return stable_frame_intern(recording, method ? &java : &other);
}
