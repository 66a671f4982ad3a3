#include "format/wire/format.h"

#define ELLIPSIS "…"

static const WireFormat *const FORMATS[] = {&PYROSCOPE_FORMAT, &OTLP_FORMAT};

const WireFormat *wire_format_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
        if (strcmp(FORMATS[i]->name, name) == 0)
            return FORMATS[i];
    }
    return NULL;
}

char *wire_text(const char *text, size_t max_bytes)
{
    char *valid = g_utf8_make_valid(text, -1);
    if (strlen(valid) > max_bytes) {
        char *first_lost = g_utf8_prev_char(valid + max_bytes - strlen(ELLIPSIS) + 1);
        memcpy(first_lost, ELLIPSIS, sizeof ELLIPSIS);
    }
    return valid;
}
