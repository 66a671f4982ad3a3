/* /proc/PID/maps. Lines out of order take the same way as mappings that replace others. */

#include "system/process/mappings.h"
#include "tests/fuzz/fuzz.h"

static void run(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    g_autoptr(Mappings) parent = mappings_parse(text);
    g_autoptr(Mappings) mappings = mappings_inherit(parent);
    g_clear_pointer(&parent, g_array_unref);
    for (guint i = 0; i < mappings->len; i++) {
        const Mapping *mapping = mappings_at(mappings, i);
        g_assert(mapping->start < mapping->end && (i == 0 || mapping[-1].end <= mapping->start));
        g_assert(mappings_find(mappings, mapping->start) == mapping);
        g_assert(mappings_find(mappings, mapping->end - 1) == mapping);
        g_assert(mappings_find(mappings, mapping->end) != mapping);
        g_assert(mapping_same_placement(mapping, mapping));
        g_assert(strstr(text, mapping->path) && !strchr(mapping->path, '\n'));
        g_assert(!strchr(mapping_file_name(mapping), '/'));
        fuzz_reached_depth();
    }
}

static void write_seeds(void)
{
    FUZZ_SEED_TEXT("1000-2000 r--p 00000000 fe:00 11  /bin/app\n"
                   "2000-9000 r-xp 00001000 fe:00 11  /bin/app\n"
                   "4000-5000 rwxp 00000000 00:00 0 \n"
                   "8000-a000 r-xp 00002000 00:2a 12  /my app/libjvm.so (deleted)\n"
                   "b000-c000 r-xp 00000000 00:00 0   [vdso]\n");
}

FUZZ_TARGET(maps, .ci_runs = 15000)
