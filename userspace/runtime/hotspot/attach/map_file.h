/* A JVM's /tmp/perf-PID.map: opening, reading and removing it, and leaving it for perf. */
#pragma once

#include "base/clock.h"
#include "jvmhelper/control.h"
#include "runtime/hotspot/attach/job.h"

/* Code runs for up to 32 ms before the helper hears of it; this allows twice that. */
#define EVENT_LAG_NS (64 * MILLISECOND_NS)

#define FOREIGN_MAP_REASON                                                                         \
    "another tool wrote the perf map in its /tmp; remove that file if it is no longer needed"
#define MAP_IN_USE_REASON                                                                          \
    "the perf map in its /tmp is in use for another collector, or for a JVM with the same pid; "   \
    "give each container a /tmp of its own"

/* Fills in FD_MAP, if the file is the one that the helper says it writes. */
bool map_file_open(Job *job, uint64_t inode, GError **error);

bool map_file_has_marker(int fd);

/* A line for all code that the JVM has now. For children only, as it can take seconds. */
GString *map_file_list_memory(const Job *job);

/* Appends them to FD_MAP, if that still has nothing but its marker. Returns 0 or an errno. */
int map_file_add_listing(const Job *job, const GString *listing);

/* True if there is no file, or it is FD_MAP and ours, or jprof-bpf left it and nobody uses it. */
bool map_file_may_be_replaced(Job *job, GError **error);

/* Unlinks the file if it is still FD_MAP. */
void map_file_remove(const Job *job);

/*
 * Leaves a listing of memory, or else FD_MAP without superseded lines, if the file may be replaced.
 * FD_MAP becomes the new file. While that is open, a JVM with the same pid and /tmp cannot replace
 * it.
 */
bool map_file_keep(Job *job, GError **error);

/* Names code from the map that a helper is writing, for the times at which that map is true. */
typedef struct MapReader MapReader;

/* Borrows `fd` and `control`. The map with that generation has held all code since `from_ns`. */
MapReader *map_reader_new(int fd, const ControlPage *control, uint32_t generation,
                          uint64_t from_ns);
void map_reader_free(MapReader *reader);

/* NULL unless the name is certain. The JVM is known to have lived until `alive_ns`. */
const char *map_reader_name(MapReader *reader, uint64_t address, uint64_t time_ns,
                            uint64_t alive_ns);
