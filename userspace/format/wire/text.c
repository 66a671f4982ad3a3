#include "format/wire/text.h"

#define ELLIPSIS "…"

char *wire_text(const char *text, size_t max_bytes)
{
    char *valid = g_utf8_make_valid(text, -1);
    if (strlen(valid) > max_bytes) {
        char *first_lost = g_utf8_prev_char(valid + max_bytes - strlen(ELLIPSIS) + 1);
        memcpy(first_lost, ELLIPSIS, sizeof ELLIPSIS);
    }
    return valid;
}
