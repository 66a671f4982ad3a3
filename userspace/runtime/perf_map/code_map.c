/*
 * V8 writes a line before its code can run, and reuses the memory of dead code. A map has no clock,
 * so a line that covers another's addresses names only samples from after it was read.
 */
#include "runtime/perf_map/code_map.h"

#include "base/clock.h"
#include "runtime/perf_map/perf_map.h"

#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#define CHUNK_BYTES (64 << 10)
#define MAX_CHUNKS_PER_SAMPLE 16
#define MAX_NAME_BYTES 1024
#define MAX_KEPT_BYTES (32 << 20) /* by all maps together */
#define BYTES_PER_NODE 64         /* of the tree and the allocator */

/* Without a name, it is what later code has left of dead code. */
typedef struct {
    CodeRange range;
    uint64_t sure_from_ns;
    V8CodeKind kind;
    char text[];
} Region;

struct V8CodeMap {
    int fd;
    off_t offset;
    bool is_in_long_line;
    uint64_t complete_until_ns; /* all lines from before this have been read */
    uint64_t read_for_ns;       /* the last sample that made it read */
    bool has_forgotten;         /* so any address may have been used */
    GTree *regions;
    size_t kept_bytes;
};

static GList *all_maps;
static size_t all_kept_bytes;

/* "JS:*main app.js:3:14" is named by what follows the mark of its tier. */
static V8Code parse_name(const char *name)
{
    static const char *const tags[] = {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"};
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++) {
        if (!g_str_has_prefix(name, tags[i]))
            continue;
        const char *mark = name + strlen(tags[i]);
        const char *rest = mark + strspn(mark, "~^+*'");
        V8CodeKind kind = *mark == '~'         ? V8_INTERPRETED
                          : strspn(mark, "^*") ? V8_COMPILED
                                               : V8_OTHER;
        return (V8Code){rest + (*rest == ' '), kind};
    }
    return (V8Code){name, V8_OTHER};
}

static size_t region_size(size_t name_length)
{
    return sizeof(Region) + name_length + 1;
}

static void book(V8CodeMap *map, ssize_t bytes)
{
    map->kept_bytes += bytes;
    all_kept_bytes += bytes;
}

static void add_region(V8CodeMap *map, CodeRange range, uint64_t sure_from_ns, V8CodeKind kind)
{
    if (range.start >= range.end)
        return;
    size_t length = range.name ? strnlen(range.name, MAX_NAME_BYTES) : 0;
    Region *region = g_malloc0(region_size(length));
    *region = (Region){range, sure_from_ns, kind};
    region->range.name = length ? memcpy(region->text, range.name, length) : NULL;
    book(map, region_size(length) + BYTES_PER_NODE);
    g_tree_insert(map->regions, region, region);
}

/* Returns whether other code had been in the range. */
static bool clear_range(V8CodeMap *map, const CodeRange *range)
{
    bool was_used = false;
    for (const Region *old; (old = g_tree_lookup(map->regions, range)); was_used = true) {
        CodeRange dead = old->range;
        book(map, -(region_size(strlen(old->text)) + BYTES_PER_NODE));
        g_tree_remove(map->regions, old);
        add_region(map, (CodeRange){dead.start, range->start, NULL}, 0, V8_OTHER);
        add_region(map, (CodeRange){range->end, dead.end, NULL}, 0, V8_OTHER);
    }
    return was_used;
}

static void empty_largest_map(void)
{
    V8CodeMap *largest = all_maps->data;
    for (GList *link = all_maps; link; link = link->next) {
        if (((V8CodeMap *)link->data)->kept_bytes > largest->kept_bytes)
            largest = link->data;
    }
    g_tree_remove_all(largest->regions);
    book(largest, -largest->kept_bytes);
    largest->has_forgotten = true;
}

static void add_line(V8CodeMap *map, CodeRange line, uint64_t read_ns)
{
    if (all_kept_bytes > MAX_KEPT_BYTES)
        empty_largest_map();
    V8Code code = parse_name(line.name);
    line.name = code.name;
    bool was_used = clear_range(map, &line);
    add_region(map, line, was_used || map->has_forgotten ? read_ns : 0, code.kind);
}

/* Returns the bytes used. A line that is longer than a chunk, as of a regexp, is cut. */
static size_t parse_chunk(V8CodeMap *map, char *chunk, size_t length, PerfMap *lines)
{
    const char *newline = memchr(chunk, '\n', length);
    if (map->is_in_long_line) {
        map->is_in_long_line = !newline;
        return newline ? (size_t)(newline + 1 - chunk) : length;
    }
    map->is_in_long_line = !newline && length == CHUNK_BYTES;
    if (map->is_in_long_line)
        chunk[length - 1] = '\n';
    return perf_map_parse(lines, chunk, length);
}

static void read_on(V8CodeMap *map)
{
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    for (int i = 0; i < MAX_CHUNKS_PER_SAMPLE; i++) {
        uint64_t asked_ns = clock_now_ns();
        ssize_t length = pread(map->fd, chunk, CHUNK_BYTES, map->offset);
        uint64_t read_ns = clock_now_ns();
        if (length < 0)
            return;
        g_autoptr(PerfMap) lines = perf_map_new();
        size_t used = parse_chunk(map, chunk, length, lines);
        if (used == 0) {
            map->complete_until_ns = asked_ns;
            return;
        }
        map->offset += (off_t)used;
        for (size_t line = 0; line < perf_map_line_count(lines); line++)
            add_line(map, *perf_map_line(lines, line), read_ns);
    }
}

/*
 * Other runtimes' code need not keep a frame pointer. Nor will a map without builtins do, as under
 * --perf-basic-prof-only-functions: code that has no line would get the name of dead code.
 */
static bool is_written_by_v8(int fd)
{
    char start[2 * MAX_NAME_BYTES];
    ssize_t length = pread(fd, start, sizeof start, 0);
    g_autoptr(PerfMap) lines = perf_map_new();
    perf_map_parse(lines, start, MAX(length, 0));
    const char *name = perf_map_line_count(lines) ? perf_map_line(lines, 0)->name : "";
    return g_str_has_prefix(name, "Builtin:");
}

V8CodeMap *v8_code_map_new(int fd)
{
    if (!is_written_by_v8(fd)) {
        close(fd);
        return NULL;
    }
    V8CodeMap *map = g_new(V8CodeMap, 1);
    *map =
        (V8CodeMap){.fd = fd, .regions = g_tree_new_full(code_range_compare, NULL, NULL, g_free)};
    all_maps = g_list_prepend(all_maps, map);
    return map;
}

void v8_code_map_free(V8CodeMap *map)
{
    all_maps = g_list_remove(all_maps, map);
    book(map, -map->kept_bytes);
    g_tree_unref(map->regions);
    close(map->fd);
    g_free(map);
}

V8Code v8_code_map_find(V8CodeMap *map, uint64_t address, uint64_t time_ns)
{
    if (map->complete_until_ns < time_ns && map->read_for_ns != time_ns) {
        map->read_for_ns = time_ns;
        read_on(map);
    }
    if (map->complete_until_ns < time_ns || address == UINT64_MAX)
        return (V8Code){0};
    const Region *region = g_tree_lookup(map->regions, &(CodeRange){address, address + 1, NULL});
    bool is_sure = region && region->sure_from_ns <= time_ns;
    return is_sure ? (V8Code){region->range.name, region->kind} : (V8Code){0};
}
