#include "format/import/path_names.h"

#include "profile/measure.h"

#include <glib.h>
#include <string.h>

/* In the order in which they come off. */
static const char *const ENDINGS[] = {".gz",   ".txt",    ".pb",        ".pprof",
                                      ".prof", ".folded", ".collapsed", ".samples"};

const char *path_label(const char *path)
{
    return g_str_equal(path, STDIN_PATH) ? "stdin" : path;
}

bool path_is_of_window(const char *path)
{
    return g_regex_match_simple("(^|/)\\d{12,}-\\d{8}T\\d{6}\\.\\d{3}Z-\\d+ms\\.pb\\.gz$", path,
                                G_REGEX_RAW, 0);
}

char *path_stem(const char *path)
{
    char *stem = g_path_get_basename(path);
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++) {
        if (g_str_has_suffix(stem, ENDINGS[i]) && !g_str_equal(stem, ENDINGS[i]))
            stem[strlen(stem) - strlen(ENDINGS[i])] = '\0';
    }
    char *dot = strrchr(stem, '.');
    Event event = dot && dot != stem ? event_named(dot + 1) : EVENT_COUNT;
    if (event != EVENT_COUNT && event != EVENT_CPU)
        *dot = '\0';
    return stem;
}
