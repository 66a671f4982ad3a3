/*
 * Splits a window into parts that backends take, one for each request. Their stacks are rooted and
 * named as in reports, and of a bounded size.
 */
#pragma once

#include "format/pprof/writer.h"
#include "format/wire/labels.h"
#include "profile/recording.h"

/* Pyroscope's default. It cuts deeper stacks without a mark, which blames the wrong frame. */
#define WIRE_MAX_DEPTH 1000
#define WIRE_MAX_NAME_BYTES 16384
#define WIRE_MAX_STACK_BYTES (256 * 1024)

/* Uncompressed. It is half of the burst that Pyroscope's rate limiter allows by default. */
#define WIRE_MAX_REQUEST_BYTES (1024 * 1024)
#define WIRE_MAX_PART_SAMPLES 16000
#define PART_ID_BYTES 16

/* Some or all of the samples of one series. A backend sees it as a profile. */
typedef struct {
    const GArray *labels; /* of Label */
    PlainProfile content;
    uint8_t id[PART_ID_BYTES]; /* a UUID */
} Part;

/* Returns a request's body. */
typedef GBytes *(*PackPart)(const Part *part);

/* As WireFormat.encode. */
GPtrArray *parts_encode(Recording *window, const WindowOrigin *origin, LabelSpelling spelling,
                        PackPart pack);
