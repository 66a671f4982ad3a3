/* Which of an nmethod's recorded positions (PcDescs) describe an address in its code. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Arrays of these are sorted by offset. A position describes the code that ends at its offset. */
typedef struct {
    uint32_t offset; /* from the code's start */
    uint32_t scope;  /* where its innermost scope is encoded; never 0 */
} Position;

/* 0 stands for the compiled method itself, at an unknown line. */
typedef struct {
    uint32_t before;
    uint32_t after;
} ScopePair;

/* The scope of the call that returns to `offset`, or of the poll that starts there; else 0. */
uint32_t positions_exactly_at(const GArray *positions, uint32_t offset);

/* The scopes of the positions on either side of the instruction at `offset`. */
ScopePair positions_around(const GArray *positions, uint32_t offset);
