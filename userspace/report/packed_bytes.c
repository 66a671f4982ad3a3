#include "report/packed_bytes.h"

#include <stdbool.h>
#include <zlib.h>

#define CHUNK_BYTES 16384

struct PackedStream {
    FILE *out;
    GString *pending;
    z_stream zlib;
    int base64_state, base64_save;
};

void pack_number(GString *bytes, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        g_string_append_c(bytes, (char)(number | 0x80));
    g_string_append_c(bytes, (char)number);
}

void pack_string(GString *bytes, const char *text)
{
    g_string_append_len(bytes, text, (gssize)strlen(text) + 1);
}

void pack_strings(GString *bytes, const Interner *texts)
{
    pack_number(bytes, interner_count(texts));
    for (guint i = 0; i < interner_count(texts); i++)
        pack_string(bytes, interner_key(texts, i));
}

PackedStream *packed_stream_new(FILE *out)
{
    PackedStream *stream = g_new(PackedStream, 1);
    *stream = (PackedStream){.out = out, .pending = g_string_new(NULL)};
    if (deflateInit(&stream->zlib, Z_DEFAULT_COMPRESSION) != Z_OK)
        g_error("out of memory in zlib"); /* as g_malloc() would; nothing else can go wrong */
    return stream;
}

static void write_pending(PackedStream *stream, int flush)
{
    stream->zlib.next_in = (Bytef *)stream->pending->str;
    stream->zlib.avail_in = stream->pending->len;
    do {
        uint8_t chunk[CHUNK_BYTES];
        stream->zlib.next_out = chunk;
        stream->zlib.avail_out = sizeof chunk;
        deflate(&stream->zlib, flush);
        char text[2 * CHUNK_BYTES];
        size_t length = g_base64_encode_step(chunk, sizeof chunk - stream->zlib.avail_out, false,
                                             text, &stream->base64_state, &stream->base64_save);
        fwrite(text, 1, length, stream->out);
    } while (stream->zlib.avail_out == 0);
    g_string_truncate(stream->pending, 0);
}

GString *packed_stream_bytes(PackedStream *stream)
{
    if (stream->pending->len >= CHUNK_BYTES)
        write_pending(stream, Z_NO_FLUSH);
    return stream->pending;
}

void packed_stream_finish(PackedStream *stream)
{
    write_pending(stream, Z_FINISH);
    char text[8];
    size_t length = g_base64_encode_close(false, text, &stream->base64_state, &stream->base64_save);
    fwrite(text, 1, length, stream->out);
    deflateEnd(&stream->zlib);
    g_string_free(stream->pending, true);
    g_free(stream);
}
