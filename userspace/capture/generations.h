/*
 * Generations tell which state of a process a table, a cached rule or a sample belongs to.
 *
 * Rules and names are cached by address, but an address can change its meaning: the process calls
 * exec, its pid is used again, or it loads a library in another's place. Each of these gives it a
 * new generation, a number that no other process has. The number is part of the key of every cache,
 * in BPF and in the collector, so old entries stop matching and nothing has to be cleared. Mapping
 * code at unused addresses starts none.
 *
 * The collector learns of a change late, and BPF walks by the old tables until then. So each sample
 * carries the generation that it was walked with. If that was another program's, the sample loses
 * its user frames. If it is an earlier one of this program, the ranges that were replaced since
 * then (replacements.h) tell at which frame the stack must end.
 *
 * A busy host uses up 32 bits within weeks, so numbers are handed back and used again.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Starts as all zero. */
typedef struct {
    uint32_t last;
    GHashTable *in_use;
} Generations;

/* Never 0, nor one that is in use. */
uint32_t generations_take(Generations *generations);
void generations_return(Generations *generations, uint32_t generation);
