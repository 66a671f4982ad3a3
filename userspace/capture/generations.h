/* Numbers for the states of processes. A busy host uses up 32 bits of them within weeks. */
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
