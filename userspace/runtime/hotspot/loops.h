/*
 * Finds the loops around an instruction. Where the JIT recorded positions only at safepoints, a
 * loop's poll still tells which inlined method all of the loop belongs to.
 */
#pragma once

#include "runtime/hotspot/positions.h"

#include <stdbool.h>

/* A part of an nmethod's code. Loops that leave it are not found. */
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
