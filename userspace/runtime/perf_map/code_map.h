/* The names of generated code, from the perf map that its runtime is writing. */
#pragma once

#include "runtime/perf_map/dialect.h"

typedef struct CodeMap CodeMap;

/*
 * Takes over the descriptor, which may be -1. `dialect` is the writer's, or NULL if the first line
 * is to tell. Returns NULL unless the map is of a known dialect.
 */
CodeMap *code_map_open(int fd, const Dialect *dialect);
void code_map_unref(CodeMap *map); /* takes NULL too */

const Dialect *code_map_dialect(const CodeMap *map);

typedef struct {
    Code code;
    FrameId id; /* these two start as 0, and are for the caller to keep the code's frame in */
    uint32_t id_round;
} NamedCode;

/*
 * The code that was at `address` at that time, by a process's own map and that of the ancestor from
 * which it has that page. Either may be NULL. The result is NULL if it is not sure, and lasts until
 * the next look-up in any map.
 */
NamedCode *code_map_find(CodeMap *map, CodeMap *ancestors, uint64_t address, uint64_t time_ns);
