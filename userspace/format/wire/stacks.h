/* A window's stacks as backends get them: rooted and named as in reports, and of a bounded size. */
#pragma once

#include "base/interner.h"
#include "profile/model.h"

/* Pyroscope's default. It cuts deeper stacks without a mark, which blames the wrong frame. */
#define WIRE_MAX_DEPTH 1000
#define WIRE_MAX_NAME_BYTES 16384
#define WIRE_MAX_STACK_BYTES (256 * 1024)

/* No encoding of a location with a new function takes more, beside the text itself. */
#define WIRE_LOCATION_BYTES 64

/* The samples of one series, added up by stack. */
typedef struct {
    Profile *profile; /* has the stacks; its own samples do not count */
    GArray *samples;  /* of StoredSample, without times or labels */
    Interner *keys;   /* of those samples; the ids are their indexes */
} WireSums;

/* Translates a window's stacks into those of another recording. */
typedef struct {
    const Recording *window;
    Recording *recording;
    uint32_t *frames;      /* by a FrameId of the window: that in `recording` + 1, or 0 */
    uint32_t *frame_bytes; /* likewise: the most that it adds to a request */
} WireStacks;

WireStacks wire_stacks_new(Recording *window);
void wire_stacks_clear(WireStacks *stacks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WireStacks, wire_stacks_clear)

WireSums wire_sums_new(WireStacks *stacks, Measure measure);
void wire_sums_clear(WireSums *sums);

/* The sum that a sample of the window belongs to. It stays in place until the next call. */
StoredSample *wire_sums_find(WireSums *sums, WireStacks *stacks, const Profile *profile,
                             const StoredSample *sample);
