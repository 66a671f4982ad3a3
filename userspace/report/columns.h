/* Tables for a terminal, and the amounts in them. */
#pragma once

#include "profile/measure.h"

#include <glib.h>
#include <stdint.h>

#define NO_VALUE "-"

/* Where a cell gives way if the table is too wide. */
typedef enum {
    ELIDE_NEVER,
    ELIDE_START,
    ELIDE_MIDDLE,
} Elision;

typedef struct {
    const char *heading;
    bool is_number;   /* so aligned to the right */
    bool is_optional; /* left out if every cell is NO_VALUE or empty */
    Elision elision;
} Column;

static inline GPtrArray *rows_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
}

/* Appends the headings and `rows`, each a GStrv of `count` cells of untrusted UTF-8. */
void columns_append(GString *text, const Column *columns, size_t count, const GPtrArray *rows);

/* A new string, as viewer/common/format.js makes it: `5.24 MiB`, `812 ms`, or a bare count. */
char *amount_format(uint64_t weight, Unit unit);

/* A new string. It rounds down, so that 100% means every sample. */
char *share_format(uint64_t part, uint64_t whole);

/* To the nearest tenth, as on the pages, but never up to 100%. */
char *share_format_nearest(uint64_t part, uint64_t whole);
