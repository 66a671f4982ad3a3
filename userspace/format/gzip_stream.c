#include "format/gzip_stream.h"

#include <stdbool.h>
#include <zlib.h>

#define CHUNK_BYTES 65536
#define WITH_GZIP_HEADER 16

struct GzipStream {
    FILE *out;
    GString *result; /* if there is no `out` */
    z_stream zlib;
    GString *pending;
};

GzipStream *gzip_stream_new(FILE *out, int level)
{
    GzipStream *stream = g_new(GzipStream, 1);
    *stream = (GzipStream){out, out ? NULL : g_string_new(NULL), .pending = g_string_new(NULL)};
    if (deflateInit2(&stream->zlib, level, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory in zlib"); /* as g_malloc() would; nothing else can go wrong */
    return stream;
}

static void compress_pending(GzipStream *stream, int flush)
{
    stream->zlib.next_in = (Bytef *)stream->pending->str;
    stream->zlib.avail_in = stream->pending->len;
    do {
        char chunk[CHUNK_BYTES];
        stream->zlib.next_out = (Bytef *)chunk;
        stream->zlib.avail_out = sizeof chunk;
        deflate(&stream->zlib, flush);
        size_t length = sizeof chunk - stream->zlib.avail_out;
        if (stream->out)
            fwrite(chunk, 1, length, stream->out);
        else
            g_string_append_len(stream->result, chunk, (gssize)length);
    } while (stream->zlib.avail_out == 0);
    g_string_truncate(stream->pending, 0);
}

GString *gzip_stream_bytes(GzipStream *stream)
{
    if (stream->pending->len >= CHUNK_BYTES)
        compress_pending(stream, Z_NO_FLUSH);
    return stream->pending;
}

void gzip_stream_add(GzipStream *stream, const ProtobufCMessage *message)
{
    GString *bytes = gzip_stream_bytes(stream);
    size_t used = bytes->len;
    g_string_set_size(bytes, used + protobuf_c_message_get_packed_size(message));
    protobuf_c_message_pack(message, (uint8_t *)bytes->str + used);
}

GBytes *gzip_stream_finish(GzipStream *stream)
{
    compress_pending(stream, Z_FINISH);
    GBytes *result = stream->result ? g_string_free_to_bytes(stream->result) : NULL;
    deflateEnd(&stream->zlib);
    g_string_free(stream->pending, true);
    g_free(stream);
    return result;
}
