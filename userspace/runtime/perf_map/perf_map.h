/* perf's map format: one `START SIZE name` line per piece of generated code, in order of birth. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* As the helper spells the name of code that is no method. */
#define PERF_MAP_STUB_PREFIX "[stub] "

typedef struct {
    uint64_t start;
    uint64_t end;
    const char *name;
} CodeRange;

/* For a GTree of disjoint ranges: those that overlap compare as equal. */
int code_range_compare(const void *left, const void *right, void *unused);

typedef struct PerfMap PerfMap;

PerfMap *perf_map_new(void);
void perf_map_free(PerfMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfMap, perf_map_free)

/* Ignores an empty or wrapping range. The name is copied, and made one line of valid UTF-8. */
void perf_map_add(PerfMap *map, uint64_t start, uint64_t size, const char *name);

size_t perf_map_line_count(const PerfMap *map);
const CodeRange *perf_map_line(const PerfMap *map, size_t index);
size_t perf_map_name_bytes(const PerfMap *map);

/* Adds the lines of `text`, skipping malformed ones. Returns the bytes used: whole lines only. */
size_t perf_map_parse(PerfMap *map, const char *text, size_t length);

/*
 * Names the code at `address`. A map has no clock, so this is NULL if any other line overlaps
 * the one that covers the address. Lines with one start and name count as one. The name is valid
 * until a line is added.
 */
const char *perf_map_find_unambiguous(PerfMap *map, uint64_t address);

/* Keeps only what look-ups need of the lines so far. They no longer count, and are not written. */
void perf_map_forget_lines(PerfMap *map);

/*
 * The map's text, without the lines that a later one overlaps: perf would prefer the older. A
 * stub's line loses only the overlap, since the JVM puts new stubs into blobs that hold older ones.
 */
GString *perf_map_format_current(PerfMap *map);
