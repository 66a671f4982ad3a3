#include "base/terminal_text.h"

#include <glib.h>
#include <stdbool.h>

static bool is_harmless(gunichar character)
{
    switch (g_unichar_type(character)) {
    case G_UNICODE_CONTROL: /* C0, DEL and C1 */
    case G_UNICODE_FORMAT:  /* such as the overrides of writing direction */
    case G_UNICODE_LINE_SEPARATOR:
    case G_UNICODE_PARAGRAPH_SEPARATOR:
        return false;
    default:
        return true;
    }
}

char *terminal_text_clean(const char *bytes)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    GString *clean = g_string_new(NULL);
    for (const char *text = valid; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        g_string_append_unichar(clean, is_harmless(character) ? character : '?');
    }
    return g_string_free(clean, false);
}

static size_t first_character_width(const char *text)
{
    gunichar character = g_utf8_get_char(text);
    if (g_unichar_iszerowidth(character))
        return 0;
    return g_unichar_iswide(character) ? 2 : 1;
}

size_t terminal_text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += first_character_width(text);
    return width;
}

char *terminal_text_elide(const char *text, size_t width, size_t head_width)
{
    size_t remaining = terminal_text_width(text);
    if (remaining <= width)
        return g_strdup(text);

    const char *head_end = text;
    size_t used = 0;
    for (; used + first_character_width(head_end) <= head_width;
         head_end = g_utf8_next_char(head_end))
        used += first_character_width(head_end);

    const char *tail = text;
    for (; used + 1 + remaining > width; tail = g_utf8_next_char(tail))
        remaining -= first_character_width(tail);
    return g_strdup_printf("%.*s…%s", (int)(head_end - text), text, tail);
}
