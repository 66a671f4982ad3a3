/* Compresses bytes as they come, into a file or into memory. */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>
#include <stdio.h>

#define GZIP_QUICK 4 /* the usual level takes nearly twice as long, to save 3% of a pprof file */
#define GZIP_USUAL 6

typedef struct GzipStream GzipStream;

/* With NULL for `out`, the result stays in memory. */
GzipStream *gzip_stream_new(FILE *out, int level);

/* Where to append the next bytes. Each call may first compress those that came before. */
GString *gzip_stream_bytes(GzipStream *stream);

/* Messages of one type in a row are read as one, merged. */
void gzip_stream_add(GzipStream *stream, const ProtobufCMessage *message);

/* Frees the stream. Returns the result, or NULL if that went to a file. */
GBytes *gzip_stream_finish(GzipStream *stream);
