#include "runtime/perf_map/perf_map.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

struct PerfMap {
    GArray *lines; /* CodeRange, oldest first */
    GStringChunk *names;
    size_t name_bytes;
    GTree *regions;       /* of the first `indexed_lines` lines; see regions_add() */
    size_t indexed_lines; /* a map that is only written out is never indexed */
};

int code_range_compare(const void *left, const void *right, void *unused)
{
    const CodeRange *a = left;
    const CodeRange *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

/* One allocation, which holds the name too. */
static CodeRange *range_copy(const CodeRange *range)
{
    size_t name_size = range->name ? strlen(range->name) + 1 : 0;
    CodeRange *copy = g_malloc(sizeof *copy + name_size);
    *copy = *range;
    if (range->name)
        copy->name = memcpy(copy + 1, range->name, name_size);
    return copy;
}

static GTree *regions_new(void)
{
    return g_tree_new_full(code_range_compare, NULL, NULL, g_free);
}

/* The end may differ: JDK 11's events leave out the stubs that follow a method's instructions. */
static bool is_same_code(const CodeRange *a, const CodeRange *b)
{
    return a->start == b->start && g_strcmp0(a->name, b->name) == 0;
}

/*
 * Regions are disjoint: each is the union of lines that overlap, and has a name only if they are
 * all of the same code. Returns whether `line` was the first to cover any of its addresses.
 */
static bool regions_add(GTree *regions, const CodeRange *line)
{
    CodeRange *other = g_tree_lookup(regions, line);
    if (other && is_same_code(other, line) && other->end >= line->end)
        return false;

    bool is_first = !other;
    CodeRange merged = *line;
    for (; other; other = g_tree_lookup(regions, line)) {
        merged = (CodeRange){MIN(merged.start, other->start), MAX(merged.end, other->end),
                             is_same_code(other, line) ? merged.name : NULL};
        g_tree_remove(regions, other);
    }
    CodeRange *region = range_copy(&merged);
    g_tree_insert(regions, region, region);
    return is_first;
}

PerfMap *perf_map_new(void)
{
    PerfMap *map = g_new0(PerfMap, 1);
    map->lines = g_array_new(false, false, sizeof(CodeRange));
    map->names = g_string_chunk_new(4096);
    map->regions = regions_new();
    return map;
}

void perf_map_free(PerfMap *map)
{
    if (!map)
        return;
    g_array_unref(map->lines);
    g_string_chunk_free(map->names);
    g_tree_unref(map->regions);
    g_free(map);
}

static void add_line(PerfMap *map, uint64_t start, uint64_t size, const char *name, size_t length)
{
    if (start + size <= start || length == 0)
        return;
    g_autofree char *valid = g_utf8_make_valid(name, (gssize)length);
    for (char *at = valid; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = '_';
    /* Not interned: names can be chosen to collide in a hash table. */
    CodeRange line = {start, start + size, g_string_chunk_insert(map->names, valid)};
    g_array_append_val(map->lines, line);
    map->name_bytes += length;
}

void perf_map_add(PerfMap *map, uint64_t start, uint64_t size, const char *name)
{
    add_line(map, start, size, name, strlen(name));
}

size_t perf_map_line_count(const PerfMap *map)
{
    return map->lines->len;
}

const CodeRange *perf_map_line(const PerfMap *map, size_t index)
{
    return &g_array_index(map->lines, CodeRange, index);
}

size_t perf_map_name_bytes(const PerfMap *map)
{
    return map->name_bytes;
}

/* Takes a number and the space after it. The line's newline ends every scan. */
static bool take_hex_field(const char **cursor, uint64_t *value)
{
    const char *digits = *cursor;
    if (digits[0] == '0' && digits[1] == 'x')
        digits += 2;
    const char *at = digits;
    for (*value = 0; g_ascii_isxdigit(*at); at++)
        *value = *value << 4 | g_ascii_xdigit_value(*at);
    *cursor = at + 1;
    return at > digits && at - digits <= 16 && *at == ' ';
}

size_t perf_map_parse(PerfMap *map, const char *text, size_t length)
{
    size_t used = 0;
    while (used < length) {
        const char *at = text + used;
        const char *newline = memchr(at, '\n', length - used);
        if (!newline)
            break;
        uint64_t start = 0;
        uint64_t size = 0;
        if (take_hex_field(&at, &start) && take_hex_field(&at, &size))
            add_line(map, start, size, at, newline - at);
        used = newline + 1 - text;
    }
    return used;
}

static void index_lines(PerfMap *map)
{
    for (; map->indexed_lines < map->lines->len; map->indexed_lines++)
        regions_add(map->regions, &g_array_index(map->lines, CodeRange, map->indexed_lines));
}

void perf_map_forget_lines(PerfMap *map)
{
    index_lines(map);
    g_array_set_size(map->lines, 0);
    g_string_chunk_clear(map->names);
    map->name_bytes = 0;
    map->indexed_lines = 0;
}

const char *perf_map_find_unambiguous(PerfMap *map, uint64_t address)
{
    index_lines(map);
    if (address == UINT64_MAX)
        return NULL;
    const CodeRange *region = g_tree_lookup(map->regions, &(CodeRange){address, address + 1, NULL});
    return region ? region->name : NULL;
}

static void keep_uncovered_parts(GTree *regions, CodeRange rest, GArray *kept)
{
    while (rest.start < rest.end) {
        GTreeNode *node = g_tree_lower_bound(regions, &rest);
        const CodeRange *next = node ? g_tree_node_key(node) : NULL;
        CodeRange part = {rest.start, next ? MIN(next->start, rest.end) : rest.end, rest.name};
        if (part.start < part.end)
            g_array_append_val(kept, part);
        rest.start = next ? next->end : rest.end;
    }
}

GString *perf_map_format_current(PerfMap *map)
{
    g_autoptr(GTree) later = regions_new();
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(CodeRange)); /* newest first */
    for (size_t i = map->lines->len; i-- > 0;) {
        const CodeRange *line = perf_map_line(map, i);
        bool is_stub = g_str_has_prefix(line->name, PERF_MAP_STUB_PREFIX);
        if (is_stub)
            keep_uncovered_parts(later, *line, kept);
        if (regions_add(later, line) && !is_stub)
            g_array_append_vals(kept, line, 1);
    }

    GString *text = g_string_new(NULL);
    for (size_t i = kept->len; i-- > 0;) {
        const CodeRange *line = &g_array_index(kept, CodeRange, i);
        g_string_append_printf(text, "%" PRIx64 " %" PRIx64 " %s\n", line->start,
                               line->end - line->start, line->name);
    }
    return text;
}
