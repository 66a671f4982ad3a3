/*
 * A runtime writes a line before its code can run. A map has no clock, so lines that overlap need
 * care. If the runtime reuses addresses, the later line names only samples from after it was read.
 * If not, one of them is another process's, and neither names anything unless they agree.
 */
#include "runtime/perf_map/code_map.h"

#include "base/clock.h"
#include "base/fd.h"
#include "runtime/perf_map/perf_map.h"

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#define CHUNK_BYTES (64 << 10)
#define MAX_CHUNKS_PER_SAMPLE 16
#define MAX_NAME_BYTES 1024
#define MAX_KEPT_BYTES (32 << 20) /* by all maps together */
#define BYTES_PER_NODE 64         /* of the tree and the allocator */

/* One without a name marks addresses that were used: by dead code, or by lines that disagree. */
typedef struct {
    CodeRange range;
    uint64_t sure_from_ns;
    NamedCode named;
    char text[];
} Region;

struct CodeMap {
    const Dialect *dialect;
    int fd;
    dev_t device;
    ino_t inode;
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

static size_t region_size(size_t name_length)
{
    return sizeof(Region) + name_length + 1;
}

static void book(CodeMap *map, ssize_t bytes)
{
    map->kept_bytes += bytes;
    all_kept_bytes += bytes;
}

static void add_region(CodeMap *map, CodeRange range, uint64_t sure_from_ns, Code code)
{
    if (range.start >= range.end)
        return;
    size_t length = code.name ? strnlen(code.name, MAX_NAME_BYTES) : 0;
    Region *region = g_malloc0(region_size(length));
    *region = (Region){{range.start, range.end, NULL}, sure_from_ns, {.code = code}};
    region->named.code.name = length ? memcpy(region->text, code.name, length) : NULL;
    book(map, region_size(length) + BYTES_PER_NODE);
    g_tree_insert(map->regions, region, region);
}

/* Returns whether other code had been in the range. */
static bool clear_range(CodeMap *map, const CodeRange *range)
{
    bool was_used = false;
    for (const Region *old; (old = g_tree_lookup(map->regions, range)); was_used = true) {
        CodeRange dead = old->range;
        book(map, -(region_size(strlen(old->text)) + BYTES_PER_NODE));
        g_tree_remove(map->regions, old);
        add_region(map, (CodeRange){dead.start, range->start, NULL}, 0, (Code){0});
        add_region(map, (CodeRange){range->end, dead.end, NULL}, 0, (Code){0});
    }
    return was_used;
}

static void empty_largest_map(void)
{
    CodeMap *largest = all_maps->data;
    for (GList *link = all_maps; link; link = link->next) {
        if (((CodeMap *)link->data)->kept_bytes > largest->kept_bytes)
            largest = link->data;
    }
    g_tree_remove_all(largest->regions);
    book(largest, -largest->kept_bytes);
    largest->has_forgotten = true;
}

static void add_line(CodeMap *map, CodeRange line, uint64_t read_ns)
{
    if (all_kept_bytes > MAX_KEPT_BYTES)
        empty_largest_map();
    g_autofree char *name = g_strdup(line.name);
    Code code = map->dialect->parse(name);
    const Region *old = map->dialect->reuses_addresses ? NULL : g_tree_lookup(map->regions, &line);
    if (old && old->range.start == line.start && old->range.end == line.end &&
        g_strcmp0(old->named.code.name, code.name) == 0)
        return;
    bool was_used = clear_range(map, &line);
    add_region(map, line, was_used || map->has_forgotten ? read_ns : 0, old ? (Code){0} : code);
}

/* Returns the bytes used. A line that is longer than a chunk, as of a regexp, is cut. */
static size_t parse_chunk(CodeMap *map, char *chunk, size_t length, PerfMap *lines)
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

static void read_on(CodeMap *map)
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

/* Another runtime's code need not have frames that the walker can leave. */
static const Dialect *find_dialect(int fd, const Dialect *writer)
{
    if (writer && !writer->reuses_addresses)
        return writer; /* the first line may be a dead process's */
    char start[2 * MAX_NAME_BYTES];
    ssize_t length = pread(fd, start, sizeof start, 0);
    g_autoptr(PerfMap) lines = perf_map_new();
    perf_map_parse(lines, start, MAX(length, 0));
    for (const Dialect *dialect = DIALECTS; dialect->name && perf_map_line_count(lines);
         dialect++) {
        if (g_str_has_prefix(perf_map_line(lines, 0)->name, dialect->first_name))
            return !writer || writer == dialect ? dialect : NULL;
    }
    return NULL;
}

CodeMap *code_map_open(int given_fd, const Dialect *dialect)
{
    scoped_fd int fd = given_fd;
    struct stat file;
    if (fd < 0 || fstat(fd, &file) < 0 || !(dialect = find_dialect(fd, dialect)))
        return NULL;
    /* All the forks of a process need its map. One that is emptied at each start is not shared. */
    for (GList *link = all_maps; link && !dialect->reuses_addresses; link = link->next) {
        CodeMap *open = link->data;
        if (open->device == file.st_dev && open->inode == file.st_ino && open->dialect == dialect)
            return g_rc_box_acquire(open);
    }
    CodeMap *map = g_rc_box_new(CodeMap);
    *map = (CodeMap){.dialect = dialect,
                     .fd = g_steal_fd(&fd),
                     .device = file.st_dev,
                     .inode = file.st_ino,
                     .regions = g_tree_new_full(code_range_compare, NULL, NULL, g_free)};
    all_maps = g_list_prepend(all_maps, map);
    return map;
}

static void clear_map(void *data)
{
    CodeMap *map = data;
    all_maps = g_list_remove(all_maps, map);
    book(map, -map->kept_bytes);
    g_tree_unref(map->regions);
    close(map->fd);
}

void code_map_unref(CodeMap *map)
{
    if (map)
        g_rc_box_release_full(map, clear_map);
}

const Dialect *code_map_dialect(const CodeMap *map)
{
    return map->dialect;
}

/* Returns whether all lines from before that time have been read. Any map may forget its code. */
static bool catch_up(CodeMap *map, uint64_t time_ns)
{
    if (map->complete_until_ns < time_ns && map->read_for_ns != time_ns) {
        map->read_for_ns = time_ns;
        read_on(map);
    }
    return map->complete_until_ns >= time_ns;
}

static NamedCode *look_up(const CodeMap *map, uint64_t address, uint64_t time_ns)
{
    if (!map || address == UINT64_MAX)
        return NULL;
    Region *region = g_tree_lookup(map->regions, &(CodeRange){address, address + 1, NULL});
    bool is_sure = region && region->named.code.name && region->sure_from_ns <= time_ns;
    return is_sure ? &region->named : NULL;
}

NamedCode *code_map_find(CodeMap *map, CodeMap *ancestors, uint64_t address, uint64_t time_ns)
{
    if ((map && !catch_up(map, time_ns)) || (ancestors && !catch_up(ancestors, time_ns)))
        return NULL;
    NamedCode *own = look_up(map, address, time_ns);
    NamedCode *inherited = look_up(ancestors, address, time_ns);
    /* An earlier process with this pid can have left a line, or the kernel merged equal pages. */
    if (own && inherited && strcmp(own->code.name, inherited->code.name) != 0)
        return NULL;
    return own ?: inherited;
}
