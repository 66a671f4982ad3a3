/* A file given to render or diff: gzip, folded stacks, and the names of their frames. */

#include "base/fd.h"
#include "format/bounds.h"
#include "format/folded/writer.h"
#include "format/import/profile_file.h"
#include "report/diff/diff.h"
#include "tests/fuzz/fuzz.h"

#include <zlib.h>

static Recording *read_bytes(const void *data, size_t size)
{
    scoped_fd int fd = fuzz_file(data, size);
    g_autoptr(GError) error = NULL;
    Recording *recording =
        profile_file_read(fd, "file", (StatedMeasure){0}, &(FileNotes){0}, &error);
    g_assert(recording ? !error : g_str_has_prefix(error->message, "file:"));
    return recording;
}

static void align_with_another(Recording *recording)
{
    static const char OTHER[] = "A.a;/lib/libz.so.1;f_[k] 1\n";
    g_autoptr(Recording) other = read_bytes(OTHER, strlen(OTHER));
    Recording *aligned[2];
    alignment_apply((Recording *[]){recording, other}, aligned);
    g_assert(aligned[0]->totals[EVENT_CPU].count == recording->totals[EVENT_CPU].count);
    recording_free(aligned[0]);
    recording_free(aligned[1]);
}

static void run(const uint8_t *data, size_t size)
{
    g_autoptr(Recording) recording = read_bytes(data, size);
    if (!recording || !recording_events(recording))
        return;
    for (Event event = 0; event < EVENT_COUNT; event++)
        g_assert(MAX(recording->totals[event].count, recording->totals[event].weight) <=
                 MAX_SAMPLE_COUNT);
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    if (!bounds_check(recording, NULL) || !bounds_check_folded(recording, true, true, NULL))
        return;

    g_autofree char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    folded_write(profiles->pdata[0], true, true, out);
    (void)fclose(out);
    g_assert(length > 0 && g_utf8_validate(text, (gssize)length, NULL));

    if (recording_events(recording) == EVENT_BIT(EVENT_CPU))
        align_with_another(recording);
    fuzz_reached_depth();
}

static void seed_gzip(const char *text)
{
    uint8_t packed[256];
    z_stream stream = {.next_in = (Bytef *)text,
                       .avail_in = strlen(text),
                       .next_out = packed,
                       .avail_out = sizeof packed};
    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, 16 + MAX_WBITS, 1, Z_DEFAULT_STRATEGY);
    deflate(&stream, Z_FINISH);
    fuzz_seed(packed, stream.total_out);
    deflateEnd(&stream);
}

static void write_seeds(void)
{
    FUZZ_SEED_TEXT("java;[main];clone3;Shop.main:12;[unknown java];vfs_read_[k] 3\n"
                   "java;[a b];[truncated];libz.so.1+0x5a30 2\n");
    FUZZ_SEED_TEXT("\xef\xbb\xbf[main tid=7];a/B.c(I)V_[0];A$$Lambda$2.0x7f.run_[i]\t4\r\n\r\n"
                   "[tid=8];thread_native_entry;[libc.so.6] 1.0");
    FUZZ_SEED_TEXT("# note\nxz-1/2;La/B:::c_[j];int[] a.B.c(int);main.T.f.func1 10101010\n 1\n");
    FUZZ_SEED_TEXT("a/B.c:1@2_[j];a.B$$Lambda.0x7f[]_[k] 524287\nf (a.py:3);g+12;a.B_[i] 524287\n");
    FUZZ_SEED_TEXT("java;a.B.c;[lock a.B] 3\njava;a.B.c;[idle] 4\n");
    seed_gzip("a;b 1\na;c 2\n");
}

FUZZ_TARGET(folded, .ci_runs = 4000)
