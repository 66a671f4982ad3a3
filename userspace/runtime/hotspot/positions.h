/* Which of an nmethod's recorded positions (PcDescs) describe an address in its code. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Arrays of these are sorted by offset. A position describes the code that ends at its offset. */
typedef struct {
    uint32_t offset;           /* from the code's start */
    uint32_t scope : 31;       /* where its innermost scope is encoded; never 0 */
    uint32_t is_jumped_to : 1; /* perhaps, so the code before it need not have run */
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

/*
 * The scope that is to pay for a sample at `offset`. An interrupt waits for a slow instruction to
 * end, so that is the one before, wherever it is sure to have run.
 */
uint32_t positions_blame(const GArray *positions, uint32_t offset);

/*
 * A part of an nmethod's code, to find the loops that stay within it. Where the JIT recorded
 * positions only at safepoints, a loop's poll still tells which inlined method all of the loop
 * belongs to.
 */
typedef struct {
    const uint8_t *bytes;
    uint32_t start; /* as the positions count */
    uint32_t size;
} CodeWindow;

/* Returns the scopes (uint32_t) of all polls in the code. */
GArray *loops_in(const CodeWindow *code, const GArray *positions);

/* Returns the scopes of the polls from which `offset` is reached again, and back. */
GArray *loops_around(const CodeWindow *code, const GArray *positions, uint32_t offset);

/* Whether `offset` is in a loop without a poll or a call, as a short counted one is. */
bool loops_hold_unpolled(const CodeWindow *code, const GArray *positions, uint32_t offset);
