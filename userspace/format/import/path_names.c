#include "format/import/path_names.h"

#include <glib.h>
#include <string.h>

/* In the order in which they come off. */
static const char *const ENDINGS[] = {".gz",   ".txt",    ".pb",       ".pprof",
                                      ".prof", ".folded", ".collapsed"};

const char *path_label(const char *path)
{
    return g_str_equal(path, STDIN_PATH) ? "stdin" : path;
}

char *path_stem(const char *path)
{
    char *stem = g_path_get_basename(path);
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++) {
        if (g_str_has_suffix(stem, ENDINGS[i]) && !g_str_equal(stem, ENDINGS[i]))
            stem[strlen(stem) - strlen(ENDINGS[i])] = '\0';
    }
    return stem;
}
