/* What jdk.ExecutionSample measures in a chunk. That depends on who wrote it, and on its settings.
 */
#pragma once

#include "format/jfr/chunk.h"

typedef enum {
    WRITER_JDK,
    WRITER_ASYNC_PROFILER,
    WRITER_OURS,
} JfrWriter;

typedef struct {
    JfrWriter writer;
    bool has_cpu;            /* those whose state is JFR_CPU_STATE, or all unless `has_wall` */
    bool has_wall;           /* the others */
    char other_event[64];    /* what they count instead of CPU time, or "" */
    double cpu_period_ns;    /* 0 if their number does not tell the time */
    uint64_t wall_period_ns; /* also of profiler.WallClockSample */
} Settings;

/* `settings` are those of the chunk before, which async-profiler does not repeat, or zeros. */
void settings_read(Settings *settings, Chunk *chunk);

/* Reads one of the chunk's `descriptions`. */
Record chunk_description(const Chunk *chunk, size_t index);
