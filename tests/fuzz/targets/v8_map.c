/* V8's map as it grows: a sample has no name, or that of the last code put at its address. */

#include "base/clock.h"
#include "runtime/perf_map/code_map.h"
#include "runtime/perf_map/perf_map.h"
#include "tests/fuzz/fuzz.h"

#include <unistd.h>

#define FIRST_LINE "1 1 Builtin:Abort\n"

static PerfMap *lines_of(const char *text)
{
    PerfMap *lines = perf_map_new();
    perf_map_parse(lines, text, strlen(text));
    return lines;
}

static const char *newest_name(const PerfMap *lines, uint64_t address)
{
    for (size_t i = perf_map_line_count(lines); i-- > 0;) {
        const CodeRange *line = perf_map_line(lines, i);
        if (line->start <= address && address < line->end)
            return line->name;
    }
    return NULL;
}

/* `written` has the lines from before the sample. No sample is in code that has no line yet. */
static void check_sample(CodeMap *map, const PerfMap *written, uint64_t address, uint64_t time_ns)
{
    const char *expected = newest_name(written, address);
    const NamedCode *found = code_map_find(map, NULL, address, time_ns);
    if (!expected || !found)
        return;
    assert_one_line(found->code.name);
    g_assert(strstr(expected, found->code.name));
    if (found->code.has_known_prologue)
        fuzz_reached_depth();
}

static void check_edges(CodeMap *map, const PerfMap *written, uint64_t time_ns)
{
    for (size_t i = 0; i < perf_map_line_count(written); i++) {
        const CodeRange *line = perf_map_line(written, i);
        const uint64_t edges[] = {line->start - 1, line->start, line->end - 1, line->end};
        for (size_t edge = 0; edge < G_N_ELEMENTS(edges); edge++)
            check_sample(map, written, edges[edge], time_ns);
    }
}

/* The first part is written before a sample, and the second before the next. Both come late. */
static void run(const uint8_t *data, size_t size)
{
    g_auto(GStrv) parts = fuzz_texts(data, size, 2);
    g_autofree char *early_text = g_strconcat(FIRST_LINE, parts[0], NULL);
    g_autofree char *all_text = g_strconcat(early_text, parts[1], NULL);
    g_autoptr(PerfMap) early = lines_of(early_text);
    g_autoptr(PerfMap) all = lines_of(all_text);
    int fd = fuzz_file(early_text, strlen(early_text));
    CodeMap *map = code_map_open(fd, NULL);
    uint64_t early_ns = clock_now_ns();
    check_edges(map, early, early_ns);

    fuzz_pass_time(SECOND_NS);
    g_assert(pwrite(fd, all_text, strlen(all_text), 0) > 0);
    check_edges(map, all, clock_now_ns());
    check_edges(map, early, early_ns);
    code_map_unref(map);
}

static void write_seeds(void)
{
    FUZZ_SEED_TEXT("1000 40 JS:~main app.js:1:1\n1040 20 RegExp:\xc3\xa9+\n2000 8 JS:*h\0"
                   "ot app.js:3:14\n1010 40 LazyCompile:^later app.js:9:1\n");
}

FUZZ_TARGET(v8_map, .ci_runs = 4000)
