/* HotSpot's compressed numbers and line tables, in the encodings before and from JDK 20. */

#include "runtime/hotspot/stream.h"
#include "tests/fuzz/fuzz.h"

static void check(Stream stream)
{
    for (uint32_t index = 0; index < 1000; index += 37) {
        if (stream_find_line(stream, index))
            fuzz_reached_depth();
    }
    while (stream.next < stream.end) {
        const uint8_t *before = stream.next;
        stream_number(&stream);
        g_assert(stream.next > before && stream.next - before <= STREAM_MAX_NUMBER_BYTES);
    }
    g_assert(stream.next == stream.end && stream_number(&stream) == 0);
}

static void run(const uint8_t *data, size_t size)
{
    check(stream_over(data, size, 17));
    check(stream_over(data, size, 21));
}

static void write_seeds(void)
{
    FUZZ_SEED_TEXT("\xff\x02\xc8\x03\x21\x42\xff\x51\x05\xff\xff\xff\xff\xff\xff\x02\x00");
}

FUZZ_TARGET(stream, .ci_runs = 15000)
