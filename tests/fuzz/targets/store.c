/* A file name in a store, and its two markers, which its owner can write and root then reads. */

#include "agent/store/ages.h"
#include "base/fd.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>

#define ID "\"01234567-89ab-4def-8123-456789abcdef\""

static void run(const uint8_t *data, size_t size)
{
    g_auto(GStrv) texts = fuzz_texts(data, size, 3);
    fuzz_write(MARKER_FILE, texts[1], strlen(texts[1]));
    fuzz_write(PROGRESS_FILE, texts[2], strlen(texts[2]));
    scoped_fd int folder = open(fuzz_folder(), O_RDONLY | O_DIRECTORY);
    Marker marker;
    StoredWindow window;
    if (!marker_read(folder, "store", &marker, NULL) || !stored_window_parse(texts[0], &window))
        return;
    g_assert(*marker.id ? g_uuid_string_is_valid(marker.id) : !marker.is_sound);
    g_autofree char *name = stored_window_name(&window);
    g_assert_cmpstr(name, ==, texts[0]);

    Moment now = {"boot", .unix_ms = INT64_C(1800000000000), .boot_ms = 1000};
    g_assert(ages_latest_end_ms(&marker.steady, &window, &now, now.boot_ms) <= now.boot_ms);
    ages_note_window(&marker.steady, &window, &now);
    g_assert(ages_step_ms(&marker.steady, &now) == 0);
    if (marker.is_sound && marker.last_sequence > 0)
        fuzz_reached_depth();
}

static void write_seeds(void)
{
    FUZZ_SEED_TEXT("000000000042-20261231T043953.123Z-15000ms.pb.gz\0{\"format\":1,\"id\":" ID "}\0"
                   "{\"format\":1,\"id\":" ID ",\"last_sequence\":42,\"boot_id\":\"boot\","
                   "\"boot_unix_ms\":1798691456504,\"steady_since_sequence\":1}");
}

FUZZ_TARGET(store, .ci_runs = 1500)
