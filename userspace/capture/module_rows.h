/* Keeps the unwind rows of the loaded modules in BPF's tables, as far as those have room. */
#pragma once

#include "capture/process.h"
#include "capture/symbolize/symbolizer.h"

/* The first two are not owned. The rest starts as zero. */
typedef struct {
    ProcessServices *services;
    Symbolizer *symbolizer;
    GQueue unplaced;   /* the modules whose rows wait for room */
    bool have_changed; /* so that processes' tables are out of date; the caller resets it */
} ModuleRows;

/* For module_cache_new(). */
ModuleHooks module_rows_hooks(ModuleRows *rows);

/* Drops modules that are out of use, and gives their room to those that wait. */
void module_rows_sweep(ModuleRows *rows, uint64_t now_ns);
