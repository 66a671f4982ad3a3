/* Names code from the map that a helper is writing, for the times at which that map is true. */
#pragma once

#include "base/clock.h"
#include "jvmhelper/control.h"

/* Code runs for up to 32 ms before the helper hears of it; this allows twice that. */
#define EVENT_LAG_NS (64 * MILLISECOND_NS)

typedef struct MapReader MapReader;

/* Borrows `fd` and `control`. The map with that generation has held all code since `from_ns`. */
MapReader *map_reader_new(int fd, const ControlPage *control, uint32_t generation,
                          uint64_t from_ns);
void map_reader_free(MapReader *reader);

/* NULL unless the name is certain. The JVM is known to have lived until `alive_ns`. */
const char *map_reader_name(MapReader *reader, uint64_t address, uint64_t time_ns,
                            uint64_t alive_ns);
