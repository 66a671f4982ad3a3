#include "report/json_text.h"

#include <glib.h>

/* In JSON, `<` can occur only inside a string, where its escape means the same. */
static int append_without_tags(const char *bytes, size_t length, void *text)
{
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '<')
            g_string_append(text, "\\u003C");
        else
            g_string_append_c(text, bytes[i]);
    }
    return 0;
}

char *json_text(const json_t *json, bool is_compact)
{
    GString *text = g_string_new(NULL);
    json_dump_callback(json, append_without_tags, text,
                       (is_compact ? JSON_COMPACT : JSON_INDENT(2)) | JSON_ENSURE_ASCII |
                           JSON_REAL_PRECISION(7));
    return g_string_free(g_string_append_c(text, '\n'), false);
}
