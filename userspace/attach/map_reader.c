#include "attach/map_reader.h"

#include "attach/control_page.h"
#include "attach/map_file.h"
#include "native/perf_map.h"

#include <unistd.h>

#define CHUNK_SIZE (64 << 10)

/* A real line has more than 32 bytes. Shorter ones would only cost us memory. */
#define MAX_LINES (MAP_SIZE_LIMIT / 32)

struct MapReader {
    int fd;
    const ControlPage *control;
    uint32_t generation;
    PerfMap *lines;
    uint64_t offset;   /* of the first line that has not been read */
    uint64_t from_ns;  /* `lines` has all code that ran from here... */
    uint64_t until_ns; /* ...to here */
    bool is_finished;  /* no more will be read */
};

MapReader *map_reader_new(int fd, const ControlPage *control, uint32_t generation, uint64_t from_ns)
{
    MapReader *reader = g_new(MapReader, 1);
    *reader = (MapReader){
        .fd = fd,
        .control = control,
        .generation = generation,
        .lines = perf_map_new(),
        .from_ns = from_ns,
    };
    return reader;
}

void map_reader_free(MapReader *reader)
{
    perf_map_free(reader->lines);
    g_free(reader);
}

/* False if the file is not what the helper writes. */
static bool read_new_lines(MapReader *reader)
{
    g_autofree char *chunk = g_malloc(CHUNK_SIZE);
    ssize_t length = CHUNK_SIZE;
    while (length == CHUNK_SIZE) {
        length = pread(reader->fd, chunk, CHUNK_SIZE, (off_t)reader->offset);
        if (length < 0 || reader->offset + length > MAP_SIZE_LIMIT ||
            !map_file_has_marker(reader->fd))
            return false;
        size_t used = perf_map_parse(reader->lines, chunk, length);
        reader->offset += used;
        if ((used == 0 && length == CHUNK_SIZE) || perf_map_line_count(reader->lines) > MAX_LINES)
            return false;
    }
    /* Has it been cut below what we have read? */
    return pread(reader->fd, chunk, 1, (off_t)reader->offset - 1) == 1;
}

/* The page is read before the file, so every line that the page vouches for is there. */
static void catch_up(MapReader *reader, uint64_t alive_ns)
{
    bool has_stopped = reader->control->status != WRITER_CURRENT;
    uint64_t writing_ns =
        has_stopped ? MIN(alive_ns, control_page_stop_time_ns(reader->control)) : alive_ns;
    bool is_sound = reader->control->generation == reader->generation && read_new_lines(reader);
    if (is_sound && writing_ns > EVENT_LAG_NS)
        reader->until_ns = MAX(reader->until_ns, writing_ns - EVENT_LAG_NS);
    reader->is_finished = has_stopped || !is_sound;
}

const char *map_reader_name(MapReader *reader, uint64_t address, uint64_t time_ns,
                            uint64_t alive_ns)
{
    if (time_ns < reader->from_ns || time_ns + EVENT_LAG_NS > alive_ns)
        return NULL;
    if (time_ns > reader->until_ns && !reader->is_finished)
        catch_up(reader, alive_ns);
    if (time_ns > reader->until_ns)
        return NULL;
    const char *name = perf_map_find_unambiguous(reader->lines, address);
    return name && *name != MAP_NOT_A_METHOD ? name : NULL;
}
