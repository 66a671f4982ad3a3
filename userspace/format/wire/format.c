#include "format/wire/format.h"

static const WireFormat *const FORMATS[] = {&PYROSCOPE_FORMAT, &OTLP_FORMAT};

const WireFormat *wire_format_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
        if (strcmp(FORMATS[i]->name, name) == 0)
            return FORMATS[i];
    }
    return NULL;
}
