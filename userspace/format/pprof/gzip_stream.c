#include "format/pprof/gzip_stream.h"

#include <zlib.h>

#define CHUNK_BYTES 65536
#define WITH_GZIP_HEADER 16
#define COMPRESSION_LEVEL 4 /* the default takes nearly twice as long, to save 3% */

struct GzipStream {
    FILE *out;
    z_stream zlib;
    GByteArray *pending;
};

GzipStream *gzip_stream_new(FILE *out)
{
    GzipStream *stream = g_new(GzipStream, 1);
    *stream = (GzipStream){.out = out, .pending = g_byte_array_new()};
    if (deflateInit2(&stream->zlib, COMPRESSION_LEVEL, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER,
                     MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory in zlib");
    return stream;
}

static void compress_pending(GzipStream *stream, int flush)
{
    stream->zlib.next_in = stream->pending->data;
    stream->zlib.avail_in = stream->pending->len;
    uint8_t chunk[CHUNK_BYTES];
    do {
        stream->zlib.next_out = chunk;
        stream->zlib.avail_out = sizeof chunk;
        deflate(&stream->zlib, flush);
        fwrite(chunk, 1, sizeof chunk - stream->zlib.avail_out, stream->out);
    } while (stream->zlib.avail_out == 0);
    g_byte_array_set_size(stream->pending, 0);
}

void gzip_stream_add(GzipStream *stream, const ProtobufCMessage *message)
{
    guint used = stream->pending->len;
    g_byte_array_set_size(stream->pending, used + protobuf_c_message_get_packed_size(message));
    protobuf_c_message_pack(message, stream->pending->data + used);
    if (stream->pending->len >= CHUNK_BYTES)
        compress_pending(stream, Z_NO_FLUSH);
}

void gzip_stream_finish(GzipStream *stream)
{
    compress_pending(stream, Z_FINISH);
    deflateEnd(&stream->zlib);
    g_byte_array_unref(stream->pending);
    g_free(stream);
}
