#include "runtime/native/kernel_modules.h"

#include <glib.h>
#include <stdbool.h>

/* The columns of /proc/modules. The others change with a module's use. */
enum {
    NAME = 0,
    SIZE = 1,
    STATE = 4,
    ADDRESS = 5
};

char *kernel_modules_describe(const char *proc)
{
    g_autofree char *path = g_build_filename(proc, "modules", NULL);
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL); /* a kernel without modules has no such file */
    g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
    GString *description = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) columns = g_strsplit(*line, " ", -1);
        if (g_strv_length(columns) > ADDRESS)
            g_string_append_printf(description, "%s %s %s %s\n", columns[NAME], columns[SIZE],
                                   columns[STATE], columns[ADDRESS]);
    }
    return g_string_free(description, false);
}
