/* A perf map, read at once and in pieces, and written out again. */

#include "runtime/perf_map/perf_map.h"
#include "tests/fuzz/fuzz.h"

#define PIECE_BYTES 7

static PerfMap *parse_in_pieces(const char *text, size_t size)
{
    PerfMap *map = perf_map_new();
    for (size_t used = 0, end = 0; end < size;) {
        end = MIN(size, end + PIECE_BYTES);
        g_autofree char *piece = g_memdup2(text + used, end - used);
        used += perf_map_parse(map, piece, end - used);
        perf_map_forget_lines(map);
    }
    return map;
}

/* A line that is written out overlaps no other, and was either alone in the input or the newest. */
static void check_line(const char *line, PerfMap *whole, PerfMap *pieces, PerfMap *current)
{
    assert_one_line(line);
    char *rest = NULL;
    uint64_t start = g_ascii_strtoull(line, &rest, 16);
    uint64_t last = start + g_ascii_strtoull(rest, &rest, 16) - 1;
    const char *name = rest + 1;
    g_assert_cmpstr(perf_map_find_unambiguous(current, start), ==, name);
    g_assert_cmpstr(perf_map_find_unambiguous(current, last), ==, name);
    const char *found = perf_map_find_unambiguous(whole, last);
    g_assert(!found || strcmp(found, name) == 0);
    g_assert_cmpstr(perf_map_find_unambiguous(pieces, last), ==, found);
    fuzz_reached_depth();
}

static void run(const uint8_t *data, size_t size)
{
    g_autoptr(PerfMap) whole = perf_map_new();
    size_t used = perf_map_parse(whole, (const char *)data, size);
    g_assert(used <= size && !memchr(data + used, '\n', size - used));
    g_autoptr(PerfMap) pieces = parse_in_pieces((const char *)data, size);

    g_autoptr(GString) text = perf_map_format_current(whole);
    g_autoptr(PerfMap) current = perf_map_new();
    g_assert(perf_map_parse(current, text->str, text->len) == text->len);
    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
    for (char **line = lines; *line && **line; line++)
        check_line(*line, whole, pieces, current);
}

static void write_seeds(void)
{
    FUZZ_SEED_TEXT("0 1 [written by jprof-bpf]\n1000 20 [stub] Interpreter\n0x2000 0x10 A.b\n"
                   "2000 10 A.b\n2008 40 A.\xf0\x9f\x98\x80\nfffffffffffffff0 f Z.z\n3000 8 cut");
}

FUZZ_TARGET(perf_map, .ci_runs = 8000)
