/* Writes messages through gzip. Messages of one type in a row are read as one, merged. */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>
#include <stdio.h>

typedef struct GzipStream GzipStream;

GzipStream *gzip_stream_new(FILE *out);
void gzip_stream_add(GzipStream *stream, const ProtobufCMessage *message);

/* Writes what is left, and frees the stream. */
void gzip_stream_finish(GzipStream *stream);
