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

/* Cuts the separator and a decimal number off the end. Returns 0 if there is none. */
static uint32_t take_number(char *word, char separator)
{
    char *start = strrchr(word, separator);
    guint64 number;
    if (!start || !g_ascii_string_to_unsigned(start + 1, 10, 0, G_MAXUINT32, &number, NULL))
        return 0;
    *start = '\0';
    return number;
}

uint32_t folded_frame_take_line(char *word)
{
    return take_number(word, ':');
}

/* Returns the method's name, or NULL. A bytecode index may follow the line, as in `:12@3`. */
static char *parse_java(const char *word, Frame *frame)
{
    g_autofree char *name = g_strdup(word);
    *frame = (Frame){.language = LANGUAGE_JAVA, .tier = take_tier(name)};
    if (g_str_equal(name, UNKNOWN_JAVA_NAME))
        return g_steal_pointer(&name);
    take_number(name, '@');
    frame->line = take_number(name, ':');
    return java_names_recognize(name, frame->tier != TIER_UNKNOWN);
}

/* Splits py-spy's `work (app.py:10)`, whose line may be missing. Other words stay as they are. */
static void take_source(char *word, Frame *frame)
{
    char *opening = g_str_has_suffix(word, ")") ? strstr(word, " (") : NULL;
    g_autofree char *file = opening ? g_strndup(opening + 2, strlen(opening + 2) - 1) : NULL;
    if (!file)
        return;
    uint32_t line = take_number(file, ':');
    bool is_python = g_str_has_suffix(file, ".py") || g_str_has_suffix(file, ".pyx") ||
                     (*file == '<' && g_str_has_suffix(file, ">"));
    if (!is_python && line == 0)
        return;
    *opening = '\0';
    frame->source_file = memcpy(opening + 1, file, strlen(file) + 1);
    frame->language = is_python ? LANGUAGE_PYTHON : LANGUAGE_NATIVE;
    frame->line = line;
}

FrameId folded_frame_intern(Recording *recording, const char *word)
{
    g_autofree char *name = g_strdup(word);
    bool is_kernel = take_suffix(name, KERNEL_SUFFIX);
    Frame frame;
    g_autofree char *method = is_kernel ? NULL : parse_java(name, &frame);
    if (!method) {
        frame = (Frame){.language = is_kernel ? LANGUAGE_KERNEL : LANGUAGE_NATIVE};
        take_tier(name);
        take_source(name, &frame);
        /* bpftrace's offset in a function. That in a file, `libz.so.1+0x5a30`, is all its name. */
        take_number(name, '+');
    }
    frame.name = method ?: name;
    return stable_frame_intern(recording, &frame);
}

char *folded_frame_java_name(const char *word)
{
    return parse_java(word, &(Frame){0});
}

WordSpelling folded_frame_spelling(const char *word)
{
    Frame frame;
    g_autofree char *method = parse_java(word, &frame);
    bool is_respelled = method && !g_str_has_prefix(word, method);
    if (frame.tier == TIER_UNKNOWN && !is_respelled && !strstr(word, ".py:"))
        return SPELLED_AS_OURS;
    /* A perf map has colons before the method, or its type before the class. */
    bool is_from_perf = strstr(word, ":::") || strchr(word, ' ');
    return method && !is_from_perf ? SPELLED_BY_ASYNC_PROFILER : SPELLED_BY_ANOTHER;
}
