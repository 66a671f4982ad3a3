/* Unwind rows for Go's frames, whose shape depends on the architecture. */
#pragma once

#include "runtime/native/unwind_rule.h"

#include <glib.h>
#include <stdint.h>

/* Code over which a frame keeps its size. */
typedef struct {
    uint64_t start;
    uint32_t length;
    uint32_t size;
    uint32_t size_before;
    const uint8_t *code; /* `length` bytes, or NULL if the file lacks them */
    bool is_all;         /* of its function */
} GoStretch;

static inline void go_add_row(GArray *rows, uint64_t address, struct unwind_rule rule)
{
    union unwind_row row = {.address = address, .rule = rule};
    g_array_append_val(rows, row);
}

void go_add_ordinary_rows(GArray *rows, GoStretch stretch);

/*
 * For a function that runs on another stack for a while, and keeps fp. Where asmcgocall has called
 * C, fp may be stale: a callback can move the goroutine's stack. So the rule for that one return
 * address goes by what asmcgocall itself saved, and has an fp_slot to say so.
 */
void go_add_visitor_rows(GArray *rows, GoStretch stretch);
