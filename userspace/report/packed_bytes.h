/* The numbers and strings of packed_samples.h. viewer/model/packed_reader.js reads them. */
#pragma once

#include "base/interner.h"

#include <stdio.h>

/* Unsigned LEB128. */
void pack_number(GString *bytes, uint64_t number);

/* Its bytes and a NUL. */
void pack_string(GString *bytes, const char *text);

/* Their number, then each. */
void pack_strings(GString *bytes, const Interner *texts);

/* Writes base64 around zlib. */
typedef struct PackedStream PackedStream;

PackedStream *packed_stream_new(FILE *out);

/* Where to pack the next bytes. Each call may first write those that were packed before. */
GString *packed_stream_bytes(PackedStream *stream);

/* Writes what is left, and frees the stream. */
void packed_stream_finish(PackedStream *stream);
