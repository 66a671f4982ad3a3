/* gzread() does not fit: it drops what follows a gzip stream without a word. */
#include "format/input.h"

#include "format/bounds.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define CHUNK_SIZE 65536
#define LARGE_BYTES (32 << 20) /* from here on, malloc() always maps memory for one block alone */
#define GZIP_ONLY (16 + MAX_WBITS)

struct Input {
    int fd;
    bool is_gzip;
    bool is_inside_member; /* of gzip, so that the file must go on */
    bool has_ended;
    bool is_cut_short;
    z_stream stream; /* next_in and avail_in serve a plain file too */
    uint8_t raw[CHUNK_SIZE];
    uint64_t raw_bytes, plain_bytes;
    uint64_t file_bytes; /* 0 for a pipe */
    GString *plain;
    size_t consumed; /* of `plain` */
};

static bool check_size(uint64_t size, GError **error)
{
    return size <= MAX_INPUT_BYTES || fail(error, "it holds more than %d GiB", MAX_INPUT_GIB);
}

/* A short chunk is the last. */
static bool read_chunk(Input *input, GError **error)
{
    size_t length = 0;
    for (ssize_t count = 1; count > 0 && length < CHUNK_SIZE; length += count) {
        count = TEMP_FAILURE_RETRY(read(input->fd, input->raw + length, CHUNK_SIZE - length));
        if (count < 0)
            return fail_errno(error, "cannot read it");
    }
    input->stream.next_in = input->raw;
    input->stream.avail_in = length;
    input->raw_bytes += length;
    input->has_ended = length < CHUNK_SIZE;
    return check_size(input->raw_bytes, error);
}

Input *input_new(int fd, GError **error)
{
    g_autoptr(Input) input = g_new0(Input, 1);
    input->fd = fd;
    input->plain = g_string_new(NULL);
    struct stat status;
    input->file_bytes = fstat(fd, &status) == 0 ? status.st_size : 0;
    if (!check_size(input->file_bytes, error) || !read_chunk(input, error))
        return NULL;
    input->is_gzip = input->raw[0] == 0x1f && input->raw[1] == 0x8b;
    if (input->is_gzip && inflateInit2(&input->stream, GZIP_ONLY) != Z_OK)
        g_error("inflateInit2");
    return g_steal_pointer(&input);
}

void input_free(Input *input)
{
    if (input->is_gzip)
        inflateEnd(&input->stream);
    g_string_free(input->plain, true);
    g_free(input);
}

char *input_bytes(const Input *input, size_t *length)
{
    *length = input->plain->len - input->consumed;
    return input->plain->str + input->consumed;
}

void input_consume(Input *input, size_t length)
{
    input->consumed += length;
}

char *input_take(Input *input, size_t length)
{
    GString *all = g_string_erase(input->plain, 0, (gssize)input->consumed);
    input->consumed = 0;
    input->plain = g_string_new_len(all->str + length, (gssize)(all->len - length));
    return g_string_free(all, false);
}

bool input_is_cut_short(const Input *input)
{
    return input->is_cut_short;
}

static bool decompress_some(Input *input, GError **error)
{
    z_stream *stream = &input->stream;
    size_t start = input->plain->len;
    stream->next_out = (Bytef *)g_string_set_size(input->plain, start + CHUNK_SIZE)->str + start;
    stream->avail_out = CHUNK_SIZE;
    int status = inflate(stream, Z_NO_FLUSH);
    g_string_truncate(input->plain, input->plain->len - stream->avail_out);
    input->plain_bytes += input->plain->len - start;

    input->is_inside_member = status != Z_STREAM_END;
    input->is_cut_short = status == Z_BUF_ERROR;
    if (status == Z_STREAM_END)
        inflateReset(stream);
    else if (input->is_cut_short)
        return fail(error, "its gzip data is cut short; copy or download it again");
    else if (status != Z_OK)
        return fail(error, "its gzip data is damaged: %s", stream->msg ?: zError(status));
    return check_size(input->plain_bytes, error);
}

/* Faulting in small pages would take longer than reading the file. */
static void reserve_huge_pages(GString *plain, size_t length)
{
    size_t used = plain->len;
    g_string_truncate(g_string_set_size(plain, length), used);
    char *first_page = plain->str - (uintptr_t)plain->str % getpagesize();
    madvise(first_page, length, MADV_HUGEPAGE);
}

bool input_fill(Input *input, size_t length, GError **error)
{
    z_stream *stream = &input->stream;
    g_string_erase(input->plain, 0, (gssize)input->consumed);
    input->consumed = 0;
    size_t expected = MIN(length, input->file_bytes);
    if (expected >= MAX(LARGE_BYTES, input->plain->allocated_len))
        reserve_huge_pages(input->plain, expected);
    while (input->plain->len < length) {
        if (stream->avail_in == 0 && !input->has_ended && !read_chunk(input, error))
            return false;
        if (stream->avail_in == 0 && !input->is_inside_member)
            break;
        if (input->is_gzip && !decompress_some(input, error))
            return false;
        if (!input->is_gzip) {
            g_string_append_len(input->plain, (char *)stream->next_in, stream->avail_in);
            stream->avail_in = 0;
        }
    }
    return true;
}
