/* The frames that a file's locations stand for. */
#pragma once

#include "format/pprof/unpacked.h"

typedef struct Locations Locations;

/* `is_ours` says that we wrote the file, though another tool may have rewritten it. */
Locations *locations_new(Unpacked *file, bool is_ours, Recording *recording);
void locations_free(Locations *locations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Locations, locations_free)

/* A location without lines is one frame, named by its address. */
static inline size_t location_frame_count(const Pprof__Location *location)
{
    return MAX(location->n_lines, 1);
}

/*
 * Appends the FrameIds of the location at `index` to `frames`, root first. `leaf_of` is the event
 * of the stack if the location is its last, else EVENT_COUNT.
 */
bool locations_append(Locations *locations, size_t index, Event leaf_of, GArray *frames,
                      GError **error);
