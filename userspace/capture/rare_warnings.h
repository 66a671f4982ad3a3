/* Warnings of troubles that last, or that a container can repeat at will. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    GPtrArray *warnings; /* where they go; the rest starts as zero */
    GHashTable *given;
    uint64_t hour_began_ns;
} RareWarnings;

/* Each text is passed on once in an hour, and only so many texts are. */
void rare_warnings_add(RareWarnings *rare, const char *text);
void rare_warnings_clear(RareWarnings *rare);
